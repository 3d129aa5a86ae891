package app

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const (
	addOn    = "docker.io/lab/short:1"
	shortPod = `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{image: "lab/short:1"}]}}`
)

var alwaysPod = strings.Replace(shortPod, "{image:", "{imagePullPolicy: Always, image:", 1)

func (w *world) useRuntime(change func(*node.Info)) {
	info := w.runtime.Info()
	change(&info)
	w.runtime = runtimetest.NewMemory(info)
}

// withPod is the usual request, with a pod's YAML.
func (w *world) withPod(pod string, more ...string) PlanOptions {
	w.upstream.Add(w, ocitest.Spec{Name: addOn})
	w.write("pod.yaml", pod)
	return w.request(kubernetes, append(more, "manifests: pod.yaml")...)
}

func (w *world) load(o LoadOptions) (*load.Result, error) {
	w.Helper()
	o.Paths = []string{bundle.DefaultName}

	result, err := w.app.Load(w.Context(), o)
	if result == nil {
		w.Fatal(err)
	}
	return result, err
}

// judgeBundle returns the verdicts of check and preflight, which get only the bundle.
func (w *world) judgeBundle(flags string) (check, preflight verdict.Verdict) {
	w.Helper()
	w.write("init.yaml", initConfig)
	options := VerdictOptions{PlanOptions: w.options(flags), Bundles: []string{bundle.DefaultName}}
	withConfig := PreflightOptions{VerdictOptions: options, Paths: []string{"init.yaml"}}

	preflight, err := w.app.Preflight(w.Context(), withConfig)
	w.check(err)
	return w.verdict(CheckOptions{VerdictOptions: options}), preflight
}

func hasCode(findings []finding.Finding, code finding.Code) bool {
	return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Code == code })
}

func TestTheThreeCommandsAgree(t *testing.T) {
	const ownPause = "example.com/pause:9"
	cases := []struct {
		name    string
		prepare func(w *world)
		want    verdict.Answer
		code    finding.Code
	}{
		{name: "sound", prepare: func(*world) {}, want: verdict.Ready},
		{
			name:    "the sandbox setting has changed",
			prepare: func(w *world) { w.useRuntime(func(i *node.Info) { i.SandboxChanged = "config.toml" }) },
			want:    verdict.NotReady, code: finding.SandboxChanged,
		},
		{
			name:    "the sandbox image is assumed",
			prepare: func(w *world) { w.useRuntime(func(i *node.Info) { i.SandboxAssumed = true }) },
			want:    verdict.NotProved, code: finding.SandboxUnknown,
		},
		{
			name: "the node's own sandbox image has lost its layers",
			prepare: func(w *world) {
				w.useRuntime(func(i *node.Info) { i.Sandbox = ownPause })
				w.runtime.AddImage(node.StoredImage{ID: "0123456789", Names: []string{ownPause}, Incomplete: true})
			},
			want: verdict.NotReady, code: finding.WrongSandbox,
		},
		{
			name:    "a short name on CRI-O",
			prepare: func(w *world) { w.useRuntime(func(i *node.Info) { i.Runtime = "cri-o" }) },
			want:    verdict.NotReady, code: finding.OtherName,
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.pack(PackOptions{PlanOptions: w.withPod(shortPod)})
			c.prepare(w)

			loaded, err := w.load(LoadOptions{})
			check, preflight := w.judgeBundle("")

			passes := c.want != verdict.NotReady
			if loaded.Ready != (c.want == verdict.Ready) || (err == nil) != passes {
				t.Errorf("load: ready is %t, with the error %v", loaded.Ready, err)
			}

			asVerdict := verdict.Verdict{Command: "load", OK: passes, Answer: loaded.Answer, Findings: loaded.Findings}
			for _, v := range []verdict.Verdict{asVerdict, check, preflight} {
				if v.Answer != c.want || v.OK != passes || hasCode(v.Findings, c.code) == (c.code == "") {
					t.Errorf("%s: got %q with %+v", v.Command, v.Answer, v.Findings)
				}
			}
		})
	}
}

func TestTheUserSettlesAChangedSandbox(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	w.useRuntime(func(i *node.Info) { i.SandboxChanged = "config.toml" })

	loaded, err := w.load(LoadOptions{SandboxImage: sandbox})
	w.check(err)
	check, preflight := w.judgeBundle("sandbox-image: '" + sandbox + "'")
	byPlan := w.verdict(CheckOptions{VerdictOptions: VerdictOptions{PlanOptions: w.request(kubernetes)}})

	for _, answer := range []verdict.Answer{loaded.Answer, check.Answer, preflight.Answer, byPlan.Answer} {
		if answer != verdict.Ready {
			t.Errorf("got %q", answer)
		}
	}
}

