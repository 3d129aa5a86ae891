package bundle

// This file knows a binary delta by its first entry. Package delta reads the rest.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// binaryMark stands in the place of the lock. Each earlier release refuses it by its number.
type binaryMark struct {
	text      string
	version   int
	isCompact bool
}

const deltaComment = "# A binary delta. `imgprep rebuild` makes a bundle of it.\n"

var binaryMarks = []binaryMark{
	{text: deltaComment + "formatVersion: 3\nbinaryDelta: 2\nsize: %d\n", version: 2},
	{text: deltaComment + "formatVersion: 3\nbinaryDelta: 2\ncompact: true\nsize: %d\n", version: 2, isCompact: true},
	{text: deltaComment + "formatVersion: 2\nbinaryDelta: 1\nsize: %d\n", version: 1},
}

// BinaryDeltaStartSize is the length of BinaryDeltaStart.
const BinaryDeltaStartSize = 2 * blockSize

// BinaryDeltaStart returns the first entry of a binary delta. Its size tells which files are its parts.
func BinaryDeltaStart(size int64, isCompact bool) []byte {
	mark := binaryMarks[slices.IndexFunc(binaryMarks, func(m binaryMark) bool { return m.isCompact == isCompact })]
	e := headEntry(lockName, fmt.Appendf(nil, mark.text, size))
	_ = e.placeAt(0, lock.FormatVersion) // Its name and size fit any header.
	return e.framed()
}

// binaryDeltaError is what a reader of bundles gets for a binary delta.
type binaryDeltaError struct {
	binaryMark
	name string
	size int64
}

func (e *binaryDeltaError) Error() string {
	if e.isCompact {
		return e.name + " is a compact bundle, which must be rebuilt first"
	}
	return e.name + " is a binary delta, which must be rebuilt first"
}

// refuseBinaryDelta returns nil for any other text than a mark.
func refuseBinaryDelta(name string, lockFile []byte) error {
	found := &binaryDeltaError{name: name}
	isMark := func(mark binaryMark) bool {
		found.binaryMark = mark
		_, _ = fmt.Sscanf(string(lockFile[:min(len(lockFile), blockSize)]), mark.text, &found.size)
		return string(lockFile) == fmt.Sprintf(mark.text, found.size)
	}
	if !slices.ContainsFunc(binaryMarks, isMark) {
		return nil
	}

	arguments := hint.Path(name)
	if name == input.Name(input.StdinPath) {
		arguments = input.StdinPath
	}
	if !found.isCompact {
		arguments += " --base OLD"
	}
	return hint.Wrap(found).Hint(
		"make the bundle with `imgprep rebuild %s -o NEW`; -o - can be piped to `imgprep load -`", arguments)
}

// BinaryDelta reads all that follows the first entry of one.
type BinaryDelta struct {
	io.Reader
	Version int
	archive *archive
	size    int64
}

// OpenEither returns a bundle, or else a binary delta.
func OpenEither(ctx context.Context, from *input.Reader, path string) (*Bundle, *BinaryDelta, error) {
	a, err := openArchive(ctx, from, path)
	if err != nil {
		return nil, nil, err
	}

	b, err := readHead(ctx, a)
	found, isBinary := errors.AsType[*binaryDeltaError](err)
	switch {
	case err == nil:
		return b, nil, nil
	case isBinary && (found.size < BinaryDeltaStartSize || (a.seekable() && a.size < found.size)):
		err = a.truncated()
	case isBinary:
		rest := a.section(BinaryDeltaStartSize, found.size-BinaryDeltaStartSize)
		return nil, &BinaryDelta{Reader: rest, Version: found.version, archive: a, size: found.size}, nil
	}

	_ = a.close()
	return nil, nil, err
}

// Name is what messages call it.
func (d *BinaryDelta) Name() string { return d.archive.name }

// Size is the length of its whole tar.
func (d *BinaryDelta) Size() int64 { return d.size }

// RequireEnd checks what follows the delta, once all of it has been read.
func (d *BinaryDelta) RequireEnd() error { return d.archive.requireNothingAfter(d.size) }

// ReadHead reads the head that the delta holds. The signatures beside the delta are that head's.
func (d *BinaryDelta) ReadHead(ctx context.Context, head io.Reader) (*Bundle, error) {
	return readHead(ctx, &archive{name: d.Name(), stream: head, beside: d.archive.beside})
}

// Damaged names the delta, or the part at fault.
func (d *BinaryDelta) Damaged(cause error) error { return d.archive.damaged(0, d.size, "%w", cause) }

// Close releases its files.
func (d *BinaryDelta) Close() error { return d.archive.close() }

// sizeByHead is that of a bundle or of a binary delta, or 0 if its head cannot be read.
func sizeByHead(ctx context.Context, a *archive) int64 {
	b, err := readHead(ctx, a)
	if found, isBinary := errors.AsType[*binaryDeltaError](err); isBinary {
		return found.size
	}
	if err != nil {
		return 0
	}
	return b.Size()
}
