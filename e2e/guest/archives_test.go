//go:build guest

package guest_test

import (
	"fmt"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestImagesGoFromOneRuntimeToAnother(t *testing.T) {
	for _, guest := range []string{"guest", "guest-trixie"} {
		t.Run(guest, func(t *testing.T) {
			lab.Tool(t, guest)
			bootGuest(t, guest, newArchivesJob(t))
		})
	}
}

func newArchivesJob(t *testing.T) *lab.Shell {
	sh, registry := newJob(t, "archives.sh")
	pause := layerFile(t, lab.Tool(t, "layers/pause.tar.gz"))

	const app, sandbox = "docker.io/lab/app:1", "registry.k8s.io/pause:3.6"

	var facts string
	for role, name := range map[string]string{"app": app, "sandbox": sandbox} {
		img := lab.Image(t, "amd64", v1.Config{Entrypoint: []string{"/pause"}}, pause, lab.Noise(t, role, 1000))
		id, err := img.ConfigName()
		lab.Check(t, err)

		registry.Put(name, img)
		facts += fmt.Sprintf("%s=%s %[1]s_id=%[3]s\n", role, name, id)
	}

	lab.Write(t, sh.Path("facts.sh"), facts)
	sh.Do(0, "imgprep pack --addons-only --image %s,%s -o upstream.tar", app, sandbox)

	return sh
}
