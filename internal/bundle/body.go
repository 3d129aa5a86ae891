package bundle

// This file goes through a bundle's layers and carried files.

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"runtime"
	"slices"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/buffer"
	"github.com/imgprep/imgprep/internal/sys/parallel"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// Body returns the layers, the files and the extra entries that the bundle holds. The result must not be changed.
func (b *Bundle) Body() []Entry { return b.body }

// HeldFiles returns the lock's files, less those that a delta leaves to its base.
func (b *Bundle) HeldFiles() []Entry {
	return slices.DeleteFunc(slices.Clone(b.body), func(e Entry) bool { return !e.IsFile() })
}

// Verify hashes every layer and file.
func (b *Bundle) Verify(ctx context.Context, tracker progress.Tracker) error {
	return b.verifyEntries(ctx, b.body, tracker)
}

func (b *Bundle) verifyEntries(ctx context.Context, entries []Entry, tracker progress.Tracker) error {
	return b.readEach(ctx, entries, runtime.NumCPU(), tracker, func(_ Entry, content oci.Layer) error {
		return drain(content.Verified())
	})
}

// VerifyEach hashes some of the body of a bundle that can seek, and returns the fault of each entry, or nil.
func (b *Bundle) VerifyEach(ctx context.Context, entries []Entry, tracker progress.Tracker) []error {
	reports := Track(tracker, entries)
	return parallel.Each(ctx, len(entries), runtime.NumCPU(), func(i int) error {
		defer reports[i](entries[i].Size)
		return drain(untilDone(ctx, progress.NewReader(b.Content(entries[i]), 0, reports[i])))
	})
}

// Layers calls use with each layer that the bundle holds, atOnce at a time if it can seek. A stream can be gone
// through only once, so its files are verified too. The first error stops the other layers, and is returned.
func (b *Bundle) Layers(ctx context.Context, atOnce int, tracker progress.Tracker, use func(oci.Layer) error) error {
	entries := b.body
	if b.Seekable() {
		entries = slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.isLayer() })
	}

	return b.readEach(ctx, entries, atOnce, tracker, func(e Entry, content oci.Layer) error {
		if !e.isLayer() {
			return drain(content.Verified())
		}
		return use(content)
	})
}

// ReadFiles calls use with each of HeldFiles, in order. A file's content fails rather than give its last bytes if it
// does not have its digest, and is checked even if use does not read it.
func (b *Bundle) ReadFiles(ctx context.Context, tracker progress.Tracker, use func(lock.File, io.Reader) error) error {
	return b.readEach(ctx, b.HeldFiles(), 1, tracker, func(e Entry, content oci.Layer) error {
		verified := content.Verified()
		if err := use(e.File, verified); err != nil {
			return err
		}
		return drain(verified)
	})
}

func drain(content io.Reader) error {
	_, err := buffer.Copy(io.Discard, content)
	return err
}

// CheckFrame checks all but the content of layers and files: their headers, the padding, and the end. It costs
// a few reads a layer, and finds a cut file before any work is done. A stream is checked as it is read.
func (b *Bundle) CheckFrame() error {
	if !b.Seekable() {
		return nil
	}
	if b.archive.size < b.size {
		return b.archive.truncated()
	}

	for _, e := range b.body {
		if err := b.readEntry(e, func(io.Reader) error { return nil }); err != nil {
			return err
		}
	}
	return b.archive.requireEnd(b.size)
}

// readEach gives use the unverified content of each entry. It reads a stream to its end.
func (b *Bundle) readEach(
	ctx context.Context, entries []Entry, atOnce int, tracker progress.Tracker, use func(Entry, oci.Layer) error,
) error {
	if err := b.CheckFrame(); err != nil {
		return err
	}
	if !b.Seekable() {
		atOnce = 1
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	reports := Track(tracker, entries)
	parallel.Each(ctx, len(entries), atOnce, func(i int) error {
		e := entries[i]
		err := b.readEntry(e, func(content io.Reader) error {
			content = untilDone(ctx, progress.NewReader(content, 0, reports[i]))
			return use(e, oci.Layer{Descriptor: e.Descriptor, Reader: content})
		})
		reports[i](e.Size) // use need not read to the end.

		if err != nil {
			stop(err)
		}
		return err
	})

	if err := context.Cause(ctx); err != nil || b.Seekable() {
		return err
	}
	return b.archive.requireEnd(b.size)
}

// readEntry hands an entry's content to use. It requires the header byte for byte, so that tar cannot take the entry
// for anything else, and zeros in the padding.
func (b *Bundle) readEntry(e Entry, use func(content io.Reader) error) error {
	header := make([]byte, len(e.header))
	if _, err := io.ReadFull(b.archive.section(e.start(), int64(len(header))), header); err != nil {
		return err
	}
	if !bytes.Equal(header, e.header) {
		return b.archive.damaged(e.start(), e.offset, "the header of %s does not match the lock", e)
	}

	if err := use(b.archive.section(e.offset, e.Size)); err != nil {
		return b.blame(e, err)
	}
	return b.archive.requireZeros(e.contentEnd(), e.end())
}

// untilDone lets a context interrupt the copy of a large layer.
func untilDone(ctx context.Context, r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		return n, cmp.Or(err, ctx.Err())
	})
}

// Track announces every entry, and returns a report for each. All files are shown under one name.
func Track(tracker progress.Tracker, entries []Entry) []progress.Report {
	reports := make([]progress.Report, len(entries))
	for i, e := range entries {
		if e.IsFile() {
			e.Name = "files"
		}
		reports[i] = tracker.Track(e.Name, e.Size)
	}
	return reports
}
