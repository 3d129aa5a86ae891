package overlay

import (
	"reflect"
	"testing"

	"github.com/containerd/containerd/api/types"
)

func TestOnlyUsualMountsAreTaken(t *testing.T) {
	overlay := func(more ...string) []*types.Mount {
		options := append([]string{"index=off", "workdir=/3/work", "upperdir=/3/fs", "lowerdir=/2/fs:/1/fs"}, more...)
		return []*types.Mount{{Type: "overlay", Source: "overlay", Options: options}}
	}
	bind := func(options ...string) []*types.Mount {
		return []*types.Mount{{Type: "bind", Source: "/1/fs", Options: options}}
	}

	for name, c := range map[string]struct {
		mounts []*types.Mount
		want   *Snapshot
	}{
		"a bottom layer":   {bind("rw", "rbind"), &Snapshot{Dir: "/1/fs"}},
		"an upper layer":   {overlay(), &Snapshot{Dir: "/3/fs", Lower: []string{"/2/fs", "/1/fs"}}},
		"read-only":        {mounts: bind("ro", "rbind")},
		"a remapped bind":  {mounts: bind("uidmap=0:1000:65536", "rw", "rbind")},
		"remapped":         {mounts: overlay("uidmap=0:1000:65536")},
		"rootless":         {mounts: overlay("userxattr")},
		"two mounts":       {mounts: append(overlay(), overlay()...)},
		"a block device":   {mounts: []*types.Mount{{Type: "ext4", Source: "/dev/mapper/1"}}},
		"no upper":         {mounts: []*types.Mount{{Type: "overlay", Options: []string{"lowerdir=/2/fs:/1/fs"}}}},
		"no mounts at all": {},
	} {
		got, isUsual := FromMounts(c.mounts)
		if isUsual != (c.want != nil) || (isUsual && !reflect.DeepEqual(got, *c.want)) {
			t.Errorf("%s: got %v, %v", name, got, isUsual)
		}
	}
}
