// Package load puts a bundle's images into a runtime, proves that the kubelet will find them, and prunes
// the images of earlier bundles. It is the policy; a runtime's driver does the work.
package load

import (
	"context"
	"errors"
	"fmt"

	"github.com/imgprep/imgprep/internal/bundle"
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
	// Filter's role leaves out the images that only another role needs.
	Filter   verdict.Filter
	Host     verdict.Host
	Progress progress.Tracker
}

// loader is one load of a bundle.
type loader struct {
	opts Options
	rt   runtime.Runtime
	can  node.Capabilities
	// bundle is nil if the runtime pulls. name is what messages call it, or the lock.
	bundle *bundle.Bundle
	name   string
	want   *verdict.Demands

	node       node.Info
	sandbox    verdict.Sandbox
	candidates []candidate
	warnings   []string
	// assumedPulls are those that a dry run would make.
	assumedPulls []node.Pull
}

// Load loads a bundle. It returns both a result and an error if it loaded what it could, and the
// node is still not ready.
func Load(ctx context.Context, rt runtime.Runtime, b *bundle.Bundle, opts Options) (*Result, error) {
	want, err := verdict.Expect(b.Lock, opts.Filter)
	if err != nil {
		return nil, err
	}

	l := &loader{opts: opts, rt: rt, can: rt.Capabilities(), bundle: b, name: b.Name(), want: want, node: rt.Info()}
	work, err := l.prepare(ctx)
	if err != nil {
		return nil, err
	}
	if err := l.planActions(ctx, work); err != nil {
		return nil, err
	}

	if !opts.DryRun {
		if err := work.Run(ctx); err != nil {
			return nil, l.explainMissingLayers(err)
		}
		if err := l.confirm(ctx); err != nil {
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

// prepare decides what to load, and refuses what cannot be loaded. It changes nothing on the node.
func (l *loader) prepare(ctx context.Context) (*runtime.Work, error) {
	if err := l.bundle.CheckFrame(); err != nil {
		return nil, err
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
	job := runtime.Job{Blobs: l.bundle, Progress: l.opts.Progress}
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

	if !l.can.Deltas {
		const format = "%s is a delta, and a load into %s takes only archives that hold every layer of %s"
		return hint.Errorf(format, l.bundle.Name(), l.node.Runtime, missing.Layers[0].Image).
			Hint("pack again without --since")
	}
	return hint.Errorf("%s is a delta, and this node lacks what it builds on: %w", l.bundle.Name(), missing).
		Hint("first load %s", l.bundle.Lock.DescribeBase()).
		Hint("or pack again without --since").
		No()
}

func (l *loader) warn(format string, args ...any) {
	l.warnings = append(l.warnings, fmt.Sprintf(format, args...))
}
