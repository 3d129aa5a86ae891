//go:build guest

// Package guest_test runs kubelets, containers and `kubeadm init` in a qemu guest with no network
// card. `make e2e-guest` builds the guest first.
//
// A test prepares the files of a job here. The assertions are in the job's script, under jobs.
package guest_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/image/ref"
)

const (
	guide     = "../../docs/guide.md"
	filesPage = "../../docs/files.md"
)

// newJob returns a shell whose directory becomes /job in the guest, and an empty registry that it fetches from.
func newJob(t *testing.T, script string) (*lab.Shell, *lab.Registry) {
	imgprep, err := lab.Build(t.Context(), lab.Dir(t))
	lab.Check(t, err)
	jobs, err := filepath.Abs("jobs")
	lab.Check(t, err)

	registry := lab.StartRegistry(t)
	sh := lab.NewShell(t, imgprep).Mirror(registry.URL)

	sh.Do(0, "cp %s/{common.sh,kubeadm.yaml} .", jobs)
	sh.Do(0, "cp %s/%s run.sh", jobs, script)
	sh.Do(0, "mkdir bin && ln -s %s bin/", imgprep)
	return sh, registry
}

// boot runs the job in a fresh Debian 12, and fails if the job does.
func boot(t *testing.T, sh *lab.Shell) { bootGuest(t, "guest", sh) }

// bootGuest takes the name of a guest's directory under IMGPREP_TOOLS.
func bootGuest(t *testing.T, guest string, sh *lab.Shell) {
	cmd := exec.CommandContext(t.Context(), "./run", lab.Tool(t, guest), sh.Dir)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	lab.Check(t, cmd.Run())
}

// runnableWith is lab.Runnable for another release of Kubernetes. find returns the path of one of its programs.
func runnableWith(t *testing.T, sh *lab.Shell, find func(*testing.T, string) string) func(ref.Name) v1.ImageIndex {
	layers := lab.Dir(t)
	sh.Do(0, "cp %s/* %s", lab.Tool(t, "layers"), layers)
	for _, program := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy"} {
		sh.Do(0, "tar -C %s -c --transform s,^,usr/local/bin/, %s | gzip -1n >%s/%[2]s.tar.gz",
			filepath.Dir(find(t, program)), program, layers)
	}
	return lab.RunnableFrom(t, layers)
}

func TestOfflineInit(t *testing.T) {
	const agent = "quay.io/lab/agent:2"

	sh, registry := newJob(t, "init.sh")
	registry.Fill("v1.34.3", lab.Runnable(t))
	// The agent holds one file, and no program at all.
	registry.Put(agent, lab.Index(t, lab.Image(t, "amd64", v1.Config{}, lab.Noise(t, "agent", 1000))))

	sh.Do(0, "imgprep pack --k8s v1.34.3 -o bundle.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --as-kubeadm -o kubeadm-list.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --role worker --runtime containerd@1.6.20 --image %s -o next.tar", agent)

	boot(t, sh)
}

// newest is the latest Kubernetes that the guest runs. Its own programs are those of v1.34.3.
const newest = "v1.37.3"

// newestProgram returns the path of one that `scripts/tools guest` has built.
func newestProgram(t *testing.T, name string) string {
	return lab.Tool(t, "kubernetes-"+newest[1:]+"/"+name)
}

func TestOfflineInitOfTheNewestKubernetes(t *testing.T) {
	const private = "quay.io/lab/private:1"

	sh, registry := newJob(t, "init-newest.sh")
	sh.Do(0, "sed -i s/v1.34.3/%s/ kubeadm.yaml && ln -s %s .", newest, lab.Tool(t, "containerd2"))
	for _, program := range []string{"kubeadm", "kubelet", "kubectl"} {
		sh.Do(0, "ln -s %s bin/", newestProgram(t, program))
	}

	runnable := runnableWith(t, sh, newestProgram)
	registry.Fill(newest, runnable)
	registry.Put(private, runnable(ref.Split("quay.io/pause:private")))
	sh.Do(0, "imgprep pack --k8s %s", newest)
	sh.Do(0, "imgprep pack --addons-only --image %s -o private.tar", private)

	boot(t, sh)
}

func TestAnOperatorsPodStarts(t *testing.T) {
	sh, registry := newJob(t, "operator.sh")
	runnable := lab.Runnable(t)
	registry.Fill("v1.34.3", runnable)
	registry.Put("quay.io/lab/worker:1", runnable(ref.Split("quay.io/pause:worker")))

	goTool(t, "build", "-o", sh.Path("operator"), "./operator")
	sh.Do(0, "tar -czf operator.tar.gz --remove-files operator")
	layer, err := tarball.LayerFromFile(sh.Path("operator.tar.gz"))
	lab.Check(t, err)
	registry.Put("quay.io/lab/operator:1", lab.Image(t, "amd64", v1.Config{Entrypoint: []string{"/operator"}}, layer))

	lab.Write(t, sh.Path("operator.yaml"), lab.Read(t, "operator/operator.yaml"))
	const pack = "imgprep pack --k8s v1.34.3 --manifests operator.yaml --accept quay.io/lab/operator:1"
	sh.Do(0, pack)
	sh.Do(0, pack+" --runtime containerd@1.6.20 --no-cover -o no-cover.tar")

	boot(t, sh)
}

func TestPinsAndDigests(t *testing.T) {
	const agent, unpinned = "quay.io/lab/agent:1", "quay.io/lab/unpinned:1"

	sh, registry := newJob(t, "pins.sh")
	runnable := lab.Runnable(t)
	synthetic := lab.Synthetic(t, 100_000)

	// Only the sandbox image and the agent are run, and both are the pause program.
	registry.Fill("v1.34.3", func(name ref.Name) v1.ImageIndex {
		if name.Program() == "pause" {
			return runnable(name)
		}
		return synthetic(name)
	})
	agentDigest := registry.Put(agent, runnable(ref.Split("quay.io/pause:agent")))
	registry.Put(unpinned, synthetic(ref.Split(unpinned)))

	sh.Do(0, "imgprep pack --k8s v1.34.3 --image %s -o bundle.tar", agent)
	sh.Do(0, "imgprep pack --k8s v1.34.3 --role worker --sandbox-image %s -o unpinned.tar", unpinned)
	sh.Do(0, "echo %s >index-digest", agentDigest)
	sh.Do(0, "ln -s %s .", lab.Tool(t, "containerd2"))

	boot(t, sh)
}

func TestDockerAndPodman(t *testing.T) {
	boot(t, newRuntimesJob(t, "TestInGuest", "classic"))
}

func TestDockerOnContainerdsStore(t *testing.T) {
	bootGuest(t, "guest-trixie", newRuntimesJob(t, "TestInGuestDocker", "containerd"))
}

// newRuntimesJob runs the tests of package e2e that match a pattern, and tells them Docker's image store.
func newRuntimesJob(t *testing.T, pattern, dockerStore string) *lab.Shell {
	sh, _ := newJob(t, "runtimes.sh")
	lab.Write(t, sh.Path("pattern"), pattern)
	lab.Write(t, sh.Path("docker-store"), dockerStore)

	goTool(t, "test", "-c", "-o", sh.Path("bin/e2e.test"), "..")

	sh.Do(0, "ln -s %s bin/", lab.Tool(t, "docker-registry"))
	sh.Do(0, "ln -s %s pause.tar.gz", lab.Tool(t, "layers/pause.tar.gz"))
	return sh
}

// goTool builds a program for the guest.
func goTool(t *testing.T, args ...string) {
	build := exec.CommandContext(t.Context(), "go", args...)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	lab.Check(t, build.Run())
}
