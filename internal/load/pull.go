package load

import (
	"cmp"
	"context"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/pull"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/verdict"
)

// Pull is Load for a node that gets the images of a lock from a registry, by its runtime's own settings.
func Pull(ctx context.Context, rt runtime.Runtime, locked lock.Given, signers []string, opts Options) (*Result, error) {
	opts.Filter.Pulls = true
	want, err := verdict.Expect(locked.Lock, opts.Filter)
	if err != nil {
		return nil, err
	}

	l := &loader{opts: opts, rt: rt, can: rt.Capabilities(), name: locked.File, want: want, node: rt.Info()}
	l.given = []given{{Given: locked, signers: signers}}
	if err := cmp.Or(l.checkArch(), l.findSandbox(ctx)); err != nil {
		return nil, err
	}

	state, err := verdict.Examine(ctx, rt, want, opts.Host)
	if err != nil {
		return nil, err
	}
	l.chooseToPull(state)
	if err := l.readRecord(ctx); err != nil {
		return nil, err
	}
	if err := l.refuseReplacing(); err != nil {
		return nil, err
	}

	pulls := verdict.ToPull(want, state, verdict.PullPolicy{Loads: true})
	if opts.DryRun {
		l.assumedPulls = pulls
		return l.result(state, nil)
	}

	l.begin(ctx)
	if err := pull.All(ctx, rt, opts.Host.Kubelet.Keyring(), pulls); err != nil {
		return nil, err
	}
	if err := l.keepPulled(ctx); err != nil {
		return nil, err
	}

	if state, err = verdict.Examine(ctx, rt, want, opts.Host); err != nil {
		return nil, err
	}
	state.Pulls = pulls
	return l.result(state, nil)
}

// chooseToPull knows each image only by the digests in the lock.
func (l *loader) chooseToPull(state *node.State) {
	for _, want := range verdict.OnNode(l.want, state) {
		platform, _ := want.For(l.node.Arch)

		img := candidate{component: want.Component, pinned: l.can.Pins}
		img.Ref, img.Pin, img.Top.Digest = ref.Split(want.Name), true, want.Digest
		img.Manifest.Digest, img.Config.Digest = platform.Manifest, platform.Config

		switch stored, found := state.Find(want.Name); {
		case !found:
			img.action = Added
		case want.HasDigest() && !img.Is(&stored):
			img.action, img.replaces = Replaced, stored.ID
		case l.can.Pins && stored.Pin != node.Pinned:
			img.action = Updated
		default:
			img.action = Unchanged
		}
		l.candidates = append(l.candidates, img)
	}
}

// keepPulled pins the images that are there and right, and drops the others from the candidates. The verdict tells
// of those.
func (l *loader) keepPulled(ctx context.Context) error {
	var pulled []runtime.Pulled
	var kept []candidate

	for _, img := range l.candidates {
		stored, err := l.rt.Lookup(ctx, img.Ref.Key())
		if err != nil {
			return err
		}
		if stored != nil && img.Top.Digest == (v1.Hash{}) { // It is a sandbox image that is not in the lock.
			img.Config.Digest = v1.Hash{Algorithm: "sha256", Hex: stored.ID}
		}

		isRight, isNew := img.Is(stored), img.action == Added
		if isRight {
			kept = append(kept, img)
		}
		if isRight || isNew && stored != nil { // A wrong image that this run pulled is for prune too.
			pulled = append(pulled, runtime.Pulled{Ref: img.Ref, ID: stored.ID, IsNew: isNew, Pin: isRight})
		}
	}

	l.candidates = kept
	if err := l.rt.(runtime.Puller).Keep(ctx, pulled); err != nil {
		return err
	}
	if err := l.confirm(ctx); err != nil {
		return err
	}
	return l.finish(ctx)
}
