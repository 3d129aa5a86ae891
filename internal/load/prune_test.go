package load_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
)

// owning is a runtime that says which names are imgprep's, and records which it is told to remove.
type owning struct {
	*runtimetest.Memory
	owned   []runtime.OwnedName
	removed []string
	failure error
}

func (o *owning) Owned(context.Context) ([]runtime.OwnedName, error) { return o.owned, o.failure }

func (o *owning) Remove(_ context.Context, names []runtime.OwnedName) error {
	for _, name := range names {
		o.removed = append(o.removed, name.Name)
	}
	return nil
}

// newOwning holds one image, with names that imgprep made, names that it pinned, and foreign ones.
func newOwning(id string, made, pinOnly, foreign []string) *owning {
	rt := &owning{Memory: runtimetest.NewMemory(containerd(ownPause))}
	img := node.StoredImage{ID: id}
	for _, name := range slices.Concat(made, pinOnly, foreign) {
		img.AddName(name)
		if !slices.Contains(foreign, name) {
			rt.owned = append(rt.owned, runtime.OwnedName{Name: name, ID: id, PinOnly: slices.Contains(pinOnly, name)})
		}
	}

	rt.AddImage(img)
	return rt
}

// locksOf returns one lock for each name.
func locksOf(names []string) []*lock.Lock {
	var locks []*lock.Lock
	for _, name := range names {
		locks = append(locks, &lock.Lock{Arch: []string{"amd64"}, Images: []lock.Entry{{Name: name}}})
	}
	return locks
}

func TestPrune(t *testing.T) {
	const tag, otherTag = "a.io/app:1", "b.io/app:1"
	id := strings.Repeat("1", 64)
	idName := "sha256:" + id
	digest := "@sha256:" + strings.Repeat("2", 64)
	byDigest, otherByDigest := "a.io/app"+digest, "b.io/app"+digest

	cases := []struct {
		name                   string
		made, pinOnly, foreign []string
		keep                   []string
		removed, unpinned      []string
		removesID              bool
	}{
		{
			name: "an image that no lock holds", made: []string{byDigest, idName, tag},
			removed: []string{tag, byDigest}, removesID: true,
		},
		{name: "a kept tag keeps its digest and ID", made: []string{tag, byDigest, idName}, keep: []string{tag}},
		{name: "any of the locks keeps a name", made: []string{tag, otherTag}, keep: []string{tag, otherTag}},
		{name: "a lock's name with a tag and a digest", made: []string{byDigest, idName}, keep: []string{tag + digest}},
		{name: "the node's sandbox image", made: []string{ownPause, idName}},
		{
			name: "the same image in another repository",
			made: []string{tag, byDigest, otherTag, otherByDigest, idName}, keep: []string{tag},
			removed: []string{otherTag, otherByDigest},
		},
		{
			name: "a foreign name keeps the ID alone",
			made: []string{tag, byDigest, idName}, foreign: []string{"a.io/app:mine"},
			removed: []string{tag, byDigest},
		},
		{
			name: "a name that was only pinned", made: []string{idName}, pinOnly: []string{tag},
			unpinned: []string{tag},
		},
		{name: "a kept name keeps its pin", pinOnly: []string{tag}, keep: []string{tag}},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			rt := newOwning(id, c.made, c.pinOnly, c.foreign)

			pruned, err := load.Prune(t.Context(), rt, locksOf(c.keep), load.PruneOptions{All: true})
			must(t, err)

			if !slices.Equal(pruned.Removed, c.removed) || !slices.Equal(pruned.Unpinned, c.unpinned) {
				t.Errorf("got %+v, want %q removed and %q unpinned", pruned, c.removed, c.unpinned)
			}

			want := slices.Concat(c.removed, c.unpinned)
			if c.removesID {
				want = append(want, idName)
			}
			if !slices.Equal(rt.removed, want) {
				t.Errorf("the runtime was told to remove %q, want %q", rt.removed, want)
			}
		})
	}
}

func TestPruneDryRun(t *testing.T) {
	rt := newOwning("0123456789", []string{proxy}, nil, nil)

	pruned, err := load.Prune(t.Context(), rt, nil, load.PruneOptions{DryRun: true, All: true})
	must(t, err)

	// An empty list is not nil, so that JSON has [] for it.
	want := &load.Pruned{Node: rt.Info(), DryRun: true, Removed: []string{proxy}, Unpinned: []string{}}
	if !reflect.DeepEqual(pruned, want) || rt.removed != nil {
		t.Errorf("got %+v and removed %q, want %+v and nothing removed", pruned, rt.removed, want)
	}
}

func TestPruneRemovesNothingIfOwnershipIsUnknown(t *testing.T) {
	rt := newOwning("0123456789", []string{proxy}, nil, nil)
	rt.failure = errors.New("the daemon is gone")

	_, err := load.Prune(t.Context(), rt, nil, load.PruneOptions{})
	if !errors.Is(err, rt.failure) || rt.removed != nil {
		t.Errorf("got %v, and removed %q", err, rt.removed)
	}
}
