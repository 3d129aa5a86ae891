package e2e_test

import (
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/image/ref"
)

// runningCluster has nodes of two architectures and three runtimes, and runs kubeadm's pods and some add-ons.
type runningCluster struct {
	*lab.Cluster
	sh       *lab.Shell
	registry *lab.Registry
}

const (
	movedAgent = "quay.io/lab/agent:stable"
	gpuPlugin  = "quay.io/lab/gpu:1"
	ownCoreDNS = "registry.k8s.io/coredns/coredns:v1.12.4"
)

func startRunningCluster(t *testing.T) runningCluster {
	sh, registry := world(t, small)
	c := runningCluster{Cluster: lab.StartCluster(t), sh: sh, registry: registry}
	sh.Set("KUBECONFIG", c.Kubeconfig)
	c.AddNamespaces("apps")

	for _, node := range []lab.Node{
		{Name: "first", Arch: "amd64", Runtime: "containerd://1.7.28", Kubelet: "v1.34.3", ControlPlane: true},
		{Name: "arm", Arch: "arm64", Runtime: "cri-o://1.34.1", Kubelet: "v1.34.3"},
		{Name: "old", Arch: "amd64", Runtime: "containerd://1.6.20~ds1", Kubelet: "v1.33.4"},
	} {
		node.Images = []string{pause + "@" + sh.Do(0, "crane digest %s", registry.Name(pause)).Line()}
		lab.Check(t, c.Add(node))
		c.run(node.Name, "kube-system", "registry.k8s.io/kube-proxy:v1.34.3")
	}

	c.publish(ownCoreDNS, "dns")
	c.run("first", "kube-system", apiServer, etcd, ownCoreDNS, "registry.k8s.io/kube-scheduler:v1.34.3")
	lab.Write(t, sh.Path("ClusterConfiguration"), clusterConfig+"dns: {imageTag: v1.12.4}\n")
	sh.Do(0, "kubectl create configmap -n kube-system kubeadm-config --from-file ClusterConfiguration")
	return c
}

func (c runningCluster) publish(name, seed string) string {
	t := c.sh.T
	return c.registry.Put(name, lab.Index(t, noiseImage(t, "amd64", seed), noiseImage(t, "arm64", seed)))
}

// run starts a pod for each image, at the digest that its tag has now.
func (c runningCluster) run(node, namespace string, images ...string) {
	for _, image := range images {
		name, platform := ref.Split(ref.Full(image)), ""
		if node == "arm" { // CRI-O may report the digest of its own platform.
			platform = "--platform linux/arm64"
		}
		digest := c.sh.Do(0, "crane digest %s %s", platform, c.registry.Name(image)).Line()

		pod := lab.Pod{Name: name.Program() + "-" + node, Namespace: namespace, Node: node, Image: image}
		pod.ImageID = name.Repo + "@" + digest
		lab.Check(c.sh.T, c.Run(pod))
	}
}

func TestInitFromAMixedCluster(t *testing.T) {
	t.Parallel()
	lab.Tool(t, "crane")
	c := startRunningCluster(t)
	sh := c.sh

	running := c.publish(movedAgent, "running")
	c.publish("busybox:latest", "busybox")
	onArm := c.publish("quay.io/lab/sensor:1", "sensor")
	c.registry.Put(gpuPlugin, noiseImage(t, "amd64", "gpu"))
	c.publish("quay.io/lab/etcd:3.5", "an add-on's own etcd")
	byDigest := "quay.io/lab/pinned@" + c.publish("quay.io/lab/pinned:1", "pinned")

	c.run("first", "apps", movedAgent, "busybox", byDigest, "quay.io/lab/etcd:3.5")
	c.run("arm", "apps", movedAgent, "quay.io/lab/sensor:1")
	c.run("old", "kube-system", gpuPlugin)
	c.publish(movedAgent, "newer than what runs")

	sh.Do(2, "imgprep init --cluster --context nobody").Refuses("list nodes and all pods")
	sh.Do(0, "test ! -e imgprep.yaml && imgprep init --cluster").Says("kubeadm-config.yaml", "imgprep lock")
	sh.Do(0, "cat imgprep.yaml").
		Says("v1.34.3", "arm64", "containerd@1.6.20", "containerd@1.7.28", "cri-o@1.34.1", "image: busybox\n", running).
		Omits("kube-proxy", "kube-apiserver", "coredns", etcd, "v1.33.4")

	sh.Do(0, "imgprep lock")
	const check = "imgprep check --cluster --on-demand --all-namespaces --strict"
	sh.Do(0, check).Says("ok: 0 errors and 0 warnings")
	sh.Do(0, "imgprep lock --check && imgprep pack")

	for name, want := range map[string]string{movedAgent: running, "quay.io/lab/sensor:1": onArm} {
		if got := imageOf(sh, "bundle.tar", name); got.Digest.String() != want || len(got.Platforms) != 2 {
			t.Errorf("%s is locked at %s for %d platforms, and runs at %s", name, got.Digest, len(got.Platforms), want)
		}
	}

	sh.Do(2, "imgprep init --cluster").Refuses("replaces no file")
	sh.Do(2, "mkdir other && cd other && echo mine >kubeadm-config.yaml && imgprep init --cluster").
		Refuses("kubeadm-config.yaml exists")
	sh.Do(0, "cd other && grep -qx mine kubeadm-config.yaml && test ! -e imgprep.yaml")

	// Without its digest, an image follows its tag, and the cluster then differs from the lock.
	sh.Do(1, "sed -i /%s/d imgprep.yaml && imgprep lock && %s", running, check).Says(movedAgent)
}

