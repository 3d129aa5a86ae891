// Package filediff makes and applies the patch of one file. It knows Go programs, and uses bindiff for anything else.
// docs/file-patches.md has the format.
package filediff

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/godiff"
)

// MaxSize limits the new file, and the old one.
const MaxSize = 192 << 20

// The first byte of a patch.
const (
	kindStored = iota
	kindSame
	kindCompressed
	kindGeneric
	kindGo
)

var (
	errMalformed = errors.New("malformed file patch")
	errTooLarge  = errors.New("the file is too large for a patch")
)

// Make returns a compressed patch that gives newer, and is at most one byte larger.
// The old file may be empty or unrelated.
func Make(ctx context.Context, old, newer []byte) (patch []byte, err error) {
	if len(old) > MaxSize || len(newer) > MaxSize {
		return nil, errTooLarge
	}
	if len(newer) > 0 && bytes.Equal(old, newer) {
		return []byte{kindSame}, ctx.Err()
	}

	patch, err = godiff.Append(ctx, []byte{kindGo}, old, newer)
	if errors.Is(err, godiff.ErrUnsuited) {
		release(old, newer)
		patch, err = makeGeneric(ctx, old, newer)
	}
	if err != nil {
		return nil, err
	}
	if len(patch) > len(newer) {
		patch = append(append(patch[:0], kindStored), newer...)
	}
	return patch, nil
}

// Apply writes exactly size bytes, or fails. It trusts neither the patch nor the old file.
// A wrong old file may give wrong bytes, so the caller checks a digest.
func Apply(ctx context.Context, w io.Writer, patch []byte, old *io.SectionReader, size int64) error {
	if size < 0 || size > MaxSize {
		return errTooLarge
	}
	if len(patch) == 0 {
		return errMalformed
	}

	out := &exactWriter{w: w, left: size, interrupted: ctx.Err}
	if err := applyKind(ctx, out, patch[0], patch[1:], old); err != nil {
		return err
	}
	if out.left > 0 {
		return errMalformed
	}
	return nil
}

func applyKind(ctx context.Context, out *exactWriter, kind byte, body []byte, old *io.SectionReader) (err error) {
	switch {
	case kind == kindStored:
		_, err = out.Write(body)
	case kind == kindSame && len(body) == 0:
		_, err = io.Copy(out, io.NewSectionReader(old, 0, old.Size()))
	case kind == kindCompressed:
		err = applyCompressed(out, body)
	case kind == kindGeneric:
		err = applyGeneric(ctx, out, body, old)
	case kind == kindGo:
		var program []byte
		if program, err = godiff.Apply(ctx, body, old, out.left); err == nil {
			_, err = out.Write(program)
		}
	default:
		err = errMalformed
	}
	return err
}

// exactWriter refuses more bytes than are left.
type exactWriter struct {
	w           io.Writer
	left        int64
	interrupted func() error
}

func (e *exactWriter) Write(data []byte) (int, error) {
	if int64(len(data)) > e.left {
		return 0, errMalformed
	}
	if err := e.interrupted(); err != nil {
		return 0, err
	}
	n, err := e.w.Write(data)
	e.left -= int64(n)
	return n, err
}
