package delta

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/gzip"
	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/internal/bundle/delta/bindiff"
	"github.com/imgprep/imgprep/internal/bundle/delta/deflate"
	"github.com/imgprep/imgprep/internal/sys/buffer"
)

// This file applies the patches of binary delta 1, which have one base each, and are named after it.

const (
	// maxPlain limits a layer, a file or the base of either, both as it is and decompressed.
	maxPlain = 192 << 20
	noBase   = "none"
)

func (r *Rebuilder) writeVersion1(ctx context.Context, w io.Writer, header *tar.Header) error {
	hex := strings.TrimPrefix(header.Name, patchPrefix)
	base, isInBase := r.base.Section(v1.Hash{Algorithm: "sha256", Hex: hex})
	if !isInBase && hex != noBase {
		return misplaced(header)
	}

	collectAfter(header.Size)
	patch, err := r.delta.readContent(header, maxInMemory)
	if err != nil {
		return err
	}
	if hex == noBase {
		return applyVersion1(ctx, w, patch, sectionOf(nil))
	}
	plain, err := r.firstPlainOf(base)
	if err != nil {
		return err
	}
	return applyVersion1(ctx, w, patch, plain)
}

// firstPlainOf decompresses the first stream of one of the base's entries.
func (r *Rebuilder) firstPlainOf(section *io.SectionReader) (*io.SectionReader, error) {
	if !isGzip(section) {
		return section, nil
	}

	reader, err := gzip.NewReader(bufio.NewReaderSize(section, 64<<10))
	if err != nil {
		return nil, err
	}
	reader.Multistream(false)

	r.temp.discard()
	_, err = buffer.Copy(&r.temp, io.LimitReader(reader, maxPlain))
	return r.temp.all(), err
}

func isGzip(blob io.ReaderAt) bool {
	magic := make([]byte, 2)
	_, _ = blob.ReadAt(magic, 0) // A shorter blob is none.
	return string(magic) == "\x1f\x8b"
}

// applyVersion1 writes what a patch makes of its base's plain bytes. The caller hashes and limits that.
func applyVersion1(ctx context.Context, w io.Writer, data []byte, base *io.SectionReader) error {
	var wrapping *bufio.Reader
	var diff bindiff.Streams[*bufio.Reader]

	for _, part := range append([]**bufio.Reader{&wrapping}, diff.All()...) {
		size, n := binary.Uvarint(data)
		if n <= 0 || size > uint64(len(data)-n) {
			return errMalformed
		}

		decoder, err := newDecoder(bytes.NewReader(data[n:][:size]))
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