func TestInitTakesImagesThatNoContainerRuns(t *testing.T) {
	t.Parallel()
	lab.Tool(t, "crane")
	c := startRunningCluster(t)
	sh := c.sh

	const check = "imgprep check --cluster --on-demand --all-namespaces --strict"
	images := []string{"quay.io/lab/model:1", "quay.io/lab/waiting:1", "quay.io/lab/migrate:1"}
	for _, name := range images {
		c.publish(name, name)
	}
	c.run("first", "apps", images[2])
	sh.Do(0, `kubectl patch -n apps pod migrate-first --subresource status -p '{"status": {"phase": "Succeeded"}}'`)
	sh.Do(0, "kubectl run -n apps waiting --image %s", images[1])
	sh.Do(0, "mkdir before && cd before && imgprep init --cluster && imgprep lock && %s", check)

	sh.Do(0, `kubectl run -n apps model --image %s --overrides '{"spec": {"nodeName": "first",
		"volumes": [{"name": "model", "image": {"reference": %q}}]}}'`, images[1], images[0])
	sh.Do(1, "cd before && %s", check).Says(images[0])
	sh.Do(0, "imgprep init --cluster && imgprep lock && %s && cat imgprep.yaml", check).Says(images...)
}

func TestOnlyARunningImageMayLackAnArchitecture(t *testing.T) {
	t.Parallel()
	sh, registry := world(t, small)
	registry.Put(gpuPlugin, noiseImage(t, "amd64", "gpu"))

	const project = "addons-only: true\narch: [amd64, arm64]\nrunning: [{image: " + gpuPlugin + ", arch: amd64}]\n"
	lab.Write(t, sh.Path("imgprep.yaml"), project)
	sh.Do(0, "imgprep lock && imgprep lock --check")

	lab.Write(t, sh.Path("imgprep.yaml"), project+"image: "+gpuPlugin+"\n")
	sh.Do(1, "imgprep pack")
	sh.Do(2, "imgprep lock --keep").Refuses("--image-arch")
}

func TestAPodDumpOfARealClusterHasOnlyAddOns(t *testing.T) {
	t.Parallel()
	lab.Tool(t, "crane")
	c := startRunningCluster(t)

	c.publish(movedAgent, "running")
	c.run("first", "kube-system", movedAgent)
	c.sh.Do(0, "kubectl get pods -A -o yaml | imgprep list --k8s v1.35.0 --manifests -").
		Says(movedAgent).Omits("v1.34.3", ownCoreDNS)
}

func TestAProjectOfItsWholeDirectoryOutlivesItsOwnOutput(t *testing.T) {
	t.Parallel()
	sh, registry := world(t, small)
	registry.Put(movedAgent, noiseImage(t, "amd64", "agent"))

	lab.Write(t, sh.Path("kubeadm.yaml"), clusterConfig)
	lab.Write(t, sh.Path("values.yaml"), "image: "+movedAgent)
	sh.Do(0, "imgprep init --arch amd64 && imgprep lock && imgprep pack --carry-inputs && imgprep pack -o again.tar")
	sh.Do(0, "imgprep lock --check && imgprep list 2>&1").Says(movedAgent).Omits("warning")

	// Behind the gap, the lock lies among other files.
	sh.Do(0, "mkdir node && cp imgprep.lock node && cd node && imgprep list 2>&1").Says(movedAgent).Omits("warning")
	sh.Do(0, "cp kubeadm.yaml node && cd node && imgprep pack && imgprep inspect").Says(movedAgent)
	sh.Do(1, "cd node && echo 'image: %s' >values.yaml && imgprep pack", gpuPlugin)
}
