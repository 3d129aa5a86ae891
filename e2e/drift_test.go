package e2e_test

import (
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestDriftAsTheDocsSay(t *testing.T) {
	t.Parallel()
	const check = "imgprep check --cluster --on-demand --strict"
	const started = "quay.io/team/started-by-an-operator:1"

	cluster := lab.StartCluster(t)
	cluster.AddNamespaces(fleetNamespaces[2:]...)
	sh, registry, plans := fleetWorld(t)
	sh.Set("KUBECONFIG", cluster.Kubeconfig)

	made := &madeCluster{plans: plans, supply: mirrored}
	for _, name := range []string{"node-0", "node-1", "node-2"} {
		n := &madeNode{Node: lab.Node{
			Name: name, Arch: "amd64", Runtime: fleetRuntimes[2], Kubelet: newRelease, ControlPlane: name == "node-0",
		}}
		made.nodes = append(made.nodes, n)
		made.startPods(n)
		made.addIdleImages(n)
	}
	digest := registry.Put(started, noiseImage(t, "amd64", "operand"))
	made.nodes[1].run("team", "StatefulSet/database", started+"@"+digest)
	made.check(sh, cluster).Exits(0)

	lab.Write(t, sh.Path("imgprep.yaml"), "k8s: v1.34.3\narch: [amd64]\nmanifests: [add-ons.yaml]\n")
	sh.Do(0, "rm -f imgprep.lock; imgprep lock")

	t.Run("a staging cluster's pods become add-ons", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(1, "%s --all-namespaces", check).Says(started + " runs in team")

		sh.Do(0, "echo 'images-from: [staging.txt]' >>imgprep.yaml")
		sh.Do(0, "%s", lab.Recipe(t, "../docs/drift.md", "staging.txt"))
		sh.Do(0, "%s --all-namespaces", check).Says("ok:", "by what runs")
		sh.Do(0, "imgprep list").Says(started)

		// A worker does not come to need the control plane's images.
		sh.Do(1, "imgprep check --cluster").Warns("--on-demand").Says("by image lists only").
			Omits(apiServer + " is missing")
	})

	for _, n := range made.nodes[1:] {
		lab.Check(t, cluster.Run(lab.Pod{
			Name: "new-" + n.Name, Namespace: "kube-flannel", Node: n.Name, Owner: "DaemonSet/kube-flannel-ds",
			Image: "ghcr.io/flannel-io/flannel:v9",
		}))
	}

	t.Run("one fault is one finding", func(t *testing.T) {
		sh.In(t).Do(1, check).Says("on: node-1, node-2", "1 error and")
	})

	t.Run("an account that may list only kube-system", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "%s", lab.Recipe(t, "../docs/ci.md", "imgprep-nodes"))
		sh.Do(0, "until kubectl --context auditor get nodes,pods -n kube-system; do sleep 0.1; done")
		sh.Do(1, "%s --context auditor", check).Says("not proved", "may not list", "kube-flannel")
		sh.Do(1, "%s --context auditor --all-namespaces", check).Says("not proved")

		sh.Do(0, "%s", lab.Recipe(t, "../docs/ci.md", "clusterrolebinding imgprep-pods"))
		sh.Do(0, "until kubectl --context auditor get pods -A; do sleep 0.1; done")
		sh.Do(1, "%s --context auditor", check).Says("other-tag").Omits("may not list")
	})
}
