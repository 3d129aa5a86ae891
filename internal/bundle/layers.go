package bundle

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/parallel"
	"github.com/imgprep/imgprep/internal/progress"
)

// CheckFrame checks all but the layers' content: their headers, the padding, and the end. It costs
// a few reads a layer, and finds a cut file before any work is done. A stream is checked as it is read.
func (b *Bundle) CheckFrame() error {
	if !b.Seekable() {
		return nil
	}
	if b.in.size < b.layout.size {
		return b.in.truncated()
	}
	for _, e := range b.layout.layers {
		if err := b.visit(e, func(oci.Layer) error { return nil }); err != nil {
			return err
		}
	}
	return b.checkEnd()
}

// Layers calls use with each layer that the bundle holds, atOnce at a time if it can seek. A stream
// can be gone through only once.
func (b *Bundle) Layers(ctx context.Context, atOnce int, tracker progress.Tracker, use func(oci.Layer) error) error {
	if err := b.CheckFrame(); err != nil {
		return err
	}
	if !b.Seekable() {
		atOnce = 1
	}
	layers := b.layout.layers
	report := track(tracker, layers)
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	parallel.Each(ctx, len(layers), atOnce, func(i int) error {
		err := b.visit(layers[i], func(l oci.Layer) error {
			l.Reader = &counter{ctx, l.Reader, 0, report[i]}
			return use(l)
		})
		if report[i](layers[i].blob.Size); err != nil {
			stop(err)
		}
		return err
	})
	if err := context.Cause(ctx); err != nil || b.Seekable() {
		return err
	}
	return b.checkEnd()
}

type counter struct {
	ctx    context.Context
	r      io.Reader
	n      int64
	report func(int64)
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	c.report(c.n)
	return n, cmp.Or(err, c.ctx.Err())
}

func (b *Bundle) visit(e entry, use func(oci.Layer) error) error {
	h, err := b.in.header(e.offset - block)
	if err != nil {
		return err
	}
	if h.Name != e.name || h.Size != e.blob.Size {
		return b.in.damaged(e.offset-block, e.offset, "it holds %q of %d bytes in place of %s of %d", h.Name, h.Size, e.name, e.blob.Size)
	}
	if err := use(oci.Layer{Descriptor: e.blob, Reader: b.in.section(e.offset, e.blob.Size)}); errors.Is(err, oci.ErrMismatch) {
		return b.in.damaged(e.offset, e.end(), "the layer %s of %s does not match its digest", e.blob.Digest, e.image.Name)
	} else if err != nil {
		return err
	}
	return b.in.zeros(e.offset+e.blob.Size, e.end())
}

// checkEnd allows the zeros that a tape or `dd` adds, and nothing that another tar reader might act on.
func (b *Bundle) checkEnd() error {
	const maxPadding = 16 << 20
	in, end := b.in, b.layout.size
	if err := in.zeros(end-trailer, end); err != nil {
		return err
	}
	rest := in.stream
	if b.Seekable() {
		rest = io.NewSectionReader(in.random, end, in.size-end)
	}
	extra, err := io.ReadAll(io.LimitReader(rest, maxPadding+1))
	if err != nil {
		return in.damaged(end, end+1, "%w", err)
	}
	if len(extra) > maxPadding || slices.ContainsFunc(extra, func(c byte) bool { return c != 0 }) {
		return in.damaged(end, in.size, "there is data after its end")
	}
	return nil
}

// Verify hashes every layer.
func (b *Bundle) Verify(ctx context.Context, tracker progress.Tracker) error {
	return b.Layers(ctx, runtime.NumCPU(), tracker, func(l oci.Layer) error {
		_, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, l.Verified(), make([]byte, 256<<10))
		return err
	})
}

// Section returns a layer of a bundle that can seek, unverified.
func (b *Bundle) Section(layer v1.Hash) (*io.SectionReader, bool) {
	e, ok := b.layers[layer]
	if !ok || !b.Seekable() {
		return nil, false
	}
	return io.NewSectionReader(b.in.random, e.offset, e.blob.Size), true
}
