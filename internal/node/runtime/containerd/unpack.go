package containerd

import (
	"context"
	"errors"
	"fmt"
	"os"
	goruntime "runtime"

	diff "github.com/containerd/containerd/api/services/diff/v1"
	snapshots "github.com/containerd/containerd/api/services/snapshots/v1"
	"github.com/containerd/containerd/api/types"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/node/runtime/overlay"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// unpackStep unpacks one layer onto those below it.
type unpackStep struct {
	image   string // the first that needs it, for errors
	layer   v1.Descriptor
	diffID  v1.Hash
	chainID v1.Hash
	parent  string   // the chain ID below, or empty
	found   snapshot // absent, or to be mended

	written chan struct{} // the blob's write, if that is to come
	below   chan struct{} // the nearest step below, if one is to come
	done    chan struct{} // closed once the snapshot is committed
}

// unpacker runs the steps of one load.
type unpacker struct {
	loader

	// direct is nil if containerd unpacks every layer.
	direct  *directStore
	staging stagingArea
	disk    sharedSync

	// No step waits for another while it has one of these slots.
	applying, committing slots
}

func (l loader) newUnpacker(ctx context.Context) *unpacker {
	return &unpacker{
		loader:     l,
		direct:     l.rt.openDirectStore(ctx),
		disk:       sharedSync{sync: func() error { return syncDisk(l.rt.storeDir) }},
		applying:   make(slots, min(unpacksPerCPU*goruntime.GOMAXPROCS(0), maxUnpacks)),
		committing: make(slots, maxWriters),
	}
}

// slots bounds how many goroutines do something at once.
type slots chan struct{}

func (s slots) take() (release func()) {
	s <- struct{}{}
	return func() { <-s }
}

// await returns at once for nil.
func await(ctx context.Context, done chan struct{}) error {
	if done == nil {
		return nil
	}

	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// unpack does each part of a step as soon as what that part needs is there.
func (u *unpacker) unpack(ctx context.Context, step *unpackStep) error {
	if err := await(ctx, step.written); err != nil {
		return err
	}
	staged := u.stage(ctx, step)
	if err := await(ctx, step.below); err != nil {
		return err
	}

	key := fmt.Sprintf("extract-%s %s", u.lease.id, step.chainID)
	mounts, err := u.fillSnapshot(ctx, step, key, staged)
	if err != nil {
		return err
	}

	// containerd syncs its record of the snapshot, and not the files. After a power cut they would be
	// empty, and pass for whole.
	if err := u.disk.wait(); err != nil {
		return err
	}

	defer u.committing.take()()
	if step.found.condition == damaged {
		err = u.refillSnapshot(ctx, step, key, mounts)
	} else {
		err = u.commitSnapshot(ctx, key, step.chainID, u.rt.snapshotLabels(mounts))
	}
	if err == nil {
		close(step.done)
	}
	return err
}

// fillSnapshot makes the active snapshot key, with the layer's files in it and its digests verified.
func (u *unpacker) fillSnapshot(ctx context.Context, step *unpackStep, key, staged string) ([]*types.Mount, error) {
	if staged == "" {
		defer u.applying.take()()
	} else { // Only a rename is left, which should not wait for another layer's unpacking.
		defer u.committing.take()()
	}

	mounts, err := u.prepare(ctx, key, step.parent)
	if err != nil {
		return nil, err
	}
	if !u.isDirect(step) {
		return mounts, u.applyLayer(ctx, step, mounts)
	}

	err = u.direct.fill(ctx, step, mounts, staged)
	if err == nil {
		return mounts, nil
	}

	// Whatever went wrong, containerd gets an empty snapshot, and its answer stands.
	if staged != "" {
		_ = os.RemoveAll(staged) // This only frees its room sooner.
	}
	if !errors.Is(err, errNotDirect) {
		if mounts, err = u.prepareAgain(ctx, key, step.parent); err != nil {
			return nil, err
		}
	}
	return mounts, u.applyLayer(ctx, step, mounts)
}

// isDirect reports whether imgprep tries to unpack a layer itself.
func (u *unpacker) isDirect(step *unpackStep) bool {
	return u.direct != nil && overlay.Knows(step.layer.MediaType)
}

func (l loader) prepare(ctx context.Context, key, parent string) ([]*types.Mount, error) {
	request := &snapshots.PrepareSnapshotRequest{Snapshotter: l.rt.snapshotter, Key: key, Parent: parent}
	active, err := l.rt.snapshots.Prepare(ctx, request)
	return active.GetMounts(), err
}

// prepareAgain replaces an active snapshot. Only the garbage collector frees the room that its files take.
func (l loader) prepareAgain(ctx context.Context, key, parent string) ([]*types.Mount, error) {
	if err := l.rt.removeSnapshot(ctx, key); err != nil {
		return nil, err
	}
	if err := l.collectGarbage(ctx); err != nil {
		return nil, err
	}
	return l.prepare(ctx, key, parent)
}

// applyLayer has containerd unpack a layer.
func (l loader) applyLayer(ctx context.Context, step *unpackStep, mounts []*types.Mount) error {
	answer, err := l.rt.diff.Apply(ctx, &diff.ApplyRequest{Diff: apiDescriptor(step.layer), Mounts: mounts})
	if err != nil {
		return err
	}

	applied := answer.GetApplied().GetDigest()
	if applied == step.diffID.String() {
		return nil
	}
	return hint.Errorf("%s: the layer %s unpacks to %s, and the image's config says %s",
		step.image, step.layer.Digest, applied, step.diffID).
		Hint("the image is faulty in its registry, and must be rebuilt").
		No()
}

// commitSnapshot gives the active snapshot key its chain ID as a name.
func (l loader) commitSnapshot(ctx context.Context, key string, chainID v1.Hash, labels map[string]string) error {
	commit := &snapshots.CommitSnapshotRequest{
		Snapshotter: l.rt.snapshotter,
		Name:        chainID.String(),
		Key:         key,
		Labels:      labels,
	}
	_, err := l.rt.snapshots.Commit(ctx, commit)
	if !isAlreadyExists(err) {
		return err
	}

	// Another load or a pull was faster, and its snapshot will do.
	if err := l.lease.hold(ctx, snapshotResource(l.rt.snapshotter, chainID)); err != nil {
		return err
	}
	held, err := l.rt.statSnapshot(ctx, l.rt.snapshotter, chainID)
	if err != nil || held.condition == sound {
		return err
	}

	// The other snapshot was collected just before the lease held it, so this one takes the name.
	_, err = l.rt.snapshots.Commit(ctx, commit)
	return err
}
