package containerd

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"github.com/imgprep/imgprep/internal/node/runtime/overlay"
)

// minStagedSize is the least size of a blob that is worth the cost of a staging area.
const minStagedSize = 1 << 20

// stagingArea is where layers are unpacked while those below them still are, since containerd prepares a snapshot only
// on a committed one. It is itself an active snapshot, under the lease. So it is on the store's file system, and
// containerd collects it after a kill.
type stagingArea struct {
	once sync.Once
	key  string
	// dir is empty if there is no such snapshot that imgprep may write to.
	dir string
}

// stage unpacks a layer ahead of those below it, and returns its directory. That is "" if the layer has to wait.
func (u *unpacker) stage(ctx context.Context, step *unpackStep) string {
	if !u.isDirect(step) || step.layer.Size < minStagedSize || isClosed(step.below) {
		return ""
	}

	defer u.applying.take()()
	if isClosed(step.below) {
		return ""
	}

	u.staging.once.Do(func() { u.openStagingArea(ctx) })
	if u.staging.dir == "" {
		return ""
	}

	dir := filepath.Join(u.staging.dir, step.chainID.Hex)
	if os.Mkdir(dir, 0o700) != nil {
		return ""
	}
	if u.direct.withLayer(step, func(layer overlay.Layer) error { return layer.Stage(ctx, dir) }) != nil {
		_ = os.RemoveAll(dir) // It goes with the staging area at the latest.
		return ""
	}
	return dir
}

func (u *unpacker) openStagingArea(ctx context.Context) {
	key := "stage-" + u.lease.id
	mounts, err := u.prepare(ctx, key, "")
	if err != nil {
		return // The next snapshot that is prepared reports the cause.
	}

	u.staging.key = key
	if s, err := u.direct.snapshotAt(mounts); err == nil {
		u.staging.dir = s.Dir
	}
}

// closeStagingArea may be called once no step is running.
func (u *unpacker) closeStagingArea(ctx context.Context) {
	if u.staging.key != "" {
		_ = u.rt.removeSnapshot(ctx, u.staging.key) // Once the lease is gone, the garbage collector does this too.
	}
}

// isClosed is true for nil, which stands for nothing to wait for.
func isClosed(done chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return done == nil
	}
}
