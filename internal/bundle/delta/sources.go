package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
)

// This file has the layers and files that a patch may build on.

// source is one of the base's, or one that comes earlier in the delta.
type source struct {
	entry  bundle.Entry
	isGzip bool
	// plainSize is set once it has been read.
	plainSize int64

	// number is its line in the list of bases, from 1, once a patch uses it.
	number int64
	isNew  bool
}

// name stands for a file's name where the plain bytes are no tar.
func (s *source) name() string {
	if s.entry.IsFile() {
		return "/" + cmp.Or(s.entry.File.Program, s.entry.File.Path)
	}
	return "\x00the end of a tar"
}

// asEarlierVersion names a line of the list of bases, which has no name of its own, for an error.
func (s *source) asEarlierVersion() bundle.Entry {
	return bundle.Entry{Descriptor: s.entry.Descriptor, Name: "an earlier version"}
}

func (s *source) String() string {
	kind := "plain"
	if s.isGzip {
		kind = "gzip"
	}
	return fmt.Sprintf("%s %s %d", s.entry.Digest, kind, s.plainSize)
}

// parseSource takes a line of the list of bases. In version 1, that is only a digest.
func parseSource(line string) (*source, error) {
	fields := append(strings.Fields(line), "", "plain", "0")
	s := &source{isGzip: fields[1] == "gzip"}

	var err, errSize error
	s.entry.Digest, err = v1.NewHash(fields[0])
	if fields[1] != "" {
		s.plainSize, errSize = strconv.ParseInt(fields[2], 10, 64)
	}
	if err != nil || errSize != nil || s.plainSize < 0 {
		return nil, errors.New("its list of bases is unreadable")
	}
	return s, nil
}

// maxUnrelated is how much is read of a base's layers and files that the new bundle has too, and that belong to no
// changed image.
const maxUnrelated = 2 << 30

// sourcesOf returns a base's layers and files: first those that something in the delta may replace, and then the rest.
// The rest of a base that is only a lock is not worth a download.
func (b *Base) sourcesOf(ctx context.Context, layered *bundle.Bundle) (related, others []*source) {
	isChanged := changedRepositories(layered)
	stays, seen := bundle.KeysOf(layered.Members, layered.Lock.Files), map[v1.Hash]bool{}

	var size int64
	add := func(entry bundle.Entry, isRelated bool) {
		switch {
		case seen[entry.Digest]:
		case isRelated:
			related = append(related, &source{entry: entry})
		case b.bundle != nil && size+entry.Size <= maxUnrelated:
			others, size = append(others, &source{entry: entry}), size+entry.Size
		}
		seen[entry.Digest] = true
	}

	for _, isRelated := range []bool{true, false} {
		for _, entry := range b.layersFor(layered.Lock.Arch) {
			if !isRelated || isChanged[ref.Split(entry.Name).Path()] {
				add(entry, isRelated)
			}
		}
		for _, entry := range b.readableFiles(ctx) {
			if !isRelated || (!stays[entry.Key()] && len(layered.HeldFiles()) > 0) {
				add(entry, isRelated)
			}
		}
	}
	return related, others
}

// changedRepositories has the paths, under whichever host, of which the delta holds a layer.
func changedRepositories(layered *bundle.Bundle) map[string]bool {
	isChanged := map[string]bool{}
	for _, member := range layered.Members {
		for _, layer := range oci.Layers(member.Graphs()...) {
			isChanged[member.Ref.Path()] = isChanged[member.Ref.Path()] || layered.Holds(layer.Digest)
		}
	}
	return isChanged
}

func (b *Base) layersFor(arches []string) (layers []bundle.Entry) {
	for _, member := range b.Members {
		for _, variant := range member.Variants {
			for _, layer := range variant.Layers {
				if slices.Contains(arches, variant.Arch) {
					layers = append(layers, bundle.LayerEntry(member, layer))
				}
			}
		}
	}
	return layers
}
