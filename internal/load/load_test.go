package load_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/progress"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

func TestResultTellsEachAction(t *testing.T) {
	const addOn = "example.com/add-on:1"
	spec := usualSpec()
	spec.Members = append(spec.Members, bundletest.Member(addOn, resolver.Extra))
	locked := bundletest.Packing(t, spec).Lock
	id := func(name string) string {
		entry, _ := locked.Find(name)
		return entry.Platforms[0].Config.String()
	}

	rt := runtimetest.NewMemory(containerd(pause))
	rt.AddImage(node.StoredImage{ID: "0123456789", Names: []string{proxy}})
	rt.AddImage(node.StoredImage{ID: node.ID(id(coverPause)), Names: []string{coverPause}})
	rt.AddImage(node.StoredImage{ID: node.ID(id(pause)), Names: []string{pause}, Pin: node.Unpinned})
	before := rt.Names()

	want := []load.Outcome{
		{Name: addOn, ID: id(addOn), Action: load.Added, Pinned: true},
		{Name: proxy, ID: id(proxy), Action: load.Replaced, Pinned: true},
		{Name: coverPause, ID: id(coverPause), Action: load.Unchanged},
		{Name: pause, ID: id(pause), Action: load.Updated, Pinned: true},
	}

	planned, err := load.Load(t.Context(), rt, open(t, spec), load.Options{DryRun: true})
	must(t, err)
	if !planned.DryRun || !slices.Equal(planned.Images, want) || !slices.Equal(rt.Names(), before) {
		t.Errorf("a dry run gave %+v and left %q, want %+v and %q", planned, rt.Names(), want, before)
	}

	done := mustLoad(t, rt, spec)
	ready := &load.Result{
		Node: containerd(pause), Images: want,
		Ready: true, Answer: verdict.Ready, Findings: []finding.Finding{}, Kubernetes: locked.Kubernetes,
	}
	if !reflect.DeepEqual(done, ready) {
		t.Errorf("got %+v, want a ready node with %+v", done, want)
	}
}

func TestImageOfAnotherArchitectureIsLeftOut(t *testing.T) {
	armOnly := bundletest.Member("registry.k8s.io/pause-arm64:3.1", resolver.Sandbox)
	armOnly.Cover = true
	armOnly.Arches = []string{"arm64"}
	spec := usualSpec()
	spec.Arch = []string{"amd64", "arm64"}
	spec.Members = append(spec.Members, armOnly)

	rt := runtimetest.NewMemory(containerd(pause))
	if result := mustLoad(t, rt, spec); len(result.Images) != 3 || slices.Contains(rt.Names(), armOnly.Name) {
		t.Errorf("got %+v, want all but %s", result.Images, armOnly.Name)
	}
}

func TestPinWarnings(t *testing.T) {
	cases := []struct {
		name             string
		runtime, version string
		kubernetes       string
		want             []string
	}{
		{name: "both honour pins", runtime: "containerd", version: "1.7.10", kubernetes: "v1.28.2"},
		{
			name: "an old kubelet", runtime: "containerd", version: "1.7.10", kubernetes: "v1.28.1",
			want: []string{"1.28.1 is not known to honour pins"},
		},
		{
			name: "an old runtime", runtime: "containerd", version: "1.7.9", kubernetes: "v1.28.1",
			want: []string{"containerd 1.7.9 does not honour pins"},
		},
		{
			name: "a runtime whose user can pin", runtime: "cri-o", version: "1.28.0",
			want: []string{"2 images not pinned, so the kubelet may delete unused images once the disk is 85% full; " +
				"keep the bundle on this host, or list them under pinned_images in crio.conf"},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			info := node.Info{Runtime: c.runtime, RuntimeVersion: c.version, Arch: "amd64", Sandbox: pause}
			spec := usualSpec()
			spec.Kubernetes = c.kubernetes

			wantWarnings(t, mustLoad(t, runtimetest.NewMemory(info), spec), c.want...)
		})
	}
}

