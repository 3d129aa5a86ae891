package delta

// This file makes and applies the patch of one layer or file.

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/internal/bundle/delta/bindiff"
	"github.com/imgprep/imgprep/internal/bundle/delta/deflate"
)

// Limits, which keep the making of a patch below 1 GB of memory, and its use below 200 MB.
const (
	// maxPlain limits a layer, a file or the base of either, both as it is and decompressed.
	maxPlain = 192 << 20
	maxPatch = 64 << 20
	// maxDiff limits the parts of a difference before they are compressed.
	maxDiff = 112 << 20
	// window is how far back zstd looks in each part of a patch.
	window = 4 << 20
)

// encoder is shared, since its tables take longer to make than a small patch.
var encoder = sync.OnceValue(func() *zstd.Encoder {
	best := zstd.WithEncoderLevel(zstd.SpeedBestCompression)
	e, _ := zstd.NewWriter(nil, best, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1)) // These are valid.
	return e
})

func newDecoder(data []byte) (*zstd.Decoder, error) {
	return zstd.NewReader(bytes.NewReader(data), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
}

var errMalformed = errors.New("malformed patch")

// patch makes a blob from the plain bytes of another. Each part is compressed with zstd.
type patch struct {
	// wrapping is empty if the blob is the result of diff. Otherwise that result is the plain bytes of a gzip file,
	// and this has the length and the bytes of what precedes the deflate stream, its recipe, and what follows it.
	wrapping []byte
	diff     bindiff.Streams[[]byte]
}

func (p *patch) parts() []*[]byte { return append([]*[]byte{&p.wrapping}, p.diff.All()...) }

// makePatch takes the plain bytes of both sides.
func makePatch(ctx context.Context, base []byte, target unpacked) ([]byte, error) {
	var p patch
	var group errgroup.Group
	if target.streamAt > 0 {
		group.Go(func() (err error) {
			p.wrapping, err = target.wrapping(ctx)
			return err
		})
	}
	diff, isWithinLimit := bindiff.Diff(base, target.plain, maxDiff)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if !isWithinLimit {
		return nil, errTooUnlike
	}
	p.diff = diff

	var data []byte
	for _, part := range p.parts() {
		var compressed []byte
		if len(*part) > 0 {
			compressed = encoder().EncodeAll(*part, nil)
		}
		data = append(binary.AppendUvarint(data, uint64(len(compressed))), compressed...)
	}
	return data, nil
}

// unpacked is a blob with its plain bytes, which are the same if it is not one gzip stream.
type unpacked struct {
	data, plain []byte
	// streamAt is where its deflate stream starts, or 0.
	streamAt, streamEnd int
}

var (
	errTooLarge     = errors.New("it is too large")
	errTooUnlike    = errors.New("a patch is no smaller, or beyond its limit")
	errNotOneStream = errors.New("it is not one gzip stream")
)

// unpack reads the first member of a gzip file.
func unpack(data []byte) (unpacked, error) {
	if !isGzip(bytes.NewReader(data)) {
		return unpacked{data: data, plain: data}, nil
	}

	source := bytes.NewReader(data)
	reader, err := gzip.NewReader(source)
	if err != nil {
		return unpacked{}, err
	}
	reader.Multistream(false)
	streamAt := len(data) - source.Len()

	// The size at the end of a gzip file saves the growing of a buffer.
	size := binary.LittleEndian.Uint32(data[len(data)-4:])
	if size > maxPlain {
		return unpacked{}, errTooLarge
	}
	plain := make([]byte, size)
	if _, err := io.ReadFull(reader, plain); err != nil {
		return unpacked{}, errNotOneStream
	}
	if more, err := io.CopyN(io.Discard, reader, 1); more > 0 || !errors.Is(err, io.EOF) {
		return unpacked{}, errNotOneStream
	}
	const trailerSize = 8
	return unpacked{data: data, plain: plain, streamAt: streamAt,
		streamEnd: len(data) - source.Len() - trailerSize}, nil
}

func (u unpacked) wrapping(ctx context.Context) ([]byte, error) {
	section := func(b []byte) *io.SectionReader { return io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b))) }

	var recipe bytes.Buffer
	if err := deflate.Analyze(ctx, &recipe, section(u.data[u.streamAt:u.streamEnd]), section(u.plain)); err != nil {
		return nil, err
	}

	length := binary.AppendUvarint(nil, uint64(u.streamAt))
	return slices.Concat(length, u.data[:u.streamAt], recipe.Bytes(), u.data[u.streamEnd:]), nil
}

// applyPatch writes what a patch makes of its base's plain bytes. The caller hashes and limits that.
func applyPatch(ctx context.Context, w io.Writer, data []byte, base *io.SectionReader) error {
	var wrapping *bufio.Reader
	var diff bindiff.Streams[*bufio.Reader]

	for _, part := range append([]**bufio.Reader{&wrapping}, diff.All()...) {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n) {
			return errMalformed
		}

		decoder, err := newDecoder(data[n:][:size])
		if err != nil {
			return err
		}
		defer decoder.Close()

		*part, data = bufio.NewReader(decoder), data[n+int(size):]
	}

	if _, err := wrapping.Peek(1); errors.Is(err, io.EOF) {
		return bindiff.Apply(ctx, w, diff, base, maxPlain)
	}

	// One core undoes the difference while another compresses.
	plain, toPlain := io.Pipe()
	var group errgroup.Group
	group.Go(func() error { return toPlain.CloseWithError(bindiff.Apply(ctx, toPlain, diff, base, maxPlain)) })

	err := wrap(w, wrapping, plain)
	return errors.Join(err, plain.Close(), group.Wait())
}

func wrap(w io.Writer, wrapping *bufio.Reader, plain io.Reader) error {
	length, err := binary.ReadUvarint(wrapping)
	if err != nil || length > maxPlain {
		return errMalformed
	}
	if _, err := io.CopyN(w, wrapping, int64(length)); err != nil {
		return err
	}

	if err := deflate.Rebuild(w, wrapping, plain); err != nil {
		return err
	}
	_, err = io.Copy(w, wrapping)
	return err
}
