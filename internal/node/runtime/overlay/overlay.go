// Package overlay unpacks a layer into a directory of containerd's overlayfs snapshotter, with the library and the
// options that containerd uses. It is faster than containerd only in how it inflates and hashes (layer.go).
//
// Nothing here syncs, and a failure leaves what was written so far.
package overlay

import (
	"slices"
	"strings"

	"github.com/containerd/containerd/api/types"
)

// Snapshot is an active snapshot's directories.
type Snapshot struct {
	// Dir takes the layer's files.
	Dir string
	// Lower has the directories of the layers below, the nearest first. A bottom layer has none.
	Lower []string
}

// FromMounts reads the mounts of an active snapshot. It refuses any but the usual ones, since an option such as
// userxattr or uidmap may change how the files are to be written.
func FromMounts(mounts []*types.Mount) (s Snapshot, isUsual bool) {
	if len(mounts) != 1 || mounts[0].GetTarget() != "" {
		return Snapshot{}, false
	}

	options := mounts[0].GetOptions()
	switch mounts[0].GetType() {
	case "bind":
		isUsual = slices.Equal(slices.Sorted(slices.Values(options)), []string{"rbind", "rw"})
		return Snapshot{Dir: mounts[0].GetSource()}, isUsual
	case "overlay":
		return fromOptions(options)
	default:
		return Snapshot{}, false
	}
}

func fromOptions(options []string) (s Snapshot, isUsual bool) {
	for _, option := range options {
		switch name, value, _ := strings.Cut(option, "="); {
		case name == "upperdir":
			s.Dir = value
		case name == "lowerdir":
			s.Lower = strings.Split(value, ":")
		case name != "workdir" && option != "index=off":
			return Snapshot{}, false
		}
	}
	return s, s.Dir != "" && len(s.Lower) > 0
}
