// Package load puts a bundle's images into a runtime, and proves that the kubelet will find them.
package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/phrase"
	"github.com/imgprep/imgprep/internal/progress"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/runtime"
	"github.com/imgprep/imgprep/resolver"
)

// confirmTimeout allows for containerd's CRI, which learns of a new image from an event.
const confirmTimeout = time.Minute

// Options change how a bundle is loaded.
type Options struct {
	DryRun       bool
	AliasSandbox bool
	// Sandbox is the user's word for the sandbox image, where it cannot be read from the node.
	Sandbox  string
	Progress progress.Tracker
}

// Action is what a load does to one name.
type Action string

// The actions.
const (
	Added     Action = "added"
	Replaced  Action = "replaced" // the name pointed at other content
	Updated   Action = "updated"  // the content was there, and lacked a pin, a layer or a digest name
	Unchanged Action = "unchanged"
)

// Result is what a load did, or in a dry run would do.
type Result struct {
	Node     node.Info `json:"node" yaml:"node"`
	DryRun   bool      `json:"dryRun" yaml:"dryRun"`
	Images   []Outcome `json:"images" yaml:"images"`
	Ready    bool      `json:"ready" yaml:"ready"`
	Warnings []string  `json:"warnings,omitempty" yaml:"warnings,omitempty"`
}

// Outcome is one image of a Result.
type Outcome struct {
	Name    string `json:"name" yaml:"name"`
	ID      string `json:"id" yaml:"id"`
	Action  Action `json:"action" yaml:"action"`
	Pinned  bool   `json:"pinned" yaml:"pinned"`
	AliasOf string `json:"aliasOf,omitempty" yaml:"aliasOf,omitempty"`
}

type loader struct {
	Options
	Result
	rt      runtime.Runtime
	can     node.Capabilities
	bundle  *bundle.Bundle
	imports []candidate
	aliasOf string
	unmet   []error // why the node will not be ready, though all else is loaded
}

// Load loads a bundle. It returns both a result and an error if it loaded what it could, and the
// node is still not ready.
func Load(ctx context.Context, rt runtime.Runtime, b *bundle.Bundle, opts Options) (*Result, error) {
	l := &loader{Options: opts, Result: Result{Node: rt.Info(), DryRun: opts.DryRun}, rt: rt, can: rt.Capabilities(), bundle: b}
	if opts.Sandbox != "" && (l.Node.Sandbox == "" || l.Node.SandboxAssumed) {
		l.Node.Sandbox, l.Node.SandboxAssumed = opts.Sandbox, false
	} else if opts.Sandbox != "" && opts.Sandbox != l.Node.Sandbox {
		l.warn("--sandbox-image is ignored: this node's %s says that it uses %s", l.Node.Runtime, l.Node.Sandbox)
	}
	if err := b.CheckFrame(); err != nil {
		return nil, err
	}
	if err := l.choose(); err != nil {
		return nil, err
	}
	if err := l.provideSandbox(ctx); err != nil {
		return nil, err
	}
	job := runtime.Job{Blobs: b, Progress: opts.Progress}
	for _, img := range l.imports {
		job.Imports = append(job.Imports, img.Import)
	}
	work, err := rt.Prepare(ctx, job)
	if err != nil {
		return nil, l.explain(err)
	}
	if err := l.checkSpace(work); err != nil {
		return nil, err
	}
	if err := l.foresee(ctx, work); err != nil {
		return nil, err
	}
	if !opts.DryRun {
		if err := work.Run(ctx); err != nil {
			return nil, l.explain(err)
		}
		if err := l.confirm(ctx); err != nil {
			return nil, err
		}
	}
	l.warnOfPins()
	l.Ready = len(l.unmet) == 0
	return &l.Result, errors.Join(l.unmet...)
}

func (l *loader) warn(format string, args ...any) {
	l.Warnings = append(l.Warnings, fmt.Sprintf(format, args...))
}

// choose takes the images of the node's architecture that the runtime can name.
func (l *loader) choose() error {
	b, info := l.bundle, l.Node
	if !slices.Contains(b.Lock.Arch, info.Arch) {
		return hint.Errorf("%s is for %s, and this node is %s", b.Name(), strings.Join(b.Lock.Arch, " and "), info.Arch).
			Hint("pack again with --arch %s", info.Arch).No()
	}
	for _, img := range b.Images {
		v, ok := img.Variant(info.Arch)
		if !ok {
			continue
		}
		if img.Ref.Digest != "" && !l.can.DigestNames {
			l.unmet = append(l.unmet, hint.Errorf("%s forgets digests when it loads an archive, so the kubelet would not find %s", info.Runtime, img.Name).
				Hint("name the image by its tag, or have the node pull it from `imgprep serve`").No())
			continue
		}
		unsure := img.Component == resolver.Sandbox && (info.SandboxAssumed || info.Sandbox == "" && !l.can.OnDockershim(b.Lock.Kubernetes[0]))
		l.imports = append(l.imports, candidate{img.Component, runtime.Import{Ref: img.Ref, Top: img.Top, Variant: v, Pin: img.Required || unsure || img.Ref.Key() == ref.Split(info.Sandbox).Key()}})
	}
	return nil
}

