package app

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const kubeletConfig = "---\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n"

// recordPull has the kubelet remember that it pulled a loaded image from a repository, and returns the record's path.
func (w *world) recordPull(name, repository string) string {
	stored, err := w.runtime.Lookup(w.Context(), name)
	w.check(err)

	id := "sha256:" + stored.ID
	path := fmt.Sprintf("%s/image_manager/pulled/sha256-%x", w.proofHost.Kubelet.RootDir, sha256.Sum256([]byte(id)))
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.write(path, fmt.Sprintf(`{"kind":"ImagePulledRecord","apiVersion":"kubelet.config.k8s.io/v1beta1",`+
		`"imageRef":%q,"credentialMapping":{%q:{"nodePodsAccessible":true}}}`, id, repository))
	return path
}

func TestEveryCommandReadsThePullRecords(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.withPod(shortPod)})
	w.loadBundle()

	asked := 0
	w.proofHost.Kubelet.RootDir = "kubelet"
	w.proofHost.AskKubelet = func(context.Context) string { asked++; return "v1.37.3" }

	w.recordPull(proxy, "registry.k8s.io/kube-proxy")
	if check, _ := w.judgeBundle(""); check.Answer != verdict.Ready || asked > 0 {
		t.Errorf("a harmless record: got %+v, and the kubelet was asked %d times", check, asked)
	}
	w.recordPull(addOn, "lab/short")
	if check, _ := w.judgeBundle(""); check.Answer != verdict.Ready {
		t.Errorf("a record of the pod's own spelling: got %+v", check)
	}

	record := w.recordPull(proxy, "example.com/kube-proxy")
	loaded, err := w.load(LoadOptions{})
	w.wantFailedCheck(err, "because of a pull record")
	check, preflight := w.judgeBundle("")

	for _, findings := range [][]finding.Finding{loaded.Findings, check.Findings, preflight.Findings} {
		f := findings[0]
		if f.Code != finding.PullAlways || f.Severity != finding.Error || !strings.Contains(f.Fix, "delete "+record) {
			t.Errorf("got %+v", findings)
		}
	}

	w.write("init.yaml", initConfig+kubeletConfig)
	w.wantVerdict("a new config", w.preflight(w.options(""), "init.yaml"), false, finding.PullAlways)
	w.write("init.yaml", initConfig+kubeletConfig+"featureGates: {KubeletEnsureSecretPulledImages: false}")
	w.wantVerdict("the gate is off", w.preflight(w.options(""), "init.yaml"), true)
}

func TestTheKubeletsRuntimeIsJudgedOrNothingIsProved(t *testing.T) {
	own := kubelet.Endpoint{Socket: "/own.sock", Source: "config.yaml:1"}
	byDefault := kubelet.Endpoint{Socket: "/a.sock"}
	cases := map[string]struct {
		settings     kubelet.Settings
		socket, says string
	}{
		"its own":          {settings: kubelet.Settings{Runtime: own}},
		"for images too":   {settings: kubelet.Settings{Runtime: own, ImageService: own}},
		"another --socket": {settings: kubelet.Settings{Runtime: own}, socket: "/other.sock", says: "asks /own.sock"},
		"an image service": {settings: kubelet.Settings{ImageService: own}, says: "asks /own.sock"},
		"its default":      {settings: kubelet.Settings{Runtime: byDefault}, says: "asks /a.sock"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.packAndLoad()
			w.proofHost.Kubelet = c.settings

			options := VerdictOptions{PlanOptions: w.request(kubernetes), Runtime: RuntimeOptions{Socket: c.socket}}
			w.wantProvedUnless(c.says, w.verdict(CheckOptions{VerdictOptions: options}))
		})
	}
}

func TestPreflightJudgesTheRuntimeThatKubeadmWillChoose(t *testing.T) {
	w := newWorld(t)
	w.packAndLoad()
	w.proofHost.Kubelet.Runtime = kubelet.Endpoint{Socket: "/earlier.sock", Source: "config.yaml:1"}

	judge := func(config, socket string) verdict.Verdict {
		w.write("init.yaml", config)
		options := PreflightOptions{Paths: []string{"init.yaml"}}
		options.PlanOptions, options.Runtime.Socket = w.options(""), socket
		got, err := w.app.Preflight(w.Context(), options)
		w.check(err)
		return got
	}

	w.wantProvedUnless("", judge(initConfig, ""))
	w.wantProvedUnless("asks /configured.sock", judge(initConfig, "/other.sock"))
	w.wantProvedUnless("asks /b.sock", judge(initConfig+kubeletConfig+"imageServiceEndpoint: unix:///b.sock", ""))

	const flag = "kubeletExtraArgs: [{name: container-runtime-endpoint, value: /c.sock}], criSocket"
	w.wantProvedUnless("asks /c.sock", judge(strings.Replace(initConfig, "criSocket", flag, 1), ""))
	if w.opened.KubeletSocket != "" {
		t.Errorf("the runtime was opened with %+v", w.opened)
	}
}

// wantProvedUnless requires "ready", or if doubt is not empty, "not proved" for that reason.
func (w *world) wantProvedUnless(doubt string, got verdict.Verdict) {
	w.Helper()
	isDoubted := got.Answer == verdict.NotProved && strings.Contains(got.Findings[0].Message, doubt)
	if (doubt == "" && got.Answer != verdict.Ready) || (doubt != "" && !isDoubted) {
		w.Errorf("want the doubt %q, and got %+v", doubt, got)
	}
}
