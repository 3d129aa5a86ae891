package load_test

import (
	"context"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/resolver"
)

// The images of the usual bundle, in its order, and a sandbox image that it lacks.
const (
	proxy      = "registry.k8s.io/kube-proxy:v1.34.3"
	coverPause = "registry.k8s.io/pause:3.1"
	pause      = "registry.k8s.io/pause:3.10.1"
	ownPause   = "example.com/pause:9"
)

func usualSpec() bundletest.Spec {
	cover := bundletest.Member(coverPause, resolver.Sandbox)
	cover.Cover = true
	return bundletest.Spec{Members: []bundletest.MemberSpec{
		bundletest.Member(proxy, resolver.Proxy),
		cover,
		bundletest.Member(pause, resolver.Pause),
	}}
}

// containerd is a node that honours pins.
func containerd(sandbox string) node.Info {
	return node.Info{Runtime: "containerd", RuntimeVersion: "2.1.4", Arch: "amd64", Sandbox: sandbox}
}

// open returns a bundle that messages call standard input, so that they hold no temporary path.
func open(t *testing.T, spec bundletest.Spec) *bundle.Set {
	t.Helper()
	var packed strings.Builder
	_, err := bundletest.Packing(t, spec).Write(t.Context(), bundle.Output{Path: bundle.StdoutPath, Stdout: &packed})
	must(t, err)
	return runtimetest.Alone(bundletest.Pipe(t, []byte(packed.String())))
}

func mustLoad(t *testing.T, rt runtime.Runtime, spec bundletest.Spec) *load.Result {
	t.Helper()
	result, err := load.Load(t.Context(), rt, open(t, spec), load.Options{})
	must(t, err)
	return result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pinnedNames(result *load.Result) []string {
	var names []string
	for _, img := range result.Images {
		if img.Pinned {
			names = append(names, img.Name)
		}
	}
	return names
}

// withHints is an error as the user sees it, or "" for none.
func withHints(err error) string {
	if err == nil {
		return ""
	}
	return strings.Join(append([]string{err.Error()}, hint.Of(err)...), "; ")
}

// wantWarnings requires one warning for each text, in order, that holds that text.
func wantWarnings(t *testing.T, result *load.Result, texts ...string) {
	t.Helper()
	matches := len(result.Warnings) == len(texts)
	for i := 0; matches && i < len(texts); i++ {
		matches = strings.Contains(result.Warnings[i], texts[i])
	}
	if !matches {
		t.Errorf("got the warnings %q, want %q", result.Warnings, texts)
	}
}

// altered is a runtime in memory whose answers a test changes. Either function may be nil.
type altered struct {
	*runtimetest.Memory
	lookup func(*node.StoredImage) (*node.StoredImage, error)
	work   func(*runtime.Work)
}

func (a altered) Lookup(ctx context.Context, name string) (*node.StoredImage, error) {
	img, err := a.Memory.Lookup(ctx, name)
	if err != nil || a.lookup == nil {
		return img, err
	}
	return a.lookup(img)
}

func (a altered) Prepare(ctx context.Context, job runtime.Job) (*runtime.Work, error) {
	work, err := a.Memory.Prepare(ctx, job)
	if err == nil && a.work != nil {
		a.work(work)
	}
	return work, err
}
