package bundle

// This file leads from a delta to the bundle that pack would have written without --since.

import (
	"bytes"
	"context"
	"errors"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/lock"
)

// BinaryDeltaMark stands in the place of the lock in a binary delta. The first release refuses it by its number.
const BinaryDeltaMark = "# A binary delta. `imgprep rebuild` makes a bundle of it.\nformatVersion: 2\nbinaryDelta: 1\n"

var errBinaryDelta = errors.New("a binary delta, which only rebuild can read")

// OpenEither returns a bundle, or for a binary delta all that follows the entry of its mark.
func OpenEither(ctx context.Context, from *input.Reader, path string) (*Bundle, io.ReadCloser, error) {
	a, err := openArchive(ctx, from, path)
	if err != nil {
		return nil, nil, err
	}

	b, err := readHead(ctx, a)
	switch {
	case err == nil:
		return b, nil, nil
	case !errors.Is(err, errBinaryDelta):
		_ = a.close()
		return nil, nil, err
	case a.seekable():
		const markEnd = 2 * blockSize
		return nil, restOfArchive{io.NewSectionReader(a.random, markEnd, a.size-markEnd), a}, nil
	default:
		return nil, restOfArchive{a.stream, a}, nil
	}
}

type restOfArchive struct {
	io.Reader
	archive *archive
}

func (r restOfArchive) Close() error { return r.archive.close() }

// ReadHead reads a bundle from a stream. If that is just the result of Head, there are no items to read.
func ReadHead(ctx context.Context, name string, r io.Reader) (*Bundle, error) {
	return readHead(ctx, &archive{name: name, stream: r})
}

// Whole returns the head of the bundle that a delta is made from. It is signed if the delta's lock has its signature.
func (b *Bundle) Whole() (*Bundle, error) {
	whole := *b.Lock
	whole.Since, whole.WholeSignature = nil, ""

	// The text is cut, since another release may write the same lock in another way.
	text := b.layout.head[0].data
	cut := bytes.LastIndex(text, []byte("\nsince:"))
	if cut < 0 {
		return nil, b.archive.damaged(0, 1, "its lock does not end as a delta's does")
	}

	c := contents{lockFile: text[:cut+1], images: b.Images, holds: func(v1.Hash) bool { return true }, files: whole.Files}
	if signature := b.Lock.WholeSignature; signature != "" {
		c.sign = func([]byte) ([]byte, error) { return []byte(signature), nil }
	}

	format, err := formatOf(&whole)
	if err != nil {
		return nil, err
	}
	layout, err := format.arrange(c)
	if err != nil {
		return nil, b.archive.damaged(0, 1, "%w", err)
	}
	return newBundle(&archive{name: b.Name()}, &whole, b.Images, layout), nil
}

// LeaveToBase makes the bundle a delta, without the layers and files of a base. It returns the size of the whole.
func (p *Packing) LeaveToBase(base *lock.Lock, images []Member) (wholeSize int64, err error) {
	whole, err := p.arrange()
	if err != nil {
		return 0, err
	}

	p.Lock.Since = base.AsBase()
	p.Lock.WholeSignature = string(whole.signature)
	p.Omit = LayersOf(images)
	p.BaseFiles = base.Files
	return whole.size, nil
}
