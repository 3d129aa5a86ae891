package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/manifests"
)

func TestRealBinariesAgreeWithTheData(t *testing.T) {
	dir := t.TempDir()
	lab.Check(t, os.CopyFS(dir, manifests.FS))
	for _, version := range []string{"1.18.8", "1.21.0", "1.25.3", "1.30.3", "1.34.3"} {
		lab.Check(t, extend(t.Context(), dir, lab.Kubeadm(t, version)+"/kubeadm"))
	}
	for _, file := range []string{"kubeadm.yaml", "etcd.yaml"} {
		if lab.Read(t, filepath.Join(dir, file)) != lab.Read(t, "../"+file) {
			t.Errorf("%s was changed", file)
		}
	}
}

func TestAddsAReleaseAndFillsAHole(t *testing.T) {
	dir := t.TempDir()
	const older = "# A comment.\n- first: v1.33.0\n  last: v1.33.9\n  pause: \"3.10\" # stays\n"
	lab.Write(t, dir+"/kubeadm.yaml", older)
	lab.Write(t, dir+"/etcd.yaml", "- first: v1.34.0\n  last: v1.34.9\n  confidence: hole\n  evidence: none\n")
	lab.Check(t, extend(t.Context(), dir, lab.Kubeadm(t, "1.34.3")+"/kubeadm"))
	for file, want := range map[string]string{
		"kubeadm.yaml": older + `- first: v1.34.3 last: v1.34.3 registry: registry.k8s.io pause: 3.10.1 etcd: 3.6.5-0 coreDNS: coredns/coredns:v1.12.1
			confidence: binary evidence: binary 1.34.3`,
		"etcd.yaml": `- first: v1.34.0 last: v1.34.2 confidence: hole evidence: none
			- first: v1.34.3 last: v1.34.3 previous: 3.5.24-0 newer: 3.6.5-0 confidence: binary evidence: binary 1.34.3
			- first: v1.34.4 last: v1.34.9 confidence: hole evidence: none`,
	} {
		if got := lab.Read(t, filepath.Join(dir, file)); strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
			t.Errorf("%s:\n%s", file, got)
		}
	}
}
