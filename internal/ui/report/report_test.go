package report

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/registry/push"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

var update = flag.Bool("update", false, "write the files in testdata instead of comparing with them")

// assertReport compares a report, in each format, with the sections of testdata/NAME.txt. The formats are
// text, JSON and YAML, and then the extra ones.
func assertReport(t *testing.T, name string, report func(Printer) error, extra ...Format) {
	t.Helper()
	var got bytes.Buffer
	for _, format := range append([]Format{Text, JSON, YAML}, extra...) {
		fmt.Fprintf(&got, "-- %s --\n", format)
		if err := report(Printer{To: &got, Format: format}); err != nil {
			t.Fatalf("%s as %s: %v", name, format, err)
		}
	}

	path := filepath.Join("testdata", name+".txt")
	if *update {
		if err := os.WriteFile(path, got.Bytes(), 0o644); err != nil {
			t.Fatal(err)
		}
	}

	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(got.Bytes(), want) {
		t.Errorf("the report differs from %s:\n%s", path, &got)
	}
}

// assertText compares what a printer with no format writes.
func assertText(t *testing.T, report func(Printer) error, want string) {
	t.Helper()
	var got bytes.Buffer
	if err := report(Printer{To: &got}); err != nil {
		t.Fatal(err)
	}

	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}

var node1 = node.Info{
	Name:           "node1",
	Runtime:        "containerd",
	RuntimeVersion: "2.1.4",
	Arch:           "amd64",
	Sandbox:        "k8s.io/pause:3.8",
}

func TestPlan(t *testing.T) {
	plan := &resolver.Plan{
		Kubernetes: []string{"v1.34.3"},
		Kubeadm:    []string{"v1.34.1"},
		Arch:       []string{"amd64"},
		Role:       resolver.Worker,
		Images: []resolver.Image{
			{
				Name:      "k8s.io/kube-proxy:v1.34.3",
				Component: resolver.Proxy,
				Required:  true,
				Reasons:   []resolver.Reason{{Text: "kubeadm lists it", Evidence: "<a> & <b>"}, {Text: "it is given"}},
			},
			{Name: "k8s.io/pause:3.8", Component: resolver.Sandbox, Reasons: []resolver.Reason{{Text: "a default"}}},
		},
		Notes: []string{"the runtime is unknown"},
	}

	assertReport(t, "plan", func(p Printer) error { return p.Plan(plan, true) })
	assertText(t, func(p Printer) error { return p.Plan(plan, false) }, "k8s.io/kube-proxy:v1.34.3\nk8s.io/pause:3.8\n")
}

func TestChanges(t *testing.T) {
	changes := lock.Changes{
		Settings: []lock.Change{{Name: "kubernetes", From: "v1.33.4", To: "v1.34.3"}},
		Added:    []string{"example.com/new:1"},
		Removed:  []string{"example.com/old:1"},
		Changed:  []lock.Change{{Name: "k8s.io/etcd", Field: "tag", From: "3.5.21", To: "3.6.5"}},
	}

	assertReport(t, "changes", func(p Printer) error { return p.Changes(changes) })
	assertText(t, func(p Printer) error { return p.Changes(lock.Changes{}) }, "")
}

func TestCache(t *testing.T) {
	usage := cache.Usage{Dir: "/var/cache/imgprep", Blobs: 2, Partial: 1, Bytes: 3 << 20}

	assertReport(t, "cache", func(p Printer) error { return p.Cache("holds", usage) })
}

func TestBuild(t *testing.T) {
	build := Build{
		Version:          "v1.0.0",
		Commit:           "0123abc",
		Go:               "go1.26.8",
		Platform:         "linux/amd64",
		OldestKubernetes: "v1.9.0",
		NewestKubernetes: "v1.34.3",
	}
	report := func(p Printer) error { return p.Build(build) }
	assertReport(t, "build", report)

	build.Commit = ""
	assertText(t, report, "imgprep v1.0.0 (go1.26.8, linux/amd64)\ntable of releases: Kubernetes v1.9.0 to v1.34.3\n")
}

