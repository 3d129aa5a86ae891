package containerd

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/containerd/containerd/api/types"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/node/runtime/overlay"
	"github.com/imgprep/imgprep/internal/sys/process"
)

const databaseFile = "io.containerd.metadata.v1.bolt/meta.db"

var errNotDirect = errors.New("the snapshot is not one that imgprep writes to")

// directStore is containerd's directories, where imgprep is sure that it may unpack layers into them itself.
type directStore struct {
	daemon process.Process
	// root is containerd's, and snapshots has a directory for each snapshot.
	root, snapshots string
}

// openDirectStore returns nil if containerd is to unpack every layer.
func (rt *Runtime) openDirectStore(ctx context.Context) *directStore {
	if rt.snapshotter != overlaySnapshotter {
		return nil
	}

	// A process that only forwards the socket does not have the database open. The daemon behind it may be on
	// another machine, and name directories that exist here too.
	root := filepath.Dir(rt.storeDir)
	daemon, isFound := process.Behind(ctx, rt.Socket)
	if !isFound || !daemon.IsRootLikeSelf() || !daemon.HasOpen(filepath.Join(root, databaseFile)) {
		return nil
	}
	return &directStore{daemon: daemon, root: root, snapshots: filepath.Join(rt.storeDir, "snapshots")}
}

// snapshotAt returns the directories of a snapshot that was just prepared, if they are the daemon's own.
func (d *directStore) snapshotAt(mounts []*types.Mount) (overlay.Snapshot, error) {
	s, isUsual := overlay.FromMounts(mounts)
	if !isUsual {
		return overlay.Snapshot{}, errNotDirect
	}

	for _, dir := range append([]string{s.Dir}, s.Lower...) {
		if filepath.Dir(filepath.Dir(dir)) != d.snapshots || !d.daemon.Sees(dir) {
			return overlay.Snapshot{}, errNotDirect
		}
	}
	if entries, err := os.ReadDir(s.Dir); err != nil || len(entries) > 0 {
		return overlay.Snapshot{}, errNotDirect
	}
	return s, nil
}

// fill gives a snapshot that was just prepared its layer's files: those in staged, if that is not empty.
func (d *directStore) fill(ctx context.Context, step *unpackStep, mounts []*types.Mount, staged string) error {
	s, err := d.snapshotAt(mounts)
	if err != nil {
		return err
	}
	if staged != "" {
		return s.Adopt(staged)
	}
	return d.withLayer(step, func(layer overlay.Layer) error { return layer.Apply(ctx, s) })
}

// withLayer opens a step's blob in the content store, which costs far less than reading it through the socket.
func (d *directStore) withLayer(step *unpackStep, use func(overlay.Layer) error) error {
	blob, err := os.Open(filepath.Join(d.root, blobsDir, step.layer.Digest.Hex))
	if err != nil {
		return err
	}
	defer blob.Close()

	return use(overlay.Layer{Blob: oci.Layer{Descriptor: step.layer, Reader: blob}, DiffID: step.diffID})
}
