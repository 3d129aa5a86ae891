//go:build guest

package guest_test

import (
	"path/filepath"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// TestTheDebInstalls needs the package that `make release` leaves in dist.
func TestTheDebInstalls(t *testing.T) {
	dist, err := filepath.Abs("../../dist")
	lab.Check(t, err)

	sh, registry := newJob(t, "deb.sh")
	sh.Do(0, "rm bin/imgprep && cp %s/*_amd64.deb imgprep.deb && cp %[1]s/*_image.tar image.tar", dist)
	lab.Write(t, sh.Path("commit"), lab.Commit(t))

	// The guest has no network, so it packs from its own copy of the registry.
	registry.Fill("v1.34.3", lab.Synthetic(t, 100_000))
	sh.Do(0, "mkdir store && cp -a %s/docker store/", registry.Store)
	sh.Do(0, "ln -s %s bin/", lab.Tool(t, "docker-registry"))

	boot(t, sh)
}
