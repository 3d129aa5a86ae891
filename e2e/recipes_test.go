package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

const ciPage = "../docs/ci.md"

// A recipe is the shell block of a page that has a text.
type recipe struct{ page, text string }

func (r recipe) read(t lab.T) string { return lab.Recipe(t, r.page, r.text) }

var (
	recipeAddOns    = recipe{"../docs/addons.md", "--manifests tigera-operator.yaml"}
	recipeScan      = recipe{"../docs/review.md", "syft"}
	recipeSSH       = recipe{"../docs/fleet.md", "for node in"}
	recipeRegistry  = recipe{"../docs/fleet.md", "imgprep push bundle.tar"}
	recipeDaemonSet = recipe{"../docs/fleet.md", "imgprep daemonset"}
	recipeJoin      = recipe{"../docs/preflight.md", "imgprep preflight join.yaml"}
)

// ciStep is a command in a pipeline of GitHub or of GitLab.
var ciStep = regexp.MustCompile(`(?m)^ *- (?:run: )?(imgprep .*)`)

// guideProject has the guide's first project, with its lock and its bundle.
func guideProject(t *testing.T) (*lab.Shell, *lab.Registry) {
	sh, registry := flannelProject(t)
	sh.Do(0, "imgprep init --arch amd64 && imgprep lock && imgprep pack")
	return sh, registry
}

func podRunning(image string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: " + image + "}]}}"
}

// followRecipe runs a recipe, after replacing pairs of texts in it.
func followRecipe(sh *lab.Shell, r recipe, oldNew ...string) lab.Result {
	sh.T.Helper()
	return sh.Do(0, "%s", strings.NewReplacer(oldNew...).Replace(r.read(sh.T)))
}

func TestRecipeForAddOns(t *testing.T) {
	t.Parallel()

	sh, registry := guideProject(t)
	lab.Tool(t, "helm")
	lab.Tool(t, "kustomize")

	files := map[string]string{
		"tigera-operator.yaml":             "quay.io/lab/operator:1",
		"custom-resources.yaml":            "quay.io/lab/resource:1",
		"charts/cilium/templates/pod.yaml": "quay.io/lab/chart:1",
		"overlays/site/pod.yaml":           "quay.io/lab/overlay:1",
	}
	for path, image := range files {
		lab.Write(t, sh.Path(path), podRunning(image))
		registry.Put(image, noiseImage(t, "amd64", path))
	}
	lab.Write(t, sh.Path("charts/cilium/Chart.yaml"), "{apiVersion: v2, name: cilium, version: 1.0.0}")
	lab.Write(t, sh.Path("overlays/site/kustomization.yaml"), "resources: [pod.yaml]")
	lab.Write(t, sh.Path("more.txt"), networkPlugin)
	registry.Put("busybox:1.37", noiseImage(t, "amd64", "busybox"))

	followRecipe(sh, recipeAddOns)
	sh.Do(0, "imgprep inspect").Says("lab/chart:1", "lab/overlay:1", "busybox:1.37", networkPlugin)
}

func TestRecipeForAnSSHLoop(t *testing.T) {
	t.Parallel()

	connected, _ := guideProject(t)
	sh := behindTheGap(connected, "bundle.tar "+imgprep)

	// A node is a directory, with a link to its runtime's socket. node2 has no runtime.
	lab.Write(t, sh.Path("bin/scp"), "#!/bin/sh\ncp \"$1\" \"${2%:}\"\n")
	lab.Write(t, sh.Path("bin/ssh"), "#!/bin/sh\ncd \"$1\" && shift && IMGPREP_SOCKET=$PWD/sock sh -c \"$*\"\n")
	lab.Write(t, sh.Path("bin/sudo"), "#!/bin/sh\nexec \"$@\"\n")
	sh.PrependPath(sh.Path("bin"))

	sh.Do(0, "mkdir node1 node2 node3")
	for _, name := range []string{"node1", "node3"} {
		containerd := lab.StartContainerd(t, lab.ContainerdOptions{Binary: lab.Containerd1})
		sh.Do(0, "ln -s %s %s/sock", containerd.Socket, name)
	}

	followRecipe(sh, recipeSSH).Says("node2 failed").Omits("node1 failed", "node3 failed")
	sh.Do(0, "for node in node1 node3; do imgprep check --bundle bundle.tar --socket $node/sock; done")
}

