package e2e_test

import (
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestAddOnsOnly(t *testing.T) {
	t.Parallel()
	const request = "--addons-only --image " + quayAgent

	sh, registry := world(t, small)
	putAgents(t, registry)
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd2})

	sh.Do(2, "imgprep list --addons-only").Refuses("no add-on image")
	sh.Do(0, "imgprep list %s", request).Says(quayAgent).Omits("registry.k8s.io")
	sh.Do(0, "imgprep pack %s -o addons.tar", request).Says("1 image for add-ons only")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image %s -o whole.tar", quayAgent)
	sh.Do(0, "imgprep verify addons.tar && imgprep inspect addons.tar").Says("format 3", "for add-ons only")
	sh.Do(0, "imgprep inspect addons.tar -o cyclonedx").Says("Images for add-ons only")
	sh.Do(0, "imgprep diff addons.tar whole.tar").Says("~ addons-only true -> false", "+ "+etcd)
	sh.Do(0, "imgprep diff v1.34.3 addons.tar").Says("~ kubernetes v1.34.3 -> none")
	sh.Do(0, "imgprep daemonset addons.tar").Says("1 image for add-ons only", quayAgent)

	sh.Do(1, "imgprep check --bundle addons.tar").Says(quayAgent + " is missing")
	sh.Do(0, "imgprep load addons.tar --dry-run").Says("not ready for add-ons only")
	sh.Do(0, "imgprep load addons.tar").Says("add-ons loaded: the kubelet will find 1 image").Omits("ready")
	sh.Do(0, "imgprep check --bundle addons.tar").Says("ok: ", "for add-ons only")
	sh.Do(0, "imgprep check %s -o json", request).Says(`"addOnsOnly": true`)
	sh.Do(0, "echo %s | imgprep check --bundle addons.tar --from -", quayAgent).Says("not proved: ")
	sh.Do(1, "imgprep preflight --bundle addons.tar").Says("Kubernetes' own images were not checked")

	sh.Do(0, "imgprep pack --k8s v1.34.3 --image %s --since addons.tar -o rest.tar", quayAgent)
	sh.Do(0, "imgprep inspect rest.tar").Says("it builds on the bundle add-ons", ", for add-ons")
	sh.Do(0, "imgprep load rest.tar --sandbox-image %s", pause)
	sh.Do(0, "imgprep pack --addons-only --image %s --since whole.tar -o next.tar", ghcrAgent)
	sh.Do(0, "imgprep load next.tar").Says("add-ons loaded")

	sh.Do(2, "imgprep prune --all next.tar").Refuses("only add-ons would be kept")
	sh.Do(0, "imgprep prune addons.tar whole.tar").Says(ghcrAgent)
	if c.Status(etcd) == nil || c.Status(quayAgent) == nil {
		t.Error("prune removed an image that was to be kept")
	}

	sh.Do(0, "imgprep push addons.tar %s/inside", registry.URL).Says("hosts.toml").Omits("imageRepository")
	sh.Do(0, "imgprep check --bundle addons.tar --registry %s/inside", registry.URL).Says("ok: ", "for add-ons only")
	_, served := serve(sh, "addons.tar")
	sh.Do(0, "crane digest %s", served.Images[0].As).Says(served.Images[0].Digest)
}

func TestAChartWithoutAKubernetesVersionIsADoubt(t *testing.T) {
	t.Parallel()
	sh := withTools(lab.NewShell(t, imgprep), map[string]string{"helm": "helm"})

	sh.Do(0, "imgprep list --addons-only --manifests chart").Warns("plan-incomplete", "with --k8s")
	sh.Do(0, "imgprep list --addons-only --manifests chart --k8s v1.34.3 -o json").
		Says("quay.io/lab/kubectl:v1.34.3").Omits("doubts", etcd)
}
