package containerd

import (
	"context"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// inventory says which blobs and snapshots the node has, and asks once about each.
type inventory struct {
	rt *Runtime
	// lease, if not nil, holds whatever is found, so that it is still there when the names are made.
	lease *lease
	known map[resource]bool
}

func newInventory(rt *Runtime, lease *lease) inventory {
	return inventory{rt: rt, lease: lease, known: map[resource]bool{}}
}

func (inv inventory) hasBlob(ctx context.Context, digest v1.Hash) (bool, error) {
	return inv.has(ctx, blobResource(digest), inv.rt.hasBlob)
}

func (inv inventory) hasSnapshot(ctx context.Context, chainID v1.Hash) (bool, error) {
	return inv.has(ctx, snapshotResource(inv.rt.snapshotter, chainID), inv.rt.hasSnapshot)
}

// existsFunc asks containerd whether it has a blob or a snapshot.
type existsFunc func(context.Context, v1.Hash) (bool, error)

func (inv inventory) has(ctx context.Context, r resource, exists existsFunc) (bool, error) {
	if present, asked := inv.known[r]; asked {
		return present, nil
	}

	present, err := inv.findAndHold(ctx, r, exists)
	if err != nil {
		return false, err
	}

	inv.known[r] = present
	return present, nil
}

func (inv inventory) findAndHold(ctx context.Context, r resource, exists existsFunc) (bool, error) {
	present, err := exists(ctx, r.digest)
	if err != nil || !present {
		return false, err
	}
	if inv.lease == nil {
		return true, nil
	}

	if err := inv.lease.hold(ctx, r); err != nil {
		return false, err
	}
	return exists(ctx, r.digest) // It may have gone just before the hold.
}