// Recipes that start a server run with it in the background, on a free port of loopback.
func TestRecipeForRegistries(t *testing.T) {
	t.Parallel()

	const awaitServer = `trap 'kill $!' EXIT; until crane catalog $SERVER; do kill -0 $!; sleep 0.1; done`

	connected, _ := guideProject(t)
	sh := behindTheGap(connected, "bundle.tar")
	lab.Tool(t, "crane")

	t.Run("push and serve", func(t *testing.T) {
		address := lab.FreeAddress(t)
		sh := sh.In(t).Set("SERVER", address)
		target := lab.StartRegistry(t).Host

		followRecipe(sh, recipeRegistry, guideRegistry, target, ":5000", address+" & "+awaitServer).
			Says("imageRepository: "+target+"/k8s", "http://"+address)
	})

	t.Run("a scan", func(t *testing.T) {
		address := lab.FreeAddress(t)
		sh := sh.In(t).Set("SERVER", address)

		// The scanners are not installed. In place of each, crane reads all of the image that it is given.
		const scanner = "#!/bin/bash\nimage=${*: -1}\n" +
			"crane validate --platform linux/amd64 --remote ${image#registry:}\n"
		lab.Write(t, sh.Path("bin/syft"), scanner)
		lab.Write(t, sh.Path("bin/trivy"), scanner)
		sh.PrependPath(sh.Path("bin"))

		followRecipe(sh, recipeScan, "127.0.0.1:5000", address, "&\n", "& "+awaitServer+"\n").Says("PASS")
	})
}

func TestRecipeForACluster(t *testing.T) {
	t.Parallel()

	sh, _ := guideProject(t)
	cluster := lab.StartCluster(t)
	sh.Set("KUBECONFIG", cluster.Kubeconfig)

	// No kubelet pulls here, so the node has the images from the start.
	node := lab.Node{Name: "node1", Arch: "amd64", Runtime: fleetRuntimes[2], Kubelet: "v1.34.3", ControlPlane: true}
	for _, img := range lockOf(sh, "bundle.tar").Images {
		node.Images = append(node.Images, img.Name+"@"+img.Digest.String())
	}
	lab.Check(t, cluster.Add(node))

	t.Run("the DaemonSet", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "cp bundle.tar new.tar")

		followRecipe(sh, recipeDaemonSet).Says("created", "ok: ", "deleted")
		sh.Do(0, "kubectl get daemonset,configmap -A").Omits("imgprep")
	})

	t.Run("the CI steps", func(t *testing.T) {
		sh := sh.In(t)
		lab.Write(t, sh.Path("machines/node1.yaml"), clusterConfig)

		steps := ciStep.FindAllStringSubmatch(lab.Read(t, ciPage), -1)
		for _, step := range steps {
			sh.Do(0, "%s", step[1])
		}
		sh.Do(0, "cat imgprep.xml").Says("<testsuite")
	})
}

// The recipe's two lines run apart, since the host of a preflight has a network of its own.
func TestRecipeForAJoin(t *testing.T) {
	lab.Slow(t)
	t.Parallel()

	sh := hostToInstall(t).Set("KUBECONFIG", lab.StartCluster(t).Kubeconfig)
	lab.Write(t, sh.Path("ClusterConfiguration"), clusterConfig)
	lab.Write(t, sh.Path("kubelet"), "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n")
	lab.Write(t, sh.Path("join.yaml"), joinConfig("198.51.100.9"))

	sh.Do(0, `kubectl create configmap -n kube-system kubeadm-config --from-file ClusterConfiguration
		kubectl create configmap -n kube-system kubelet-config --from-file kubelet
		imgprep load`)

	getConfig, preflight, _ := strings.Cut(recipeJoin.read(t), "\n")
	sh.Do(0, "%s", getConfig)

	// preflightOn's own command does not run.
	preflightOn(sh, []string{routeByNAT, "exec " + preflight}, "", "").Exits(0).Omits("plan-incomplete")
}
