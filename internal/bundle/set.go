package bundle

import (
	"context"
	"io"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/progress"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file takes several bundles together.

// Set is bundles that agree with each other. A delta finds in it the layers of its bases.
type Set struct {
	// Bundles has each delta after its bases.
	Bundles []*Bundle
	// Lock asks for all that theirs do.
	Lock *lock.Lock

	// moved has the names that a delta has taken from each bundle.
	moved map[*Bundle][]string
}

// NewSet fails with a *lock.ConflictError if two bundles give one name different content.
func NewSet(bundles ...*Bundle) (*Set, error) {
	var given []lock.Given
	for _, b := range bundles {
		given = append(given, lock.Given{File: b.Name(), Lock: b.Lock})
	}
	merged, err := lock.Merge(given)
	if err != nil {
		return nil, err
	}

	s := &Set{Lock: merged, moved: map[*Bundle][]string{}}
	for i, names := range lock.Moved(given) {
		s.moved[bundles[i]] = names
	}
	for _, i := range lock.Order(given) {
		s.Bundles = append(s.Bundles, bundles[i])
	}
	return s, nil
}

// OpenSet opens each bundle once, even if a pattern of the shell's has named each of its parts.
func OpenSet(ctx context.Context, from *input.Reader, paths []string) (s *Set, err error) {
	opened := &Set{}
	defer func() {
		if err != nil {
			opened.Close()
		}
	}()

	for _, path := range Distinct(paths) {
		b, err := Open(ctx, from, path)
		if err != nil {
			return nil, err
		}
		opened.Bundles = append(opened.Bundles, b)
	}
	return NewSet(opened.Bundles...)
}

// Distinct leaves out each path that repeats an earlier one, and each later part of a bundle whose first is there.
func Distinct(paths []string) (distinct []string) {
	for _, path := range paths {
		whole, isPart := cutPartSuffix(path)
		first := partName(whole, 0)
		if isLater := isPart && path != first && slices.Contains(paths, first) && !startsAsBundle(path); !isLater {
			distinct = set.Add(distinct, path)
		}
	}
	return distinct
}

// Close releases the files of all.
func (s *Set) Close() {
	for _, b := range s.Bundles {
		_ = b.Close() // It was only read.
	}
}

// Name is what messages call them.
func (s *Set) Name() string {
	var names []string
	for _, b := range s.Bundles {
		names = append(names, b.Name())
	}
	return strings.Join(names, " and ")
}

// Members returns those of all bundles, but for one whose tag a delta has moved. A name comes again only with another
// architecture or index.
func (s *Set) Members() (members []lock.Member) {
	seen := map[[3]string]int{}
	for _, b := range s.Bundles {
		for _, member := range b.Members {
			if s.IsMoved(b, member.Name) {
				continue
			}
			key := [3]string{member.Name, member.Digest.String(), member.PackedDigest()}
			if i, isSeen := seen[key]; isSeen {
				members[i] = member // The later bundle may have more signatures.
			} else {
				seen[key], members = len(members), append(members, member)
			}
		}
	}
	return members
}

// IsMoved reports whether a delta has given other content to a name of one of the bundles.
func (s *Set) IsMoved(b *Bundle, name string) bool { return slices.Contains(s.moved[b], name) }

// Verify hashes each layer and file once, in the first bundle that has it, which is where Section reads it.
func (s *Set) Verify(ctx context.Context, tracker progress.Tracker) error {
	for i, b := range s.Bundles {
		entries := slices.DeleteFunc(slices.Clone(b.body), func(e Entry) bool {
			has := func(earlier *Bundle) bool { return earlier.byDigest[e.Digest] != nil }
			return slices.ContainsFunc(s.Bundles[:i], has)
		})
		if err := b.verifyEntries(ctx, entries, tracker); err != nil {
			return err
		}
	}
	return nil
}

// Section implements oci.Ranges.
func (s *Set) Section(digest v1.Hash) (*io.SectionReader, bool) {
	for _, b := range s.Bundles {
		if section, isHeld := b.Section(digest); isHeld {
			return section, true
		}
	}
	return nil, false
}

// Holds reports whether Layers gives a layer.
func (s *Set) Holds(layer v1.Hash) bool {
	return slices.ContainsFunc(s.Bundles, func(b *Bundle) bool { return b.Holds(layer) })
}

// Seekable is false if any of them is a stream.
func (s *Set) Seekable() bool {
	return !slices.ContainsFunc(s.Bundles, func(b *Bundle) bool { return !b.Seekable() })
}

// Layers is that of each bundle in turn, and gives each layer once.
func (s *Set) Layers(ctx context.Context, atOnce int, tracker progress.Tracker, use func(oci.Layer) error) error {
	for i, b := range s.Bundles {
		earlier := &Set{Bundles: s.Bundles[:i]}
		err := b.Layers(ctx, atOnce, tracker, func(layer oci.Layer) error {
			if earlier.Holds(layer.Digest) {
				return nil
			}
			return use(layer)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
