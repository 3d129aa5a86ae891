package load

import (
	"github.com/dustin/go-humanize"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/runtime"
)

// evictionPercent is the kubelet's default for the least free space on the disk that holds images.
const evictionPercent = 15

// disk is a file system's space, in bytes.
type disk struct {
	free, total int64
}

// checkSpace refuses work that cannot fit on the store's disk, and warns of work that nearly fills it.
func (l *loader) checkSpace(work *runtime.Work, store disk) error {
	if work.Bytes == 0 {
		return nil
	}

	if store.free < work.Bytes {
		free := humanize.IBytes(uint64(store.free))
		needed := humanize.IBytes(uint64(work.Bytes))
		return hint.Errorf("%s has %s free, and the images need at least %s", work.Store, free, needed).
			Hint("free some space; `imgprep prune` removes the images of earlier bundles")
	}

	if store.isLowAfter(work.Bytes) {
		l.warn("%s is left with less than %d%% free, at which the kubelet by default deletes images and evicts pods",
			work.Store, evictionPercent)
	}
	return nil
}

func (d disk) isLowAfter(written int64) bool {
	return float64(d.free-written) < float64(d.total)*evictionPercent/100
}
