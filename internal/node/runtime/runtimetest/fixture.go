package runtimetest

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// fixture is one case's runtime, with the steps and the assertions that the cases share.
type fixture struct {
	t       *testing.T
	subject Subject
	rt      runtime.Runtime
	tool    Tool
	can     node.Capabilities

	arch, otherArch string
	// sandbox is the runtime's own, or for one that tells none, what the user gives with --sandbox-image.
	sandbox string
}

func newFixture(t *testing.T, subject Subject) *fixture {
	rt, tool := subject.Empty(t)
	t.Cleanup(func() { _ = rt.Close() })

	f := &fixture{
		t:       t,
		subject: subject,
		rt:      rt,
		tool:    tool,
		can:     rt.Capabilities(),
		arch:    rt.Info().Arch,
		sandbox: cmp.Or(rt.Info().Sandbox, defaultSandbox),
	}
	switch f.arch {
	case "amd64":
		f.otherArch = "arm64"
	case "arm64":
		f.otherArch = "amd64"
	default:
		t.Fatalf("the suite has images for amd64 and arm64, and this runtime is for %q", f.arch)
	}
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) tryLoad(b *bundle.Bundle, opts load.Options) (*load.Result, error) {
	opts.Filter.SandboxImage = f.sandbox
	return load.Load(f.t.Context(), f.rt, Alone(b), opts)
}

// load requires that the node ends up ready, or but for a shim that it lacks.
func (f *fixture) load(b *bundle.Bundle) *load.Result {
	f.t.Helper()
	result, err := f.tryLoad(b, load.Options{})
	f.must(err)

	isNoDoubt := func(found finding.Finding) bool { return !found.Unproven }
	doubts := slices.DeleteFunc(slices.Clone(result.Findings), isNoDoubt)
	lacksOnlyShim := len(doubts) == 1 && strings.Contains(doubts[0].Message, "cri-dockerd is not running")
	if result.Ready == f.subject.LacksShim || lacksOnlyShim != f.subject.LacksShim {
		f.t.Fatalf("the node is %s: %+v", result.Answer, result)
	}
	return result
}

func (f *fixture) prune(keep ...bundletest.Spec) *load.Pruned {
	f.t.Helper()
	pruned, err := load.Prune(f.t.Context(), f.rt, f.locks(keep...), load.PruneOptions{})
	f.must(err)
	return pruned
}

func (f *fixture) check(spec bundletest.Spec) []finding.Finding {
	f.t.Helper()
	want, err := verdict.Expect(bundletest.Packing(f.t, spec).Lock, verdict.Filter{SandboxImage: f.sandbox})
	f.must(err)

	state, err := verdict.Examine(f.t.Context(), f.rt, want, verdict.Host{})
	f.must(err)

	findings := judge(want, verdict.Evidence{Nodes: []*node.State{state}}).Findings
	f.compareSaved(want, findings)
	return findings
}

// lookup requires that the kubelet finds a name.
func (f *fixture) lookup(name string) *node.StoredImage {
	f.t.Helper()
	img, err := f.rt.Lookup(f.t.Context(), name)
	f.must(err)
	if img == nil {
		f.t.Fatalf("the kubelet would not find %s", name)
	}
	return img
}

func (f *fixture) outcome(result *load.Result, name string) load.Outcome {
	f.t.Helper()
	i := slices.IndexFunc(result.Images, func(out load.Outcome) bool { return out.Name == name })
	if i < 0 {
		f.t.Fatalf("%s is not in %+v", name, result.Images)
	}
	return result.Images[i]
}

func (f *fixture) wantAction(result *load.Result, want load.Action, names ...string) {
	f.t.Helper()
	for _, name := range names {
		if got := f.outcome(result, name).Action; got != want {
			f.t.Errorf("%s was %s, want %s", name, got, want)
		}
	}
}

// wantHealthy requires that `imgprep check` passes for a bundle.
func (f *fixture) wantHealthy(spec bundletest.Spec) {
	f.t.Helper()
	for _, found := range f.check(spec) {
		if found.Severity == finding.Error {
			f.t.Errorf("check fails with %+v", found)
		}
	}
}

func (f *fixture) wantFinding(spec bundletest.Spec, severity finding.Severity, code finding.Code, image string) {
	f.t.Helper()
	findings := f.check(spec)
	for _, got := range findings {
		if got.Severity == severity && got.Code == code && got.Image == image {
			return
		}
	}
	f.t.Errorf("got %+v, want %s[%s] for %s", findings, severity, code, image)
}

func (f *fixture) wantNames(names ...string) {
	f.t.Helper()
	listed := f.tool.Names()
	for _, name := range names {
		if !slices.Contains(listed, name) {
			f.t.Errorf("%s is not among %q", name, listed)
		}
	}
}

func (f *fixture) wantGone(names ...string) {
	f.t.Helper()
	for _, listed := range f.tool.Names() {
		if slices.Contains(names, listed) {
			f.t.Errorf("%s is still there", listed)
		}
	}
}

func (f *fixture) wantNoNames() {
	f.t.Helper()
	if listed := f.tool.Names(); len(listed) > 0 {
		f.t.Fatalf("got the names %q, want none", listed)
	}
}

func judge(want *verdict.Demands, evidence verdict.Evidence) verdict.Verdict {
	return verdict.Judge(want, evidence, verdict.Options{Command: verdict.Check})
}
