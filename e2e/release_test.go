//go:build release

package e2e_test

import (
	"path/filepath"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// TestRelease needs the files that `make release` leaves in dist.
func TestRelease(t *testing.T) {
	repo, err := filepath.Abs("..")
	lab.Check(t, err)
	builder := lab.NewShell(t, imgprep)
	builder.Do(0, "cd %s/dist && sha256sum -c SHA256SUMS", repo).
		Says("linux_amd64.deb", "linux_arm64.deb", "linux_amd64.rpm", "linux_arm64.rpm", "darwin_arm64.tar.gz", "windows_amd64.zip")
	for from, install := range map[string]string{
		"the deb":   "dpkg -x " + repo + "/dist/*_amd64.deb . && zcat usr/share/man/man1/imgprep.1.gz | grep '^.TH' && bash -n usr/share/bash-completion/completions/imgprep",
		"a git URL": "git clone -q file://" + repo + " clone && make -C clone install PREFIX=$PWD/usr && rm -rf clone",
	} {
		t.Run(from, func(t *testing.T) {
			// This one command has the caller's environment, for Go's sake.
			dir, installer := lab.Dir(t), builder.In(t)
			installer.Dir, installer.Env = dir, nil
			installer.Do(0, "%s", install)
			registry := lab.StartRegistry(t)
			registry.Fill("v1.34.3", lab.Synthetic(t, small))
			sh := lab.NewShell(t, dir+"/usr/bin/imgprep").Mirror(registry.URL)
			start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
			sh.Do(0, "ldd $(which imgprep) || true").Warns("not a dynamic executable")
			t.Log(sh.Do(0, "imgprep version").Says("release data").Out)
			sh.Do(0, "imgprep list --k8s v1.34.3 && imgprep pack --k8s v1.34.3 && imgprep load && imgprep check --bundle bundle.tar").Says("ok: ")
		})
	}
}
