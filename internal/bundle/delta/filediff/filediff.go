// Package filediff makes and applies the patch of one file.
package filediff

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/imgprep/imgprep/internal/bundle/delta/bindiff"
)

// MaxSize limits the new file, and the old one.
const MaxSize = 192 << 20

const window = 4 << 20

var (
	errMalformed = errors.New("malformed file patch")
	errTooLarge  = errors.New("the file is too large for a patch")
)

// Make returns a compressed patch that gives newer. The old file may be empty or unrelated.
func Make(ctx context.Context, old, newer []byte) (patch []byte, err error) {
	if len(old) > MaxSize || len(newer) > MaxSize {
		return nil, errTooLarge
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	diff, _ := bindiff.Diff(old, newer, 4*MaxSize)
	for _, part := range diff.All() {
		compressed := encoder.EncodeAll(*part, nil)
		patch = append(binary.AppendUvarint(patch, uint64(len(compressed))), compressed...)
	}
	return patch, ctx.Err()
}

// Apply writes exactly size bytes, or fails. It trusts neither the patch nor the old file.
func Apply(ctx context.Context, w io.Writer, patch []byte, old *io.SectionReader, size int64) error {
	var diff bindiff.Streams[*bufio.Reader]
	for _, part := range diff.All() {
		length, n := binary.Uvarint(patch)
		if n <= 0 || length > uint64(len(patch)-n) {
			return errMalformed
		}
		source := bytes.NewReader(patch[n:][:length])
		decoder, err := zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
		if err != nil {
			return err
		}
		defer decoder.Close()
		*part, patch = bufio.NewReader(decoder), patch[n+int(length):]
	}
	counted := &counter{Writer: w}
	if err := bindiff.Apply(ctx, counted, diff, old, size); err != nil {
		return err
	}
	if counted.written != size {
		return errMalformed
	}
	return nil
}

type counter struct {
	io.Writer
	written int64
}

func (c *counter) Write(data []byte) (int, error) {
	n, err := c.Writer.Write(data)
	c.written += int64(n)
	return n, err
}
