package serve

import (
	"context"
	"io"
	"slices"
	"sync/atomic"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// This file keeps what is known of a directory's files, so that no content is hashed twice.

// file is one version of a file in the directory, or of the parts of one.
type file struct {
	bundle.Listed
	// Either bundle or err is set.
	bundle *bundle.Bundle
	err    error
	// hashed has the fault, or nil, of each content that has been hashed in this file.
	hashed map[v1.Hash]error
	// users counts the directory, and each state that reads the file. The last one closes it.
	users atomic.Int64
}

func (f *file) release() {
	if f.users.Add(-1) == 0 && f.bundle != nil {
		_ = f.bundle.Close() // It was only read.
	}
}

// copies has, for each content, a bundle in which it was found to be right.
type copies map[v1.Hash]*bundle.Bundle

// Section implements oci.Ranges.
func (c copies) Section(digest v1.Hash) (*io.SectionReader, bool) {
	if b := c[digest]; b != nil {
		return b.Section(digest)
	}
	return nil, false
}

// findCopies hashes only the content of which no right copy is known.
func findCopies(ctx context.Context, files []*file, tracker progress.Tracker) (copies, error) {
	found := copies{}
	for _, f := range files {
		found.addKnown(f)
	}

	for _, f := range files {
		entries := f.unhashed(found)
		faults := f.bundle.VerifyEach(ctx, entries, tracker)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for i, e := range entries {
			f.hashed[e.Digest] = faults[i]
		}
		found.addKnown(f)
	}
	return found, nil
}

func (c copies) addKnown(f *file) {
	for digest, fault := range f.hashed {
		if fault == nil && c[digest] == nil {
			c[digest] = f.bundle
		}
	}
}

// unhashed returns the entries that Section would read, of the content that has no copy yet.
func (f *file) unhashed(found copies) (entries []bundle.Entry) {
	taken := map[v1.Hash]bool{}
	for _, e := range f.bundle.Body() {
		if _, isHashed := f.hashed[e.Digest]; !isHashed && !taken[e.Digest] && found[e.Digest] == nil {
			read, _ := f.bundle.Find(e.Digest)
			entries, taken[e.Digest] = append(entries, read), true
		}
	}
	return entries
}

// damage is the fault of the first content of which no file has a right copy. So it does not depend on which of them
// was hashed first.
func (f *file) damage(found copies) error {
	for _, e := range f.bundle.Body() {
		if found[e.Digest] == nil {
			return f.hashed[e.Digest]
		}
	}
	return nil
}

// LackOfBase is a warning if a bundle is a delta, some of whose layers are not there. Otherwise it is empty.
func LackOfBase(b *bundle.Bundle, layers oci.Ranges) string {
	isAbsent := func(blob *oci.Content) bool {
		_, isThere := blob.Section(layers)
		return !isThere
	}
	for _, member := range b.Members {
		if slices.ContainsFunc(oci.Blobs(member.Graphs()...), isAbsent) {
			return b.Name() + " is a delta, so only a node that has its base can pull from it; for other nodes, " +
				"also serve " + b.Lock.DescribeBase()
		}
	}
	return ""
}