func TestDeltaRefusals(t *testing.T) {
	base := usualSpec()
	base.Kubernetes = "v1.34.2"
	delta := usualSpec()
	delta.Since = &base

	cases := []struct {
		runtime string
		want    string
		isNo    bool
	}{
		{runtime: "containerd", want: "it builds on a bundle for v1.34.2; load that first", isNo: true},
		{runtime: "rkt", want: "a load into rkt takes only archives that have every layer of " + proxy},
	}
	for _, c := range cases {
		t.Run(c.runtime, func(t *testing.T) {
			rt := runtimetest.NewMemory(node.Info{Runtime: c.runtime, Arch: "amd64", Sandbox: pause})

			_, err := load.Load(t.Context(), rt, open(t, delta), load.Options{})
			if !strings.Contains(withHints(err), c.want) || hint.IsNo(err) != c.isNo {
				t.Errorf("got %q with IsNo %t, want %q with %t", withHints(err), hint.IsNo(err), c.want, c.isNo)
			}
		})
	}
}

func TestBaseThatGoesDuringTheLoad(t *testing.T) {
	loseBase := func(work *runtime.Work) {
		work.Run = func(context.Context) error {
			return &runtime.MissingLayersError{Layers: []runtime.MissingLayer{{Image: proxy}}}
		}
	}
	rt := altered{Memory: runtimetest.NewMemory(containerd(pause)), work: loseBase}

	_, err := load.Load(t.Context(), rt, open(t, usualSpec()), load.Options{})
	if !strings.Contains(withHints(err), "this node lacks what it builds on") || !hint.IsNo(err) {
		t.Errorf("got %q", withHints(err))
	}
}

func TestDryRunFindsATruncatedFile(t *testing.T) {
	path := bundletest.Write(t, usualSpec())
	whole, err := os.ReadFile(path)
	must(t, err)
	must(t, os.Truncate(path, int64(bytes.LastIndex(whole, []byte(pause)))))

	rt := runtimetest.NewMemory(containerd(pause))
	_, err = load.Load(t.Context(), rt, runtimetest.Alone(bundletest.Open(t, path)), load.Options{DryRun: true})
	if !strings.Contains(withHints(err), "cut short") {
		t.Errorf("got %v", err)
	}
}

func TestProgressIsReported(t *testing.T) {
	var tracked []string
	tracker := func(image string, _ int64) progress.Report {
		tracked = append(tracked, image)
		return func(int64) {}
	}

	rt := runtimetest.NewMemory(containerd(pause))
	_, err := load.Load(t.Context(), rt, open(t, usualSpec()), load.Options{Progress: tracker})
	must(t, err)

	slices.Sort(tracked)
	if want := []string{proxy, coverPause, pause}; !slices.Equal(tracked, want) {
		t.Errorf("tracked %q, want %q", tracked, want)
	}
}

func TestRuntimeThatCannotBeAsked(t *testing.T) {
	broken := errors.New("the daemon is gone")
	fail := func(*node.StoredImage) (*node.StoredImage, error) { return nil, broken }

	for _, sandbox := range []string{pause, ownPause} {
		rt := altered{Memory: runtimetest.NewMemory(containerd(sandbox)), lookup: fail}

		result, err := load.Load(t.Context(), rt, open(t, usualSpec()), load.Options{})
		if result != nil || !errors.Is(err, broken) || len(rt.Names()) > 0 {
			t.Errorf("with the sandbox %s: got %+v, %v and the names %q", sandbox, result, err, rt.Names())
		}
	}
}

func TestFullDiskIsFoundBeforeTheLoad(t *testing.T) {
	needTooMuch := func(work *runtime.Work) {
		work.Store = t.TempDir()
		work.Bytes = math.MaxInt64
	}
	rt := altered{Memory: runtimetest.NewMemory(containerd(pause)), work: needTooMuch}

	_, err := load.Load(t.Context(), rt, open(t, usualSpec()), load.Options{})
	if !strings.Contains(withHints(err), "the images need at least") || hint.IsNo(err) || len(rt.Names()) > 0 {
		t.Errorf("got %v and the names %q", err, rt.Names())
	}
}
