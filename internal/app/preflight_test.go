package app

import (
	"os"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const (
	initConfig = `apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
nodeRegistration: {criSocket: "unix:///configured.sock"}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
`
	joinConfig     = "{apiVersion: kubeadm.k8s.io/v1beta4, kind: JoinConfiguration}"
	joinAndCluster = joinConfig + `
---
{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, kubernetesVersion: v1.34.3}`
	pullingPod = `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{image: "example.com/a"}]}}`
)

func (w *world) preflight(o PlanOptions, paths ...string) verdict.Verdict {
	w.Helper()
	options := PreflightOptions{VerdictOptions: VerdictOptions{PlanOptions: o}, Paths: paths}

	got, err := w.app.Preflight(w.Context(), options)
	w.check(err)
	return got
}

func TestPreflightTakesItsPlanFromTheConfig(t *testing.T) {
	w := newWorld(t)
	w.pipe(initConfig)

	w.wantVerdict("empty", w.preflight(w.options("arch: amd64"), "-"), false, finding.ImageMissing)
	if w.opened.Socket != "unix:///configured.sock" {
		t.Errorf("the runtime was opened with %+v", w.opened)
	}
}

func TestPreflightAddsTheHostsOwnDemandsToTheBundle(t *testing.T) {
	w := newWorld(t)
	w.packAndLoad()
	w.write("init.yaml", initConfig)
	w.write("mirrored.yaml", initConfig+"imageRepository: example.com/k8s\n")
	w.write("pod.yaml", pullingPod)

	w.wantVerdict("loaded", w.preflight(w.options(""), "init.yaml", "./init.yaml"), true)
	if said := w.stderr.String(); strings.Contains(said, "compared with") {
		t.Errorf("the only bundle is named: %s", said)
	}

	w.wantVerdict("another repository", w.preflight(w.options(""), "mirrored.yaml"), false, finding.OtherName)

	withPod := w.preflight(w.options("manifests: pod.yaml"), "init.yaml")
	w.wantVerdict("a pod", withPod, false, finding.ImageMissing, finding.PullAlways)

	w.check(os.Mkdir(w.host.StaticPodDir, 0o700))
	w.write("static/pod", pullingPod)
	withStaticPod := w.preflight(w.options(""), "init.yaml")
	w.wantVerdict("a static pod", withStaticPod, false, finding.ImageMissing, finding.PullAlways)
	w.check(os.Remove("static/pod"))

	w.host.Kubeadm = "v1.99.0"
	unknownKubeadm := w.preflight(w.options(""), "init.yaml")
	w.wantVerdict("an unknown kubeadm", unknownKubeadm, false, finding.KubeadmVersion, finding.PlanIncomplete)
}

func TestPreflightTakesTheRoleFromTheConfig(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes, "role: worker")})
	_, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{bundle.DefaultName}})
	w.check(err)
	w.write("join.yaml", joinConfig)
	w.write("init.yaml", initConfig)
	w.write("both.yaml", joinAndCluster)

	w.wantVerdict("join", w.preflight(w.options(""), "both.yaml"), true)
	w.wantVerdict("join alone", w.preflight(w.options(""), "join.yaml"), true, finding.PlanIncomplete)
	w.wantVerdict("init", w.preflight(w.options(""), "init.yaml"), false, finding.ImageMissing)
}

func TestTheHostsKubeadmSettlesTheDoubtAboutALaterPatch(t *testing.T) {
	const later = "v1.34.99"

	w := newWorld(t)
	w.publish(later)
	w.pack(PackOptions{PlanOptions: w.request(later, "role: worker")})
	loaded, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{bundle.DefaultName}})
	if err != nil || loaded.Answer != verdict.NotProved {
		t.Fatalf("got %+v, %v", loaded, err)
	}

	w.write("join.yaml", strings.Replace(joinAndCluster, kubernetes, later, 1))
	w.host.Kubeadm, w.host.Kubelet, w.host.KubeadmPath = later, later, "./kubeadm"
	lists := func(images string) verdict.Verdict {
		w.check(os.WriteFile("kubeadm", []byte("#!/bin/sh\nprintf '%s\\n' "+images), 0o700))
		return w.preflight(w.options(""), "join.yaml")
	}

	w.wantVerdict("the same images", lists("registry.k8s.io/kube-proxy:"+later), true)
	w.wantVerdict("another CoreDNS", lists("registry.k8s.io/coredns/coredns:v9"), false, finding.ImageMissing)
	w.wantVerdict("no answer", lists(""), true, finding.PlanIncomplete)
}

func TestStaticPreflightLeavesTheHostAlone(t *testing.T) {
	w := newWorld(t)
	w.app.ReadHost = nil
	w.app.OpenRuntime = nil
	w.write("pod.yaml", pullingPod)

	_, err := w.app.Preflight(t.Context(), PreflightOptions{Static: true})
	w.wantError(err, "--static needs a FILE")

	got, err := w.app.Preflight(t.Context(), PreflightOptions{Static: true, Paths: []string{"."}})
	w.check(err)
	w.wantVerdict("a pod", got, false, finding.PullAlways)
}

func TestPreflightReportsTheKubeletsPolicyOnce(t *testing.T) {
	w := newWorld(t)
	w.packAndLoad()
	w.write("init.yaml", initConfig)
	w.write("kubelet.yaml", "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"+
		"imagePullCredentialsVerificationPolicy: AlwaysVerify\n")

	got := w.preflight(w.options(""), "init.yaml", "kubelet.yaml")

	w.wantVerdict("a file of its own", got, false, finding.PullAlways)
	if len(got.Findings) != 1 || !strings.HasPrefix(got.Findings[0].Evidence, "kubelet.yaml:3 has") {
		t.Errorf("got %+v", got.Findings)
	}
}

func TestAHostThatNoConfigIsForIsNotProved(t *testing.T) {
	w := newWorld(t)
	w.packAndLoad()
	w.write("init.yaml", initConfig)
	w.write("join.yaml", joinConfig)

	got := w.preflight(w.options(""), "init.yaml", "join.yaml")

	w.wantVerdict("two configs", got, true, finding.PlanIncomplete)
	if got.Answer != verdict.NotProved {
		t.Errorf("the answer is %s", got.Answer)
	}
}
