package lock_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
)

const sharedName = "example.com/app:1"

// holding has sharedName with some content for one architecture, and an image of its own.
func holding(file, arch, content string, bases ...lock.Given) lock.Given {
	entry := func(name, content string) lock.Entry {
		platform := lock.Platform{
			Arch: arch, Manifest: oci.Sum([]byte("m" + arch + content)), Config: oci.Sum([]byte("c" + arch + content)),
		}
		return lock.Entry{Name: name, Digest: oci.Sum([]byte(content)), Platforms: []lock.Platform{platform}}
	}
	l := &lock.Lock{
		Kubernetes: []string{"v1.34.3"}, Kubeadm: []string{"v1.34.3"}, Arch: []string{arch},
		Images: []lock.Entry{entry(sharedName, content), entry("example.com/"+file+":1", file)},
	}
	for _, base := range bases {
		l.Since, l.Base = base.AsBase(), append(l.Base, base.Identity())
	}
	return lock.Given{File: file, Lock: l}
}

func everyOrder(given []lock.Given) (orders [][]lock.Given) {
	if len(given) == 1 {
		return [][]lock.Given{given}
	}
	for i := range given {
		for _, rest := range everyOrder(slices.Concat(given[:i], given[i+1:])) {
			orders = append(orders, append(slices.Clone(rest), given[i]))
		}
	}
	return orders
}

func TestMergeInEveryOrder(t *testing.T) {
	base, arm := holding("base", "amd64", "x"), holding("arm", "arm64", "x")
	delta, side := holding("delta", "amd64", "y", base), holding("side", "amd64", "x")
	whole := lock.Given{File: "whole", Lock: delta.AsWhole()}
	renamed := holding("renamed", "amd64", "y", base)
	renamed.Request.Name = "other"
	oldA, oldB := holding("a", "amd64", "x"), holding("b", "amd64", "y")
	oldA.Since, oldB.Since = oldB.AsBase(), oldA.AsBase()

	tests := map[string]struct {
		given []lock.Given
		// want has the content for each architecture, or else conflict has the two files.
		want     map[string]string
		conflict string
	}{
		"two architectures":   {[]lock.Given{base, arm}, map[string]string{"amd64": "x", "arm64": "x"}, ""},
		"a delta moves a tag": {[]lock.Given{base, delta, arm}, map[string]string{"amd64": "y", "arm64": "x"}, ""},
		"and moves it back": {
			[]lock.Given{base, delta, holding("next", "amd64", "x", delta)}, map[string]string{"amd64": "x"}, "",
		},
		"a delta and its whole":   {[]lock.Given{base, delta, whole}, map[string]string{"amd64": "y"}, ""},
		"two whole bundles":       {[]lock.Given{base, whole, arm}, nil, "base whole"},
		"a tag of a third":        {[]lock.Given{base, delta, side}, nil, "delta side"},
		"two deltas of one base":  {[]lock.Given{base, delta, holding("fork", "amd64", "z", base)}, nil, "delta fork"},
		"a delta of another name": {[]lock.Given{base, renamed}, nil, "base renamed"},
		"old deltas, either last": {[]lock.Given{oldA, oldB}, nil, "a b"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			for _, given := range everyOrder(test.given) {
				merged, err := lock.Merge(given)
				if got := filesInConflict(err); got != test.conflict {
					t.Fatalf("got the conflict %q, want %q", got, test.conflict)
				}
				entry, _ := merged.Find(sharedName)
				for arch, content := range test.want {
					if got, _ := entry.For(arch); got != holding("", arch, content).Images[0].Platforms[0] {
						t.Errorf("%s lacks the content %s: %+v", arch, content, entry)
					}
				}
			}
		})
	}
}

func filesInConflict(err error) string {
	if conflict, isOne := errors.AsType[*lock.ConflictError](err); isOne {
		return strings.Join(slices.Sorted(slices.Values([]string{conflict.First, conflict.Second})), " ")
	}
	return ""
}

func TestOrderPutsBasesFirst(t *testing.T) {
	first := holding("first", "amd64", "x")
	second := holding("second", "amd64", "x", first)
	for _, given := range everyOrder([]lock.Given{first, second, holding("third", "amd64", "x", second)}) {
		var files []string
		for _, i := range lock.Order(given) {
			files = append(files, given[i].File)
		}
		if got := strings.Join(files, " "); got != "first second third" {
			t.Errorf("the order is %s", got)
		}
	}
}

// Deltas and nodes' records hold IDs, so this one must never change.
func TestAnIDFollowsFromTheContentAlone(t *testing.T) {
	const want = "cluster 0890d03280fb"
	delta := holding("a", "amd64", "x", holding("base", "amd64", "y"))
	slices.Reverse(delta.Images)

	for _, given := range []lock.Given{holding("a", "amd64", "x"), delta} {
		if got := given.Identity().String(); got != want {
			t.Errorf("the identity is %s", got)
		}
	}
	if holding("a", "amd64", "y").Identity().String() == want {
		t.Error("other content has the same ID")
	}
}
