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

	commit := lab.Commit(t)

	t.Run("the checksums", func(t *testing.T) {
		lab.NewShell(t, imgprep).Do(0, "cd %s/dist && sha256sum -c SHA256SUMS", repo).Says(
			"linux_amd64.deb", "linux_arm64.deb",
			"linux_amd64.rpm", "linux_arm64.rpm",
			"darwin_arm64.tar.gz", "windows_amd64.zip", "image.tar",
		)
	})

	// Each script takes the repository's path. binary and docs are where it puts those.
	tests := []struct{ name, install, binary, docs string }{
		{name: "the deb", binary: "usr/bin/imgprep", docs: "usr/share/doc/imgprep", install: `
			dpkg -x %s/dist/*_amd64.deb .
			zcat usr/share/man/man1/imgprep.1.gz | grep '^.TH'
			bash -n usr/share/bash-completion/completions/imgprep`},
		{name: "the archive", binary: "imgprep", docs: ".", install: `
			tar -xf %s/dist/*_linux_amd64.tar.gz`},
		{name: "the container image", binary: "root/usr/bin/imgprep", install: `
			archive=oci-archive:$(echo %s/dist/*_image.tar)
			skopeo inspect --config --override-arch arm64 $archive | grep '"architecture": "arm64"'
			skopeo --insecure-policy copy -q $archive dir:image
			mkdir root
			tar -C root -xzf image/$(skopeo inspect -f '{{index .Layers 0}}' dir:image | cut -d: -f2)
			grep -q 'BEGIN CERTIFICATE' root/etc/ssl/certs/ca-certificates.crt`},
		{name: "a git URL", binary: "usr/bin/imgprep", install: `
			git clone -q file://%s clone
			make -C clone install PREFIX=$PWD/usr
			rm -rf clone`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			installer := lab.NewShell(t, imgprep)
			installer.Env = nil // It gets the caller's environment, which Go needs.
			installer.Do(0, tt.install, repo)

			requireWorkingBinary(t, installer.Path(tt.binary), commit)
			if tt.docs != "" {
				requireWorkingLinks(t, installer.Path(tt.docs))
			}
		})
	}
}

func requireWorkingBinary(t *testing.T, binary, commit string) {
	registry := lab.StartRegistry(t)
	registry.Fill("v1.34.3", lab.Synthetic(t, small))
	sh := lab.NewShell(t, binary).Mirror(registry.URL)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})

	sh.Run("ldd", binary).Warns("not a dynamic executable")
	t.Log(sh.Do(0, "imgprep version").Says("commit "+commit, "table of releases").Out)

	sh.Do(0, "imgprep list --k8s v1.34.3")
	sh.Do(0, "imgprep pack --k8s v1.34.3")
	sh.Do(0, "imgprep load")
	sh.Do(0, "imgprep check --bundle bundle.tar").Says("ok: ")
}
