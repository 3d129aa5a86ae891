package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

const (
	guidePage = "../docs/guide.md"
	ciPage    = "../docs/ci.md"
)

// A recipe is the shell block of a page that has a text.
type recipe struct{ page, text string }

func (r recipe) read(t lab.T) string { return lab.Recipe(t, r.page, r.text) }

var (
	recipePack      = recipe{guidePage, "imgprep list --explain"}
	recipeInstall   = recipe{guidePage, "imgprep preflight kubeadm.yaml"}
	recipeDelta     = recipe{guidePage, "mv bundle.tar old.tar"}
	recipeLoadDelta = recipe{guidePage, "imgprep load delta.tar"}
	recipePatch     = recipe{guidePage, "--binary"}
	recipeRebuild   = recipe{guidePage, "imgprep rebuild"}
	recipeAddOns    = recipe{"../docs/addons.md", "--manifests tigera-operator.yaml"}
	recipeScan      = recipe{"../docs/review.md", "syft"}
	recipeSSH       = recipe{"../docs/fleet.md", "for node in"}
	recipeRegistry  = recipe{"../docs/fleet.md", "imgprep push bundle.tar"}
	recipeDaemonSet = recipe{"../docs/fleet.md", "imgprep daemonset"}
	recipeJoin      = recipe{"../docs/preflight.md", "imgprep preflight join.yaml"}
)

const (
	guideRegistry = "registry.example.com"
	networkPlugin = "quay.io/lab/cni:1"
)

var (
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	// imgprepLine is a line of a recipe that runs imgprep.
	imgprepLine = regexp.MustCompile(`(?m)^imgprep .*`)
	// ciStep is a command in a pipeline of GitHub or of GitLab.
	ciStep = regexp.MustCompile(`(?m)^ *- (?:run: )?(imgprep .*)`)
)

// guideProject is the connected side after the guide's first recipe, with the guide's own imgprep.yaml.
func guideProject(t *testing.T) (*lab.Shell, *lab.Registry) {
	sh, registry := world(t, small)
	registry.Put(networkPlugin, noiseImage(t, "amd64", "cni"))

	lab.Write(t, sh.Path("imgprep.yaml"), yamlBlock.FindStringSubmatch(lab.Read(t, guidePage))[1])
	lab.Write(t, sh.Path("kubeadm.yaml"), clusterConfig)
	lab.Write(t, sh.Path("cni/pod.yaml"), podRunning(networkPlugin))

	followGuide(sh, recipePack)
	return sh, registry
}

func podRunning(image string) string {
	return "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: " + image + "}]}}"
}

// behindTheGap returns a shell that reaches no registry, and has only the given files.
func behindTheGap(connected *lab.Shell, files string) *lab.Shell {
	sh := lab.NewShell(connected.T, imgprep)
	connected.Do(0, "cp %s %s", files, sh.Dir)
	return sh
}

// followGuide runs a recipe, after replacing pairs of texts in it.
func followGuide(sh *lab.Shell, r recipe, oldNew ...string) lab.Result {
	sh.T.Helper()
	return sh.Do(0, "%s", strings.NewReplacer(oldNew...).Replace(r.read(sh.T)))
}

func TestGuideFirstInstall(t *testing.T) {
	t.Parallel()

	connected, _ := guideProject(t)
	sh := behindTheGap(connected, "bundle.tar kubeadm.yaml")
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})

	// A kubelet and `kubeadm init` may run only in the guest, so here scripts give just the versions.
	lab.Write(t, sh.Path("bin/kubelet"), "#!/bin/sh\necho Kubernetes v1.34.3\n")
	lab.Write(t, sh.Path("bin/kubeadm"), "#!/bin/sh\necho v1.34.3\n")
	lab.Write(t, sh.Path("bin/systemctl"), "#!/bin/sh\necho inactive\n")
	lab.Write(t, sh.Path("hosts"), "127.0.0.1 localhost\n127.0.1.1 node1\n")
	lab.Write(t, sh.Path("resolv.conf"), "nameserver 192.0.2.53\n")
	sh.PrependPath(sh.Path("bin"))

	script := strings.Join([]string{twoInterfaces, routeByNAT, recipeInstall.read(t)}, "\n")
	sh.Run("unshare", "--net", "--mount", "--uts", "bash", "-ec", script).Exits(0).Says(networkPlugin, "ok: ")
}

func TestGuideAddOns(t *testing.T) {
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

	followGuide(sh, recipeAddOns)
	sh.Do(0, "imgprep inspect").Says("lab/chart:1", "lab/overlay:1", "busybox:1.37", networkPlugin)
}

func TestGuideUpgrade(t *testing.T) {
	t.Parallel()

	const nextAPIServer = "registry.k8s.io/kube-apiserver:v1.35.0"

	connected, registry := guideProject(t)
	sh := behindTheGap(connected, "bundle.tar")
	containerd := start(sh, lab.ContainerdOptions{Binary: lab.Containerd2})
	sh.Do(0, "imgprep load")

	registry.Fill("v1.35.0", lab.Synthetic(t, small))
	connected.Do(0, "imgprep diff v1.34.3 v1.35.0").Says("kube-apiserver v1.34.3 -> v1.35.0")
	connected.Do(0, "sed -i s/v1.34.3/v1.35.0/ kubeadm.yaml")

	followGuide(connected, recipeDelta)
	followGuide(connected, recipePatch)
	connected.Do(0, "imgprep lock --check && cp delta.tar patch.tar %s", sh.Dir)

	// kubeadm and the kubelet may run only in the guest, where TestOfflineUpgrade runs the whole recipe.
	sh.Do(0, "%s", strings.Join(imgprepLine.FindAllString(recipeLoadDelta.read(t), -1), "\n"))
	for name, want := range map[string]bool{apiServer: false, nextAPIServer: true, networkPlugin: true} {
		if isThere := containerd.Status(name) != nil; isThere != want {
			t.Errorf("the node has %s: %t, want %t", name, isThere, want)
		}
	}

	followGuide(sh, recipeRebuild)
	sh.Do(0, "cmp new.tar %s", connected.Path("bundle.tar"))
}

func TestGuideSSHLoop(t *testing.T) {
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

	followGuide(sh, recipeSSH).Says("node2 failed").Omits("node1 failed", "node3 failed")
	sh.Do(0, "for node in node1 node3; do imgprep check --bundle bundle.tar --socket $node/sock; done")
}

// Recipes that start a server run with it in the background, on a free port of loopback.
func TestGuideRegistries(t *testing.T) {
	t.Parallel()

	const awaitServer = `trap 'kill $!' EXIT; until crane catalog $SERVER; do kill -0 $!; sleep 0.1; done`

	connected, _ := guideProject(t)
	sh := behindTheGap(connected, "bundle.tar")
	lab.Tool(t, "crane")

	t.Run("push and serve", func(t *testing.T) {
		address := lab.FreeAddress(t)
		sh := sh.In(t).Set("SERVER", address)
		target := lab.StartRegistry(t).Host

		followGuide(sh, recipeRegistry, guideRegistry, target, ":5000", address+" & "+awaitServer).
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

		followGuide(sh, recipeScan, "127.0.0.1:5000", address, "&\n", "& "+awaitServer+"\n").Says("PASS")
	})
}

func TestGuideOnACluster(t *testing.T) {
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

		followGuide(sh, recipeDaemonSet).Says("created", "ok: ", "deleted")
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
func TestTheGuidesPreflightOfAJoin(t *testing.T) {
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
