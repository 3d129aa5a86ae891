package bundle

// This file makes a bundle an oci.Source with ranges.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Resolve implements oci.Source.
func (b *Bundle) Resolve(_ context.Context, name ref.Name) (v1.Hash, error) {
	if entry, found := b.Lock.Find(name.String()); found {
		return entry.Digest, nil
	}

	digest, _ := v1.NewHash(name.Digest) // No entry has the zero digest.
	if _, found := b.Find(digest); found {
		return digest, nil
	}
	return v1.Hash{}, fmt.Errorf("%w in %s", oci.ErrNotFound, b.Name())
}

// Links implements oci.Referrers. The error is oci.ErrNotFound unless upstream was asked about that subject.
func (b *Bundle) Links(_ context.Context, _ ref.Name, subject v1.Hash) ([]oci.Link, error) {
	for _, member := range b.Members {
		if member.SignaturesAreKnown() && slices.Contains(member.Subjects(), subject) {
			return slices.DeleteFunc(member.Links(), func(link oci.Link) bool { return link.Subject != subject }), nil
		}
	}
	return nil, fmt.Errorf("%w in %s", oci.ErrNotFound, b.Name())
}

// Open implements oci.Source. It finds a blob by its digest alone, and verifies it, so that an error names the file
// or the part that is damaged.
func (b *Bundle) Open(_ context.Context, _ ref.Name, blob v1.Descriptor) (io.ReadCloser, error) {
	e, found := b.Find(blob.Digest)
	if found {
		return io.NopCloser(b.Content(e)), nil
	}

	for _, img := range b.Lock.Images {
		for _, index := range img.NestedIndexes {
			if oci.Sum([]byte(index)) == blob.Digest {
				return io.NopCloser(strings.NewReader(index)), nil
			}
		}
	}
	err := fmt.Errorf("%s is %w in %s", blob.Digest, oci.ErrNotFound, b.Name())
	if b.Lock.Since != nil {
		return nil, hint.Wrap(err).Hint("%s is a delta, so also give --source %s", b.Name(), b.Lock.DescribeBase())
	}
	return nil, err
}

// Section implements oci.Ranges, for a bundle that can seek. Its reads fail once the content has been overwritten.
func (b *Bundle) Section(digest v1.Hash) (*io.SectionReader, bool) {
	e, found := b.Find(digest)
	if !found || !b.Seekable() {
		return nil, false
	}
	return io.NewSectionReader(b.archive.unchanged(e), e.offset, e.Size), true
}

// Find returns an entry with the given content.
func (b *Bundle) Find(digest v1.Hash) (Entry, bool) {
	if e := b.byDigest[digest]; e != nil {
		return *e, true
	}
	return Entry{}, false
}

// Holds reports whether Layers gives a layer. Only a delta lacks some.
func (b *Bundle) Holds(layer v1.Hash) bool {
	e, found := b.Find(layer)
	return found && e.data == nil && e.isLayer()
}

// Content reads one of the bundle's entries, and fails rather than give the last bytes of a damaged one. Those of a
// stream's body must be read in their order.
func (b *Bundle) Content(e Entry) io.Reader {
	if e.data != nil {
		return bytes.NewReader(e.data)
	}

	verified := oci.Layer{Descriptor: e.Descriptor, Reader: b.archive.section(e.offset, e.Size)}.Verified()
	return readerFunc(func(p []byte) (int, error) {
		n, err := verified.Read(p)
		return n, b.blame(e, err)
	})
}

// blame turns a mismatch in an entry's content into damage of the bundle, and passes other errors on.
func (b *Bundle) blame(e Entry, err error) error {
	if errors.Is(err, oci.ErrMismatch) {
		return b.archive.damaged(e.offset, e.end(), "%s does not match its digest", e)
	}
	return err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
