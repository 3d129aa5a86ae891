package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/finding"
)

// summary lists a verdict's findings as "node severity code image".
func summary(t lab.T, r lab.Result) string {
	var lines []string
	for _, f := range decode[finding.Verdict](t, r).Findings {
		lines = append(lines, strings.TrimSpace(fmt.Sprint(f.Node, " ", f.Severity, " ", f.Code, " ", f.Image)))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

func TestCluster(t *testing.T) {
	cluster := lab.StartCluster(t)
	sh, _ := packed(t, small)
	sh.Set("KUBECONFIG", cluster.Kubeconfig)
	list := func(flags string) []string {
		return strings.Fields(sh.Do(0, "imgprep list --k8s v1.34.3 %s", flags).Out)
	}
	const proxy = "registry.k8s.io/kube-proxy:v1.34.3"
	sh.Do(2, "imgprep check --cluster --k8s v1.34.3").Refuses("no Linux node")

	worker := lab.Node{Arch: "arm64", Runtime: "containerd://1.7.20", Kubelet: "v1.34.3", Images: list("--role worker --runtime containerd@1.7.20"), Pods: []string{proxy}}
	lab.Check(t, cluster.Add(lab.Node{
		Name: "first", Arch: "amd64", Runtime: "containerd://1.6.20~ds1", Kubelet: "v1.34.3", ControlPlane: true, Images: list("--runtime containerd@1.6.20"), Pods: []string{etcd},
	}))
	for i := range 300 { // more than one page
		worker.Name = fmt.Sprint("worker-", i)
		lab.Check(t, cluster.Add(worker))
	}
	sh.Do(0, "imgprep check --cluster --strict --k8s v1.34.3").Says("301 nodes")
	sh.Do(1, "imgprep check --cluster --k8s v1.34.3 --arch amd64").Says("wrong-platform", "and 290 more")
	sh.Do(1, "imgprep check --cluster --k8s v1.35.0").Says("kube-proxy:v1.35.0 is missing", "the upgrade is still to come").Omits("error[other-tag]")
	sh.Do(2, "imgprep check --cluster --k8s v1.34.3 --context nobody").Refuses("forbidden")
	sh.Do(2, "imgprep check --cluster --k8s v1.34.3 --context absent").Refuses("absent")

	old, full := worker, worker
	old.Name, old.Runtime, old.Pods = "z-old", "containerd://1.6.20", []string{"registry.k8s.io/kube-proxy:v1.34.1", "example.com/agent:1"}
	full.Name, full.Images = "z-full", nil
	for i := range 50 {
		full.Images = append(full.Images, fmt.Sprint("example.com/large:", i))
	}
	lab.Check(t, cluster.Add(old))
	lab.Check(t, cluster.Add(full))
	want := "z-full warning image-unproven\nz-old error image-missing registry.k8s.io/pause:3.6\nz-old error other-tag " + proxy +
		"\nz-old warning unknown-container example.com/agent:1"
	for _, nodes := range []string{
		"--cluster", "--from <(kubectl get nodes -o json) <(kubectl get pods -A -o yaml)", "--from <(kubectl get nodes,pods -A -o yaml)",
	} {
		if got := summary(t, sh.Do(1, "imgprep check --k8s v1.34.3 -o json %s", nodes)); got != want {
			t.Errorf("%s:\n%s", nodes, got)
		}
	}

	t.Run("the DaemonSet is valid, and needs no privilege", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "kubectl label namespace default pod-security.kubernetes.io/warn=restricted && imgprep pack --k8s v1.34.3 --arch amd64,arm64")
		sh.Do(0, "imgprep daemonset --registry example.com/k8s | kubectl apply --warnings-as-errors -f - && kubectl get daemonsets -o yaml").
			Says("imgprep-preload-arm64", "image: example.com/k8s/coredns:v1.12.1", "operator: Exists")
	})
}

func TestCtrListings(t *testing.T) {
	sh, _ := packed(t, small)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
	sh.Do(0, "imgprep load")
	for _, listing := range []string{"ctr images ls", "ctr images ls -q"} {
		sh.Do(0, "%s | imgprep check --bundle bundle.tar --strict --from -", listing)
		sh.Do(1, "%s | grep -v etcd | imgprep check --bundle bundle.tar --from -", listing).Says(etcd + " is missing")
	}
}
