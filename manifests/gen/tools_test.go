//go:build tools

package main

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/manifests"
)

func TestRealBinariesAgreeWithTheData(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, manifests.FS); err != nil {
		t.Fatal(err)
	}

	for _, version := range []string{"1.18.8", "1.21.0", "1.25.3", "1.30.3", "1.34.3"} {
		kubeadm := filepath.Join(lab.Kubeadm(t, version), "kubeadm")
		if err := extend(t.Context(), io.Discard, dir, kubeadm); err != nil {
			t.Fatalf("kubeadm %s: %v", version, err)
		}
	}

	for _, name := range []string{"kubeadm.yaml", "etcd.yaml"} {
		if readFile(t, dir, name) != readFile(t, "..", name) {
			t.Errorf("%s was changed", name)
		}
	}
}
