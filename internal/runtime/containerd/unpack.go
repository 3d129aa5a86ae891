package containerd

import (
	"context"
	"fmt"

	diff "github.com/containerd/containerd/api/services/diff/v1"
	snapshots "github.com/containerd/containerd/api/services/snapshots/v1"
	"github.com/containerd/containerd/api/types"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/imgprep/imgprep/internal/hint"
)

// step unpacks one layer onto those below it.
type step struct {
	image           string
	layer           v1.Descriptor
	diffID, chainID v1.Hash
	parent          string          // the chain ID below, or empty
	after           []chan struct{} // the blob's arrival and the parent's step, where they are to come
	done            chan struct{}
}

func (l lease) unpack(ctx context.Context, s *step) error {
	rt, key := l.rt, fmt.Sprintf("extract-%s %s", l.id, s.chainID)
	active, err := rt.snapshots.Prepare(ctx, &snapshots.PrepareSnapshotRequest{Snapshotter: rt.snapshotter, Key: key, Parent: s.parent})
	if err != nil {
		return err
	}
	applied, err := rt.diff.Apply(ctx, &diff.ApplyRequest{Diff: descriptor(s.layer), Mounts: active.GetMounts()})
	if err != nil {
		return err
	}
	if got := applied.GetApplied().GetDigest(); got != s.diffID.String() {
		return hint.Errorf("%s: the layer %s unpacks to %s, and the image's config says %s", s.image, s.layer.Digest, got, s.diffID).
			Hint("the image is faulty in its registry; have it built again").No()
	}
	// containerd syncs its record of the snapshot, and not the files. After a power cut they would be
	// empty, and pass for whole.
	if err := syncDisk(rt.store); err != nil {
		return err
	}
	commit := &snapshots.CommitSnapshotRequest{Snapshotter: rt.snapshotter, Name: s.chainID.String(), Key: key}
	_, err = rt.snapshots.Commit(ctx, commit)
	if status.Code(err) != codes.AlreadyExists {
		return err
	}
	// Another load or a pull was faster. If theirs is gone again by now, this one takes the name.
	if err := l.hold(ctx, "snapshots/"+rt.snapshotter, s.chainID.String()); err != nil {
		return err
	}
	if there, err := rt.hasSnapshot(ctx, s.chainID); there || err != nil {
		return err
	}
	_, err = rt.snapshots.Commit(ctx, commit)
	return err
}

func descriptor(d v1.Descriptor) *types.Descriptor {
	return &types.Descriptor{MediaType: string(d.MediaType), Digest: d.Digest.String(), Size: d.Size}
}
