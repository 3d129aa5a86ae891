package containerd

// This file judges the files of a snapshot. Once they are known to be whole, the snapshot gets their stamp as a label.
// They are read again only when the stamp differs.

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"time"

	content "github.com/containerd/containerd/api/services/content/v1"
	snapshots "github.com/containerd/containerd/api/services/snapshots/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/node/runtime/unpacked"
)

// examineFiles judges the top snapshot of a stack.
func (inv *inventory) examineFiles(ctx context.Context, recorded snapshot, s stack) (snapshot, error) {
	if !inv.rt.seesStore() {
		return snapshot{condition: sound, unseen: inv.rt.storeDir + " is not visible to imgprep"}, nil
	}

	dir := recorded.dir
	if dir == "" {
		var err error
		if dir, err = inv.locate(ctx, s.chainIDs); err != nil {
			return snapshotFromError(err)
		}
	}

	files, err := unpacked.Count(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return snapshot{condition: damaged, dir: dir}, nil
	case err != nil:
		return snapshot{condition: sound, unseen: err.Error()}, nil //nolint:nilerr // It becomes a doubt.
	case files.Stamp == recorded.stamp:
		return snapshot{condition: sound, dir: dir}, nil
	}

	request := &snapshots.UsageRequest{Snapshotter: inv.rt.snapshotter, Key: s.top().String()}
	usage, err := inv.rt.snapshots.Usage(ctx, request)
	if err != nil {
		return snapshotFromError(err)
	}

	isFewer := files.Names < recorded.names || files.Bytes < recorded.bytes
	if isFewer || files.IsLessThan(usage.GetInodes(), usage.GetSize()) {
		return snapshot{condition: damaged, dir: dir}, nil
	}

	recorded.dir = dir
	return inv.rt.compareFiles(ctx, recorded, files, s)
}

// compareFiles reads all the files. That is needed once for a snapshot that imgprep has not stamped, even if they
// have not changed: containerd does not sync what it unpacks, so a power cut may have emptied them.
func (rt *Runtime) compareFiles(
	ctx context.Context, recorded snapshot, files unpacked.Tally, s stack,
) (snapshot, error) {
	found := snapshot{condition: sound, dir: recorded.dir}

	listing, err := rt.listLayers(ctx, s)
	if isRPCError(err) && !isNotFound(err) {
		return snapshot{}, err
	}
	if err != nil {
		found.isUnread = true
		found.hasChanged = recorded.stamp != "" || files.Changed.After(recorded.committed)
		return found, nil
	}

	found.difference, err = listing.Damage(found.dir, time.Time{})
	switch {
	case err != nil:
		found.unseen = err.Error()
	case found.difference != "":
		found.condition = damaged
	default:
		_ = rt.stamp(ctx, s.top(), found.dir, files) // Without the stamp, the next look reads them again.
	}
	return found, nil
}

// listLayers returns what the top snapshot of a stack should hold, by the blobs.
func (rt *Runtime) listLayers(ctx context.Context, s stack) (*unpacked.Listing, error) {
	layers := s.layers
	if rt.snapshotter != nativeSnapshotter { // Only a native snapshot has a copy of all that is below it.
		layers = layers[len(layers)-1:]
	}

	listing := unpacked.NewListing()
	listing.IsOverlay = rt.snapshotter == "overlayfs" && len(s.layers) > 1
	for _, layer := range layers {
		blob, writer := io.Pipe()
		go func() {
			writer.CloseWithError(rt.readBlob(ctx, &content.ReadContentRequest{Digest: layer.Digest.String()}, writer))
		}()

		err := listing.AddLayer(oci.Layer{Descriptor: layer, Reader: blob}.Verified())
		_ = blob.Close()
		if err != nil {
			return nil, err
		}
	}
	return listing, nil
}

// stamp labels a snapshot whose files are whole.
func (rt *Runtime) stamp(ctx context.Context, chainID v1.Hash, dir string, files unpacked.Tally) error {
	labels := rt.labelsOf(dir, files)
	_, err := rt.snapshots.Update(ctx, &snapshots.UpdateSnapshotRequest{
		Snapshotter: rt.snapshotter,
		Info:        &snapshots.Info{Name: chainID.String(), Labels: labels},
		UpdateMask:  updateMask(labels),
	})
	return err
}

func (rt *Runtime) labelsOf(dir string, files unpacked.Tally) map[string]string {
	labels := map[string]string{
		namesLabel: strconv.FormatInt(files.Names, 10),
		bytesLabel: strconv.FormatInt(files.Bytes, 10),
		stampLabel: files.Stamp,
	}
	if inStore, err := filepath.Rel(rt.storeDir, dir); err == nil && filepath.IsLocal(inStore) {
		labels[dirLabel] = inStore
	}
	return labels
}
