package e2e_test

import (
	"os"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/ref"
)

// runtime is one container runtime under test, with its own tool's commands.
type runtime struct {
	// empty gives the shell a runtime that holds nothing.
	empty func(sh *lab.Shell)
	// names lists the images' names, tag takes two, and use makes a container of the image $1.
	names, tag, use string
	// runs: use starts the container, as a pod of kube-system.
	runs, takesDeltas bool
}

func TestContainerdConforms(t *testing.T) {
	eachContainerd(t, func(t *testing.T, binary string) {
		conform(t, runtime{
			empty: func(sh *lab.Shell) {
				sh.Set("CONTAINERD_SNAPSHOTTER", start(sh, lab.ContainerdOptions{Binary: binary}).Snapshotter)
			},
			names: "ctr images ls -q", tag: "ctr images tag", takesDeltas: true,
			use: "ctr containers create $1 record /pause", // This writes a record, and runs nothing.
		})
	})
}

const kubeletName = "k8s_agent_agent-x_kube-system_uid_0"

// inGuest keeps the tests that run containers off any real host.
func inGuest(t *testing.T) {
	if _, err := os.Stat("/job/run.sh"); err != nil || os.Getenv("IMGPREP_GUEST") == "" {
		t.Skip("this runs containers, so only `make e2e-guest` runs it")
	}
}

func engine(tool string, connect func(*lab.Shell)) runtime {
	return runtime{
		empty: func(sh *lab.Shell) {
			sh.Do(0, "%s ps -aq | xargs -r %[1]s rm -f; %[1]s images -q | sort -u | xargs -r %[1]s rmi -f", tool)
			connect(sh.Set("IMGPREP_STATE_DIR", lab.Dir(sh.T)))
		},
		names: tool + " images --format '{{.Repository}}:{{.Tag}}'", tag: tool + " tag",
		use: tool + " run -d --network none --stop-signal KILL --name " + kubeletName + " $1 /pause", runs: true, takesDeltas: tool == "docker",
	}
}

func TestInGuestDockerConforms(t *testing.T) {
	inGuest(t)
	conform(t, engine("docker", func(sh *lab.Shell) {
		sh.Set("IMGPREP_SOCKET", "/run/docker.sock").Set("IMGPREP_SANDBOX_IMAGE", "registry.k8s.io/pause:3.6")
	}))
}

func TestInGuestCRIOsStoreConforms(t *testing.T) {
	inGuest(t)
	conform(t, engine("podman", func(sh *lab.Shell) { sh.Set("IMGPREP_SOCKET", startPodmanCRI(sh)) }))
}

func TestInGuestEnginesReadAPlainBundle(t *testing.T) {
	inGuest(t)
	sh, _ := packed(t, 1000)
	sh.Do(0, "imgprep pack --k8s v1.34.3 --arch amd64,arm64 -o two.tar")
	for _, tool := range []string{"docker", "podman"} {
		for _, bundle := range []string{"bundle.tar", "two.tar"} {
			rt := engine(tool, func(*lab.Shell) {})
			rt.empty(sh)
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

func conform(t *testing.T, rt runtime) {
	const agent = "quay.io/lab/agent:1"
	sh, registry := world(t, small)
	registry.Fill("v1.34.2", lab.Synthetic(t, small))
	program := lab.Noise(t, "agent", 1000)
	if rt.runs {
		var err error
		program, err = tarball.LayerFromFile("/job/pause.tar.gz")
		lab.Check(t, err)
	}
	registry.Put(agent, lab.Image(t, "amd64", v1.Config{}, program))
	// A worker's images are enough, and keep the guest's run short.
	lab.Write(t, sh.Path("imgprep.yaml"), "k8s: v1.34.3\nrole: worker\nruntime: containerd@1.6.20\nimage: registry.k8s.io/pause:3.10.2\n")
	sh.Do(0, `imgprep pack && imgprep pack --k8s v1.34.2 --image registry.k8s.io/pause:3.10.2,%s -o old.tar && imgprep pack --since old.tar -o delta.tar
		imgprep pack --arch arm64 -o arm.tar && imgprep pack --arch arm64,amd64 -o two.tar && imgprep pack --split 100KB -o split.tar`, agent)
	const proxy, oldProxy = "registry.k8s.io/kube-proxy:v1.34.3", "registry.k8s.io/kube-proxy:v1.34.2"
	registry.Put(proxy, lab.Synthetic(t, 1000)(ref.Split(proxy)))
	sh.Do(0, "imgprep pack -o moved.tar && cp bundle.tar damaged.tar && rm imgprep.yaml")
	damage(t, sh.Path("damaged.tar"))

	step := func(name string, test func(sh *lab.Shell)) {
		t.Run(name, func(t *testing.T) {
			sh := sh.In(t)
			rt.empty(sh)
			test(sh)
		})
	}
	step("load, and load again", func(sh *lab.Shell) {
		sh.Do(0, "imgprep load --dry-run").Says("added  "+proxy, "nothing was changed")
		sh.Do(1, "imgprep check --bundle bundle.tar").Says(proxy + " is missing")
		sh.Do(0, "imgprep load && imgprep check --bundle bundle.tar && %s", rt.names).Says("\n" + proxy)
		sh.Do(0, "cat bundle.tar | imgprep load -").Says("unchanged").Omits("added", "updated")
		sh.Do(1, "imgprep check --bundle moved.tar").Says("error[digest-differs]: " + proxy)
		sh.Do(0, "imgprep load moved.tar && imgprep check --bundle moved.tar").Says("replaced   " + proxy)
	})
	step("refusals make no name", func(sh *lab.Shell) {
		sh.Do(1, "imgprep load arm.tar").Refuses("is for arm64")
		sh.Do(1, "imgprep load damaged.tar").Refuses("does not match its digest")
		sh.Do(1, "head -c -50000 bundle.tar | imgprep load -").Refuses("cut short")
		sh.Do(map[bool]int{true: 1, false: 2}[rt.takesDeltas], "imgprep load delta.tar").Refuses("is a delta", "--since")
		sh.Do(0, "%s", rt.names).Omits("registry.k8s.io")
	})
	for _, form := range []string{"imgprep load two.tar", "imgprep load split.tar", "gzip <bundle.tar | imgprep load -"} {
		step(form, func(sh *lab.Shell) { sh.Do(0, "%s && imgprep check --bundle bundle.tar", form) })
	}
	step("upgrade, and prune", func(sh *lab.Shell) {
		sh.Do(0, "imgprep load old.tar && %s %s example.com/mine:1 && set -- %s && %s", rt.tag, oldProxy, agent, rt.use)
		if rt.takesDeltas {
			sh.Do(0, "imgprep load delta.tar")
		} else {
			sh.Do(0, "imgprep load")
		}
		if checked := sh.Do(0, "imgprep check --bundle bundle.tar"); rt.runs {
			checked.Says("warning[unknown-container]: " + agent)
			sh.Do(0, "(%s images; %[1]s ps -a) | imgprep check --bundle bundle.tar --from -", strings.Fields(rt.use)[0]).Says("warning[unknown-container]: " + agent)
		}
		sh.Do(0, "imgprep prune --dry-run && %s", rt.names).Says("removed   "+oldProxy, "\n"+oldProxy)
		sh.Do(0, "imgprep prune bundle.tar old.tar").Says("nothing to prune")
		sh.Do(0, "imgprep prune && imgprep check --bundle bundle.tar")
		if names := sh.Do(0, "%s", rt.names).Says(agent, "example.com/mine:1").Out; strings.Contains(names, oldProxy) {
			sh.T.Fatalf("%s is still there", oldProxy)
		}
	})
}
