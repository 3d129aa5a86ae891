package filediff

// This file has the patches of any file: bindiff's streams in zstd, or zstd alone.

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/imgprep/imgprep/internal/bundle/delta/bindiff"
)

const (
	// window is how far back zstd looks.
	window = 4 << 20
	// maxDiff limits bindiff's streams before they are compressed.
	maxDiff = 112 << 20
	// maxBest is the most bytes that are worth zstd's slowest level.
	maxBest = 32 << 20
)

// The encoders are shared, since their tables take longer to make than a small patch.
var (
	bestEncoder  = sharedEncoder(zstd.SpeedBestCompression)
	quickEncoder = sharedEncoder(zstd.SpeedDefault)
)

func sharedEncoder(level zstd.EncoderLevel) func() *zstd.Encoder {
	return sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(level), zstd.WithWindowSize(window), // These are valid.
			zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
		return e
	})
}

// appendCompressed appends one frame for each 16 MiB, so that it can be interrupted.
func appendCompressed(ctx context.Context, patch, data []byte) ([]byte, error) {
	encoder := quickEncoder
	if len(data) <= maxBest && isCompressible(data) {
		encoder = bestEncoder
	}
	// A buffer that grows step by step would take several times the memory.
	patch = slices.Grow(patch, len(data)+len(data)/1024+64)
	for frame := range slices.Chunk(data, 16<<20) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		patch = encoder().EncodeAll(frame, patch)
	}
	if len(patch) < cap(patch)/2 {
		patch = slices.Clone(patch)
	}
	return patch, ctx.Err()
}

// release frees what a step on large files has left behind. The collector would wait until the next had added its own.
func release(old, newer []byte) {
	if len(old)+len(newer) > 128<<20 {
		debug.FreeOSMemory()
	}
}

// makeGeneric also tries zstd alone unless the difference is small, since a poor old file does more harm than none.
func makeGeneric(ctx context.Context, old, newer []byte) (patch []byte, err error) {
	if areRelated(old, newer) {
		diff, isWithinLimit := bindiff.Diff(old, newer, maxDiff)
		release(old, newer)
		if isWithinLimit {
			if patch, err = compressStreams(ctx, diff); err != nil || len(patch) < len(newer)/10 {
				return patch, err
			}
		}
	}

	alone, err := appendCompressed(ctx, []byte{kindCompressed}, newer)
	if err == nil && patch != nil && len(patch) <= len(alone) {
		return patch, nil
	}
	return alone, err
}

func compressStreams(ctx context.Context, diff bindiff.Streams[[]byte]) ([]byte, error) {
	parts := [][]byte{{kindGeneric}}
	for _, stream := range diff.All() {
		compressed, err := appendCompressed(ctx, nil, *stream)
		if err != nil {
			return nil, err
		}
		*stream = nil
		parts = append(parts, binary.AppendUvarint(nil, uint64(len(compressed))), compressed)
	}
	return slices.Concat(parts...), nil
}

func newDecoder(data []byte) (*zstd.Decoder, error) {
	return zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
}

func applyCompressed(w io.Writer, body []byte) error {
	decoder, err := newDecoder(body)
	if err != nil {
		return err
	}
	defer decoder.Close()

	_, err = decoder.WriteTo(w)
	return err
}

func applyGeneric(ctx context.Context, out *exactWriter, body []byte, old *io.SectionReader) error {
	var diff bindiff.Streams[*bufio.Reader]
	for _, stream := range diff.All() {
		length, n := binary.Uvarint(body)
		if n <= 0 || length > uint64(len(body)-n) {
			return errMalformed
		}

		decoder, err := newDecoder(body[n:][:length])
		if err != nil {
			return err
		}
		defer decoder.Close()

		*stream, body = bufio.NewReader(decoder), body[n+int(length):]
	}
	if len(body) > 0 {
		return errMalformed
	}
	return bindiff.Apply(ctx, out, diff, old, out.left)
}
