package e2e_test

import (
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestInGuestDockerConforms(t *testing.T) {
	inGuest(t)

	conform(t, guestEngine("docker", 1, func(sh *lab.Shell) {
		sh.Set("IMGPREP_SOCKET", "/run/docker.sock")
		sh.Set("IMGPREP_SANDBOX_IMAGE", guestSandbox)
	}))
}

func TestInGuestEnginesReadAPlainBundle(t *testing.T) {
	inGuest(t)

	sh, _ := packed(t, 1000)
	sh.Do(0, "imgprep pack --k8s v1.34.3 --arch amd64,arm64 -o two.tar")

	for _, tool := range []string{"docker", "podman"} {
		for _, bundle := range []string{"bundle.tar", "two.tar"} {
			emptyEngine(sh, tool)
			sh.Do(0, "%s load -i %s", tool, bundle)

			listed := sh.Do(0, "%s images --no-trunc --format '{{.Repository}}:{{.Tag}} {{.ID}}'", tool)
			for _, img := range lockOf(sh, bundle).Images {
				listed.Says(img.Name + " " + img.Platforms[0].Config.String())
			}
		}

		for _, listing := range []string{"images", "images --digests --no-trunc", "images --format '{{json .}}'"} {
			sh.Do(0, "%s %s | imgprep check --bundle bundle.tar --strict --from -", tool, listing)
		}
	}
}
