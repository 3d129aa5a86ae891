package delta

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/internal/bundle/delta/filediff"
	"github.com/imgprep/imgprep/internal/sys/buffer"
)

// This file applies a patch of version 2. It is untrusted, and the caller hashes and limits what it gives.

const (
	// buildsOnItself is the flag of a patch whose segments use the plain bytes before them.
	buildsOnItself = 1
	maxFilePatch   = filediff.MaxSize + 1<<20
)

// applier makes the plain bytes of one blob.
type applier struct {
	segments *bufio.Reader
	// plainOf returns a source by its number, from 1. The result is valid until the next call.
	plainOf func(number int64) (*io.SectionReader, error)
	// own is nil unless the patch builds on itself.
	own *spool
}

func applyPatch(ctx context.Context, w io.Writer, a applier, tempDir string) error {
	flags, errFlags := readNumber(a.segments, buildsOnItself)
	wrappingSize, errSize := readNumber(a.segments, math.MaxInt64)
	if err := cmp.Or(errFlags, errSize); err != nil {
		return err
	}
	if flags == buildsOnItself {
		a.own = &spool{dir: tempDir}
		defer a.own.discard()
	}
	if wrappingSize == 0 {
		return a.writeSegments(ctx, w)
	}

	wrapping := &spool{dir: tempDir}
	defer wrapping.discard()
	if _, err := io.CopyN(wrapping, a.segments, wrappingSize); err != nil {
		return err
	}

	// One core undoes the differences while another compresses.
	plain, toPlain := io.Pipe()
	var group errgroup.Group
	group.Go(func() error {
		err := a.writeSegments(ctx, toPlain)
		_ = toPlain.CloseWithError(err) // It cannot fail.
		return err
	})
	err := unpackAndRewrap(w, wrapping.all(), plain)
	_ = plain.CloseWithError(errMalformed) // No segment may be left.
	if errSegments := group.Wait(); err == nil || !errors.Is(errSegments, errMalformed) {
		return cmp.Or(errSegments, err)
	}
	return err
}

func unpackAndRewrap(w io.Writer, wrapping, plain io.Reader) error {
	decoder, err := newDecoder(wrapping)
	if err != nil {
		return err
	}
	defer decoder.Close()
	return rewrap(w, bufio.NewReader(decoder), plain)
}

func (a *applier) writeSegments(ctx context.Context, w io.Writer) error {
	if a.own != nil {
		w = io.MultiWriter(w, a.own)
	}
	for {
		if _, err := a.segments.Peek(1); errors.Is(err, io.EOF) {
			return nil
		}
		if err := cmp.Or(ctx.Err(), a.writeSegment(ctx, w)); err != nil {
			return err
		}
	}
}

func (a *applier) writeSegment(ctx context.Context, w io.Writer) error {
	size, err := readNumber(a.segments, filediff.MaxSize)
	if err != nil || size == 0 {
		return errMalformed
	}
	collectAfter(size)
	old, err := a.readOld()
	if err != nil {
		return err
	}

	patchSize, err := readNumber(a.segments, maxFilePatch)
	switch {
	case err != nil, patchSize == 0 && old.Size() != size:
		return errMalformed
	case patchSize == 0:
		_, err := buffer.Copy(w, old)
		return err
	}

	var patch bytes.Buffer // It grows only with the bytes that are really there.
	patch.Grow(int(min(patchSize, maxJoined)) + bytes.MinRead)
	if _, err := io.CopyN(&patch, a.segments, patchSize); err != nil {
		return err
	}
	return filediff.Apply(ctx, w, patch.Bytes(), old, size)
}

// readOld joins a segment's ranges. A lone one is not read into memory.
func (a *applier) readOld() (*io.SectionReader, error) {
	count, err := readNumber(a.segments, maxJoined)
	if err != nil || count == 1 {
		old, errRange := a.readRange()
		return old, cmp.Or(err, errRange)
	}

	var joined bytes.Buffer
	for range count {
		part, err := a.readRange()
		if err != nil {
			return nil, err
		}
		if int64(joined.Len())+part.Size() > maxJoined {
			return nil, errMalformed
		}
		if _, err := joined.ReadFrom(part); err != nil {
			return nil, err
		}
	}
	return sectionOf(joined.Bytes()), nil
}

func (a *applier) readRange() (*io.SectionReader, error) {
	number, errNumber := readNumber(a.segments, maxBases)
	start, errStart := readNumber(a.segments, math.MaxInt64)
	size, errSize := readNumber(a.segments, filediff.MaxSize)
	if err := cmp.Or(errNumber, errStart, errSize); err != nil || (number == 0 && a.own == nil) {
		return nil, errMalformed
	}

	var plain *io.SectionReader
	var err error
	if number == 0 {
		plain = a.own.all()
	} else if plain, err = a.plainOf(number); err != nil {
		return nil, err
	}
	if size == 0 || start > plain.Size()-size {
		return nil, errMalformed
	}
	return io.NewSectionReader(plain, start, size), nil
}