func (l *loader) provideSandbox(ctx context.Context) error {
	info, b := l.Node, l.bundle
	want := ref.Split(info.Sandbox)
	switch {
	case info.Sandbox == "" && l.can.OnDockershim(b.Lock.Kubernetes[0]):
		return nil
	case info.Sandbox == "":
		l.unmet = append(l.unmet, hint.Errorf("imgprep cannot tell which sandbox image this node's %s uses, so it cannot call the node ready", info.Describe()).
			Hint("look it up in the runtime's configuration, and give it with --sandbox-image").No())
		return nil
	case info.SandboxAssumed:
		l.warn("the sandbox image could not be read from this node, and is assumed to be the default, %s", info.Sandbox)
	}
	if slices.ContainsFunc(l.imports, func(img candidate) bool { return img.Ref.Key() == want.Key() }) {
		return nil
	}
	if there, err := l.rt.Lookup(ctx, info.Sandbox); err != nil || there != nil {
		return err
	}
	pause := slices.IndexFunc(l.imports, func(img candidate) bool { return img.Component == resolver.Pause })
	if pause < 0 {
		pause = slices.IndexFunc(l.imports, func(img candidate) bool { return img.Component == resolver.Sandbox })
	}
	canAlias := pause >= 0 && want.Digest == "" // A digest names its content, and no other.
	if canAlias && l.AliasSandbox {
		alias := l.imports[pause]
		l.aliasOf, alias.Ref, alias.Pin = alias.Name(), want, true
		l.imports = append(l.imports, alias)
		return nil
	}
	err := hint.Errorf("this node's %s starts pods with %s, which %s does not hold", info.Runtime, info.Sandbox, b.Name()).
		Hint("pack again with --sandbox-image %s", info.Sandbox)
	if canAlias {
		name := l.imports[pause].Ref
		err = err.Hint("or load with --alias-sandbox to serve the bundled %s:%s under that name", name.Program(), name.Tag)
	}
	l.unmet = append(l.unmet, err.No())
	return nil
}

func (l *loader) checkSpace(work *runtime.Work) error {
	free, total, known := diskSpace(work.Store)
	if !known || work.Bytes == 0 {
		return nil
	}
	if free < work.Bytes {
		return hint.Errorf("%s has %s free, and the images need at least %s", work.Store, humanize.IBytes(uint64(free)), humanize.IBytes(uint64(work.Bytes))).
			Hint("free some space; `imgprep prune` removes the images of earlier bundles")
	}
	if float64(free-work.Bytes) < 0.15*float64(total) {
		l.warn("%s is left with less than 15%% free, at which the kubelet by default deletes images and evicts pods", work.Store)
	}
	return nil
}

func (l *loader) foresee(ctx context.Context, work *runtime.Work) error {
	for _, img := range l.imports {
		out := Outcome{Name: img.Name(), ID: img.Config.Digest.String(), Action: Updated, Pinned: img.Pin && l.can.Pins}
		if img.Name() == l.Node.Sandbox {
			out.AliasOf = l.aliasOf
		}
		there, err := l.rt.Lookup(ctx, img.Ref.Key())
		switch {
		case err != nil:
			return err
		case work.Current[img.Name()]:
			out.Action = Unchanged
		case there == nil:
			out.Action = Added
		case !img.Is(there):
			out.Action = Replaced
		}
		l.Images = append(l.Images, out)
	}
	return nil
}

func (l *loader) confirm(ctx context.Context) error {
	deadline := time.Now().Add(confirmTimeout)
	for i, img := range l.imports {
		for wait := time.Millisecond; ; wait = min(2*wait, time.Second) {
			there, err := l.rt.Lookup(ctx, img.Ref.Key())
			if err != nil {
				return err
			}
			late := time.Now().After(deadline)
			if img.Is(there) && (!l.Images[i].Pinned || there.Pin == node.Pinned || late) {
				l.Images[i].Pinned = there.Pin == node.Pinned
				break
			} else if late {
				return hint.Errorf("%s was loaded, but the kubelet would not get it from %s", img.Name(), l.Node.Runtime).
					Hint("look in the runtime's log, restart it, and load again").No()
			}
			time.Sleep(wait)
		}
	}
	return nil
}

func (l *loader) warnOfPins() {
	var loose []string
	for i, img := range l.imports {
		if img.Pin && !l.Images[i].Pinned {
			loose = append(loose, img.Name())
		}
	}
	const risk = "the kubelet may delete unused images once the disk is 85% full; keep the bundle on this host"
	kubelet, err := release.ParseVersion(l.bundle.Lock.Kubernetes[0])
	switch {
	case len(loose) > 0 && l.can.PinSetting != "":
		l.warn("%s not pinned, so %s, or list them under %s", phrase.Count(len(loose), "image"), risk, l.can.PinSetting)
	case len(loose) > 0:
		l.warn("%s does not honour pins, so %s", l.Node.Describe(), risk)
	case err == nil && !release.HonoursPins("kubelet", kubelet):
		l.warn("the kubelet %s is not known to honour pins, so %s", kubelet, risk)
	}
}

// candidate is an import with the part that it plays.
type candidate struct {
	Component resolver.Component
	runtime.Import
}

// explain says why a runtime lacks layers, and passes other errors on.
func (l *loader) explain(err error) error {
	missing, ok := errors.AsType[*runtime.MissingLayersError](err)
	switch {
	case !ok:
		return err
	case !l.can.Deltas:
		return hint.Errorf("%s is a delta, and a load into %s takes only archives that hold every layer of %s", l.bundle.Name(), l.Node.Runtime, missing.Layers[0].Image).
			Hint("pack again without --since")
	}
	return hint.Errorf("%s is a delta, and this node lacks what it builds on: %w", l.bundle.Name(), missing).
		Hint("first load the bundle that it was made against, for %s", strings.Join(l.bundle.Lock.Since, ", ")).Hint("or pack again without --since").No()
}
