package manifests_test

import (
	"io/fs"
	"testing"

	"github.com/imgprep/imgprep/manifests"
)

func TestReleasedFilesAreEmbedded(t *testing.T) {
	for _, name := range []string{
		"distributions.yaml", "etcd.yaml", "kubeadm.yaml", "pinning.yaml", "rules.yaml", "runtimes.yaml",
		"sandbox.yaml",
	} {
		if data, err := fs.ReadFile(manifests.FS, name); err != nil || len(data) == 0 {
			t.Errorf("%s: %d bytes, %v", name, len(data), err)
		}
	}
}
