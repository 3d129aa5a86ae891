package app

import (
	"slices"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// wantVerdict requires the codes of a verdict's findings, each once and in order.
func (w *world) wantVerdict(step string, verdict verdict.Verdict, ok bool, want ...finding.Code) {
	w.Helper()
	var codes []finding.Code
	for _, f := range verdict.Findings {
		codes = append(codes, f.Code)
	}

	if verdict.OK != ok || !slices.Equal(slices.Compact(codes), want) {
		w.Errorf("%s: ok is %t, with %+v", step, verdict.OK, verdict.Findings)
	}
}

func (w *world) verdict(o CheckOptions) verdict.Verdict {
	w.Helper()
	verdict, err := w.app.Check(w.Context(), o)
	w.check(err)
	return verdict
}

func TestCheckOfThisHost(t *testing.T) {
	w := newWorld(t)
	byPlan := CheckOptions{VerdictOptions: VerdictOptions{PlanOptions: w.request(kubernetes), Strict: true}}
	w.wantVerdict("empty", w.verdict(byPlan), false, finding.ImageMissing)

	waived := byPlan
	waived.Waive = []finding.Code{finding.ImageMissing}
	w.wantVerdict("waived", w.verdict(waived), true, finding.ImageMissing)

	w.packAndLoad()
	w.moveProxysTag()
	w.wantVerdict("a plan has no digests", w.verdict(byPlan), true)

	w.lock(LockOptions{PlanOptions: w.request(kubernetes)})
	w.wantVerdict("its lock has", w.verdict(byPlan), false, finding.DigestDiffers)

	byBundle := CheckOptions{VerdictOptions: VerdictOptions{Bundles: []string{bundle.DefaultName}}}
	w.wantVerdict("the bundle that was loaded", w.verdict(byBundle), true)
}

func TestCheckOfSavedOutput(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	w.write("a.txt", proxy+"\n"+sandbox)
	w.pipe("$ crictl images | grep pause\n" + sandbox)
	options := CheckOptions{VerdictOptions: VerdictOptions{Bundles: []string{bundle.DefaultName}},
		From: []string{"a.txt", "-"}}

	w.wantVerdict("a control plane", w.verdict(options), false, finding.ImageMissing, finding.ImageUnproven)

	w.write("a.txt", proxy+"\n"+sandbox+"\nregistry.k8s.io/coredns/coredns:v1.12.1\nregistry.k8s.io/pause:3.10.1")
	options.PlanOptions = w.options("role: worker")
	w.wantVerdict("a worker", w.verdict(options), true, finding.ImageUnproven)
}

func TestCheckRefusesWhatItCannotJudge(t *testing.T) {
	w := newWorld(t)
	w.write("pods.json", `{"kind": "List", "items": [{"kind": "Pod"}]}`)
	withPlan := func(o PlanOptions, from ...string) CheckOptions {
		return CheckOptions{VerdictOptions: VerdictOptions{PlanOptions: o}, From: from}
	}
	withBundle := withPlan(w.options("manifests: pods.json"))
	withBundle.Bundles = []string{bundle.DefaultName}

	for want, options := range map[string]CheckOptions{
		"--bundle and --manifests both say": withBundle,
		"named more than once":              withPlan(w.request(kubernetes, "manifests: '-'"), "-"),
		"no Linux node":                     withPlan(w.request(kubernetes), "pods.json"),
	} {
		_, err := w.app.Check(t.Context(), options)
		w.wantError(err, want)
	}

	_, err := w.app.Check(t.Context(), CheckOptions{})
	if !slices.Contains(hint.Of(err), "to compare with a bundle, give --bundle bundle.tar") {
		t.Errorf("with no request: %v", err)
	}
}
