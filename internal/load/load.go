// Package load puts a bundle's images into a runtime, proves that the kubelet will find them, and prunes
// the images of earlier bundles. It is the policy; a runtime's driver does the work.
package load

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/disk"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/progress"
	"github.com/imgprep/imgprep/internal/verdict"
)

// Options change how a bundle is loaded.
type Options struct {
	DryRun bool
	// Strict fails on the verdict's warnings too.
	Strict bool
	// AliasSandbox gives the name of the node's sandbox image, if that is missing, to a bundled pause image.
	AliasSandbox bool
	// Replaces lets a name get other content than a current bundle of another name has there.
	Replaces bool
	// StateDir holds the node's record. IsTrusted: a key has checked the bundles' signatures.
	StateDir  string
	IsTrusted bool
	// Filter leaves out the add-ons that it excludes, and the images that only another role needs.
	Filter   verdict.Filter
	Host     verdict.Host
	Progress progress.Tracker
}

// loader is one load of a bundle.
type loader struct {
	opts Options
	rt   runtime.Runtime
	can  node.Capabilities
	// bundles is nil if the runtime pulls. name is what messages call them, or the lock.
	bundles *bundle.Set
	given   []given
	recording
	name string
	want *verdict.Demands

	node       node.Info
	sandbox    verdict.Sandbox
	candidates []candidate
	warnings   []string
	// assumedPulls are those that a dry run would make.
	assumedPulls []node.Pull
}

// Load loads bundles. It returns both a result and an error if it loaded what it could, and the
// node is still not ready.
func Load(ctx context.Context, rt runtime.Runtime, b *bundle.Set, opts Options) (*Result, error) {
	want, err := verdict.Expect(b.Lock, opts.Filter)
	if err != nil {
		return nil, err
	}

	l := &loader{opts: opts, rt: rt, can: rt.Capabilities(), bundles: b, name: b.Name(), want: want, node: rt.Info()}
	for _, one := range b.Bundles {
		l.given = append(l.given, given{Given: lock.Given{File: one.Name(), Lock: one.Lock}, signers: one.Signers()})
	}
	work, err := l.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.planActions(ctx, work); err != nil {
		return nil, err
	}

	if err := l.refuseReplacing(); err != nil {
		return nil, err
	}
	if !opts.DryRun {
		if err := l.run(ctx, work); err != nil {
			return nil, err
		}
	}

	l.warnAboutPins()

	state, err := verdict.Examine(ctx, rt, want, opts.Host)
	if err != nil {
		return nil, err
	}
	return l.result(state, work.Files)
}

func (l *loader) run(ctx context.Context, work *runtime.Work) error {
	l.begin(ctx)
	if err := work.Run(ctx); err != nil {
		return l.explainMissingLayers(err)
	}
	if err := l.confirm(ctx); err != nil {
		return err
	}
	return l.finish(ctx)
}

// prepare decides what to load, and refuses what cannot be loaded. It changes nothing on the node.
func (l *loader) prepare(ctx context.Context) (*runtime.Work, error) {
	for _, b := range l.bundles.Bundles {
		if err := b.CheckFrame(); err != nil {
			return nil, err
		}
	}
	if err := l.checkArch(); err != nil {
		return nil, err
	}

	if err := l.findSandbox(ctx); err != nil {
		return nil, err
	}
	l.chooseImages()
	if err := l.aliasSandbox(ctx); err != nil {
		return nil, err
	}

	if err := l.readRecord(ctx); err != nil {
		return nil, err
	}

	work, err := l.rt.Prepare(ctx, l.job())
	if err != nil {
		return nil, l.explainMissingLayers(err)
	}

	// If the disk cannot be measured, the runtime will tell when it is full.
	if store, known := disk.Measure(work.Store); known {
		if err := l.checkSpace(work, store); err != nil {
			return nil, err
		}
	}
	return work, nil
}

func (l *loader) job() runtime.Job {
	job := runtime.Job{Blobs: l.bundles, Progress: l.opts.Progress}
	for _, img := range l.candidates {
		job.Imports = append(job.Imports, img.Import)
	}
	return job
}

// explainMissingLayers says why a runtime lacks layers, and passes other errors on.
func (l *loader) explainMissingLayers(err error) error {
	missing, ok := errors.AsType[*runtime.MissingLayersError](err)
	if !ok {
		return err
	}

	delta := l.given[0]
	for _, g := range l.given {
		if _, holds := g.Find(missing.Layers[0].Image); holds && g.Since != nil {
			delta = g
			break
		}
	}

	if !l.can.Deltas {
		const format = "%s is a delta, and a load into %s takes only archives that have every layer of %s"
		return hint.Errorf(format, delta.File, l.node.Runtime, missing.Layers[0].Image).
			Hint("pack again without --since")
	}
	return hint.Errorf("%s is a delta, and this node lacks what it builds on: %w", delta.File, missing).
		Hint("it builds on %s%s", delta.DescribeBase(), l.adviceOnBase(delta)).
		Hint("or write this node's receipt with `imgprep status -o lock >node.lock`, and pack with --since node.lock").
		No()
}

// adviceOnBase never asks for a bundle that the record has, since it may be a delta that fails in the same way.
func (l *loader) adviceOnBase(delta given) string {
	var own []string
	for _, load := range l.before.Loads {
		if slices.Contains(delta.Base, load.Identity) || len(delta.BaseNodes) > 0 {
			return ", and this node no longer has all of that"
		}
		if l.before.IsCurrent(load) {
			own = append(own, load.String())
		}
	}
	if len(own) == 0 {
		return "; load that first"
	}
	return ", and this node has " + strings.Join(own, " and ") + "; load that base first"
}

func (l *loader) warn(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}