func TestAPullPolicyCrossesTheGap(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.withPod(alwaysPod)})
	w.wantOnConsole("pull-always: " + addOn + " is pulled at every start of Pod/p")
	w.check(os.Remove("pod.yaml"))

	loaded, err := w.load(LoadOptions{})
	w.check(err)
	if loaded.Ready || !hasCode(loaded.Findings, finding.PullAlways) {
		t.Errorf("got %+v", loaded)
	}

	check, preflight := w.judgeBundle("")
	w.wantVerdict("check", check, true, finding.PullAlways)
	w.wantVerdict("preflight", preflight, false, finding.PullAlways)

	w.write("fixed.yaml", shortPod)
	options := VerdictOptions{PlanOptions: w.options("manifests: fixed.yaml"), Bundles: []string{bundle.DefaultName}}
	fixed, err := w.app.Preflight(t.Context(), PreflightOptions{VerdictOptions: options, Paths: []string{"init.yaml"}})
	w.check(err)
	w.wantVerdict("the YAML was fixed behind the gap", fixed, true)
}

func TestPackTakesPullPoliciesFromTheFilesAsTheyAreNow(t *testing.T) {
	w := newWorld(t)
	_, err := w.app.Lock(t.Context(), LockOptions{PlanOptions: w.withPod(shortPod)})
	w.check(err)

	entry, _ := w.pack(PackOptions{PlanOptions: w.withPod(alwaysPod)}).Lock.Find(addOn)
	uses := slices.Concat(entry.PulledAlwaysBy, entry.Spellings)
	if !slices.Equal(uses, []string{"Pod/p", "lab/short:1"}) {
		t.Errorf("got %+v", entry)
	}
	w.wantOnConsole("`imgprep lock --keep` updates it")
}

func TestPackWarnsOfAShortNameOnlyForCRIO(t *testing.T) {
	for runtime, want := range map[string]bool{"containerd": false, "cri-o": true} {
		w := newWorld(t)
		w.pack(PackOptions{PlanOptions: w.withPod(shortPod, "runtime: "+runtime)})

		if strings.Contains(w.stderr.String(), "lab/short:1 is a short name, which cri-o completes") != want {
			t.Errorf("%s: got\n%s", runtime, w.stderr.String())
		}
	}
}

func TestPodsSettleASandboxImageThatTheRuntimeDoesNotTell(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	w.useRuntime(func(i *node.Info) { i.Sandbox = "" })
	w.runtime.AddContainer(node.Container{Sandbox: true, Image: sandbox})

	loaded, err := w.load(LoadOptions{})
	w.check(err)
	check, preflight := w.judgeBundle("")

	for _, answer := range []verdict.Answer{loaded.Answer, check.Answer, preflight.Answer} {
		if answer != verdict.Ready {
			t.Errorf("got %q", answer)
		}
	}
}

func TestAnImageThatWasNotLookedUpIsADoubt(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})

	online := w.options("k8s: " + kubernetes + ", arch: amd64, runtime: containerd@1.6")
	offline := online
	offline.Registry.Offline = true
	_, err := w.app.Lock(t.Context(), LockOptions{PlanOptions: offline})
	w.check(err)

	w.pack(PackOptions{PlanOptions: offline})
	loaded, err := w.load(LoadOptions{})
	w.check(err)
	if loaded.Answer != verdict.NotProved || !hasCode(loaded.Findings, finding.PlanIncomplete) {
		t.Errorf("got %+v", loaded)
	}

	if doubts := w.pack(PackOptions{PlanOptions: online}).Lock.Doubts; len(doubts) > 0 {
		t.Errorf("the registry was not asked again: %+v", doubts)
	}
}

func TestADryRunJudgesTheNodeAsItIs(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})

	planned, err := w.load(LoadOptions{DryRun: true})
	if err != nil || !planned.Ready || planned.Answer != verdict.NotReady {
		t.Errorf("got %+v and %v", planned, err)
	}
}

func TestLoadOfOneRole(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})

	loaded, err := w.load(LoadOptions{Role: "worker"})
	names := w.runtime.Names()
	if err != nil || !loaded.Ready || slices.Contains(names, apiServer) || !slices.Contains(names, proxy) {
		t.Errorf("got %+v and %v, with %q", loaded, err, names)
	}

	asWorker, _ := w.judgeBundle("role: worker")
	w.wantVerdict("a worker", asWorker, true)
	asControlPlane, _ := w.judgeBundle("")
	w.wantVerdict("the control plane", asControlPlane, false, finding.ImageMissing)
}

func TestPreflightTakesTheKubeletsSettingsFromTheConfig(t *testing.T) {
	w := newWorld(t)
	w.packAndLoad()
	w.write("init.yaml", initConfig+"---\n{apiVersion: kubelet.config.k8s.io/v1beta1, kind: KubeletConfiguration,\n"+
		"imagePullCredentialsVerificationPolicy: AlwaysVerify}")

	w.wantVerdict("AlwaysVerify", w.preflight(w.options(""), "init.yaml"), false, finding.PullAlways)
}

func TestAStaticPodThatCannotBeReadIsADoubt(t *testing.T) {
	w := newWorld(t)
	w.packAndLoad()
	w.check(os.Mkdir(w.host.StaticPodDir, 0o700))
	w.write("static/pod", "a: [")

	_, preflight := w.judgeBundle("")
	w.wantVerdict("unread", preflight, true, finding.PlanIncomplete)
}

func TestAStrictLoadFailsOnADoubt(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.withPod(alwaysPod)})

	for _, isDry := range []bool{true, false} {
		_, err := w.load(LoadOptions{Strict: true, DryRun: isDry})
		w.wantFailedCheck(err, "is pulled at every start")
	}
}
