package crio

import (
	"context"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// run has CRI-O pull the pending images. It reads the whole job before it changes anything.
func (p *plan) run(ctx context.Context) error {
	wanted := map[v1.Hash]bool{}
	for _, img := range p.pending {
		for _, layer := range img.Layers {
			wanted[layer.Digest] = true
		}
	}

	held, err := readLayers(ctx, p.job, wanted, p.rt.options.StateDir)
	if err != nil {
		return err
	}
	defer held.close()

	if len(p.pending) == 0 {
		return p.withPins(ctx, func() error { return nil })
	}

	server, err := startServer(ctx, p.pending, held)
	if err != nil {
		return err
	}
	defer server.close()

	return p.withPins(ctx, func() error {
		return p.rt.withRoute(ctx, server, func() error {
			if err := p.rt.ledger.Claim(ctx, p.pending); err != nil {
				return err
			}
			return p.rt.pullAll(ctx, server, p.pending)
		})
	})
}

// withPins runs load under the lock, and pins the job's images. The pins are written first, so that the reload
// for the route takes them up, and the kubelet never sees a new image unpinned.
func (p *plan) withPins(ctx context.Context, load func() error) error {
	if p.rt.noReload != nil {
		return load()
	}

	lock, err := p.rt.lockSettings(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()

	// The load that this one has waited for may have been killed.
	if err := p.rt.restoreLeftover(ctx); err != nil {
		return err
	}
	if len(p.pins) == 0 {
		return load()
	}

	pins, err := p.pinList()
	if err != nil {
		return err
	}
	if err := p.rt.daemon.writePins(pins); err != nil {
		return err
	}

	if err := load(); err != nil {
		// A load that fails has no result to list the file in.
		p.rt.note("%s keeps this bundle's pins; `imgprep prune` removes those that are not needed",
			p.rt.daemon.pinFile())
		return err
	}
	return p.rt.applyPins(ctx, pins)
}