func TestLoaded(t *testing.T) {
	result := &load.Result{
		Node: node1,
		Images: []load.Outcome{
			{Name: "example.com/cni:1", ID: "sha256:aa", Action: load.Unchanged},
			{Name: "k8s.io/pause:3.10", ID: "sha256:bb", Action: load.Replaced, Pinned: true},
			{Name: node1.Sandbox, ID: "sha256:bb", Action: load.Added, Pinned: true, AliasOf: "k8s.io/pause:3.10"},
		},
		Ready:      true,
		Answer:     verdict.Ready,
		Findings:   []finding.Finding{},
		Kubernetes: []string{"v1.34.3"},
		Warnings:   []string{"a warning"},
	}

	assertReport(t, "loaded", func(p Printer) error { return p.Loaded(result) })
}

func TestALoadSaysReadyOnlyIfItIs(t *testing.T) {
	result := &load.Result{
		Node:       node1,
		Images:     []load.Outcome{{Name: "example.com/cni:1", Action: load.Added}},
		Answer:     verdict.NotProved,
		Kubernetes: []string{"v1.33.4", "v1.34.3"},
		Findings: []finding.Finding{
			{Code: finding.PullAlways, Severity: finding.Warning, Message: "it pulls", Evidence: "why", Fix: "how"},
			{Code: finding.Unpinned, Severity: finding.Info},
		},
	}
	report := func(p Printer) error { return p.Loaded(result) }
	assertText(t, report, `added  example.com/cni:1
warning[pull-always]: it pulls
  evidence: why
  fix: how
not proved: 0 errors and 1 warning in node1 (containerd 2.1.4), for Kubernetes v1.33.4 and v1.34.3
`)

	result.DryRun = true
	result.Ready = true
	assertText(t, report, `added  example.com/cni:1
dry run: nothing was changed, and the node is not proved for Kubernetes v1.33.4 and v1.34.3
`)
}

func TestPruned(t *testing.T) {
	pruned := &load.Pruned{Node: node1, Removed: []string{"k8s.io/etcd:3.5"}, Unpinned: []string{"k8s.io/pause:3.6"}}

	assertReport(t, "pruned", func(p Printer) error { return p.Pruned(pruned) })
	assertText(t, func(p Printer) error { return p.Pruned(&load.Pruned{}) }, "nothing to prune\n")
	assertText(t, func(p Printer) error { return p.Pruned(&load.Pruned{Unpinned: []string{"a"}}) }, "unpinned  a\n")
	assertText(t, func(p Printer) error { return p.Pruned(&load.Pruned{DryRun: true, Removed: []string{"a"}}) },
		"would remove  a\ndry run: nothing was changed\n")
}

func TestPublished(t *testing.T) {
	pushed := publish.Published{
		Registry: "example.com/k8s",
		Images: []publish.PublishedImage{
			{Name: "k8s.io/coredns/coredns:v1", As: "example.com/k8s/coredns:v1", Digest: "sha256:aa"},
			{Name: "k8s.io/pause:3.10", As: "example.com/k8s/pause:3.10", Digest: "sha256:bb"},
		},
		Blobs:    &push.Counts{Uploaded: 3, Mounted: 2, Present: 1},
		Settings: []publish.Setting{{For: "containerd", File: "config.toml", Lines: "[a]\n\n  b = 1\n"}},
	}
	assertReport(t, "published", func(p Printer) error { return p.Published(pushed) })

	served := publish.Published{Images: []publish.PublishedImage{{Name: "a", As: "b"}}}
	assertText(t, func(p Printer) error { return p.Published(served) }, "a  -> b\n")
}

func TestTextCannotSteerATerminal(t *testing.T) {
	const clearScreen = "\x1b[2J"
	published := publish.Published{
		Images:   []publish.PublishedImage{{Name: "a\tb\n" + clearScreen, As: "c"}},
		Settings: []publish.Setting{{For: "d\n", File: clearScreen, Lines: "e\r\n" + clearScreen}},
	}

	assertText(t, func(p Printer) error { return p.Published(published) }, `a\tb\n\x1b[2J  -> c

# d\n: \x1b[2J
e\r
\x1b[2J
`)
}

// closedPipe fails every write.
type closedPipe struct{}

func (closedPipe) Write([]byte) (int, error) { return 0, io.ErrClosedPipe }

func TestAFailedWriteIsAnError(t *testing.T) {
	b := openFixture(t, "bundle.tar")
	reports := map[Format]func(Printer) error{
		Text:      func(p Printer) error { return p.Build(Build{}) },
		JUnit:     func(p Printer) error { return p.Verdict(soundVerdict()) },
		CycloneDX: func(p Printer) error { return p.Bundle(examined(b), "v1") },
	}

	for format, report := range reports {
		if err := report(Printer{To: closedPipe{}, Format: format}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}
