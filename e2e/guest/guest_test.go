//go:build guest

// Package guest_test runs kubelets, containers and `kubeadm init` in a qemu guest with no network
// card. `make e2e-guest` builds the guest first.
package guest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/ref"
)

// newJob returns a shell whose folder becomes /job in the guest.
func newJob(t *testing.T, script string) (*lab.Shell, *lab.Registry) {
	registry := lab.StartRegistry(t)
	imgprep, err := lab.Build(t.Context(), lab.Dir(t))
	lab.Check(t, err)
	jobs, err := filepath.Abs("jobs")
	lab.Check(t, err)
	sh := lab.NewShell(t, imgprep).Mirror(registry.URL)
	sh.Do(0, "cp %s/{common.sh,kubeadm.yaml} . && cp %[1]s/%s run.sh && mkdir bin && ln -s %s bin/", jobs, script, imgprep)
	return sh, registry
}

func boot(t *testing.T, sh *lab.Shell) {
	cmd := exec.CommandContext(t.Context(), "./run", lab.Tool(t, "guest"), sh.Dir)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	lab.Check(t, cmd.Run())
}

func TestOfflineInit(t *testing.T) {
	sh, registry := newJob(t, "init.sh")
	registry.Fill("v1.34.3", lab.Runnable(t))
	// It holds one file, and no program at all.
	registry.Put("quay.io/lab/agent:2", lab.Index(t, lab.Image(t, "amd64", v1.Config{}, lab.Noise(t, "agent", 1000))))
	sh.Do(0, "imgprep pack --k8s v1.34.3 -o bundle.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --as-kubeadm -o kubeadm-list.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --role worker --runtime containerd@1.6.20 --image quay.io/lab/agent:2 -o next.tar")
	boot(t, sh)
}

func TestPinsAndDigests(t *testing.T) {
	sh, registry := newJob(t, "pins.sh")
	runnable, synthetic := lab.Runnable(t), lab.Synthetic(t, 100_000)
	registry.Fill("v1.34.3", func(name ref.Name) v1.ImageIndex {
		if name.Program() == "pause" {
			return runnable(name)
		}
		return synthetic(name)
	})
	digest := registry.Put("quay.io/lab/agent:1", runnable(ref.Split("quay.io/pause:agent")))
	registry.Put("quay.io/lab/loose:1", synthetic(ref.Split("quay.io/lab/loose:1")))
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image quay.io/lab/agent:1 -o bundle.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --role worker --sandbox-image quay.io/lab/loose:1 -o loose.tar")
	sh.Do(0, "echo %s >index-digest && ln -s %s .", digest, lab.Tool(t, "containerd2"))
	boot(t, sh)
}

func TestDockerAndPodman(t *testing.T) {
	sh, _ := newJob(t, "runtimes.sh")
	build := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", sh.Path("bin/e2e.test"), "..")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	lab.Check(t, build.Run())
	sh.Do(0, "ln -s %s bin/ && ln -s %s pause.tar.gz", lab.Tool(t, "docker-registry"), lab.Tool(t, "layers/pause.tar.gz"))
	boot(t, sh)
}
