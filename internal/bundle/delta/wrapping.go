package delta

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"

	"github.com/klauspost/compress/gzip"

	"github.com/imgprep/imgprep/internal/bundle/delta/deflate"
	"github.com/imgprep/imgprep/internal/sys/buffer"
)

// This file takes a gzip file apart into its plain bytes and its wrapping, and puts it together again.

const (
	trailerSize = 8
	readSize    = 256 << 10
	// A blob that grows more than maxGrowth times, beyond the first freeGrowth bytes, is taken as it is.
	maxGrowth  = 100
	freeGrowth = 256 << 20
)

// member is one stream of a gzip file. Its header starts where the member before it ends.
type member struct {
	streamAt, end, plainSize int64
}

// inflate writes the plain bytes of a blob, and returns its members. Without any, those bytes are the blob's own.
func inflate(ctx context.Context, to *spool, blob *io.SectionReader) ([]member, error) {
	var members []member
	rest := io.NewSectionReader(blob, 0, blob.Size())
	source := bufio.NewReaderSize(rest, int(min(readSize, blob.Size())))
	position := func() int64 {
		read, _ := rest.Seek(0, io.SeekCurrent) // This cannot fail.
		return read - int64(source.Buffered())
	}

	out := &recordingWriter{ctx: ctx, to: to}
	limit := freeGrowth + maxGrowth*blob.Size()
	for reader := new(gzip.Reader); reader.Reset(source) == nil; {
		reader.Multistream(false)
		m := member{streamAt: position()}

		var err error
		m.plainSize, err = buffer.Copy(out, io.LimitReader(reader, limit-to.size))
		if out.err != nil {
			return nil, out.err
		}
		if err != nil || to.size == limit {
			members = nil
			break
		}
		m.end = position()
		members = append(members, m)
	}

	if members == nil {
		to.discard()
		_, err := buffer.Copy(out, io.NewSectionReader(blob, 0, blob.Size()))
		return nil, err
	}
	return members, nil
}

// writeWrapping writes all of a gzip file but its plain bytes.
func writeWrapping(ctx context.Context, w io.Writer, blob, plain *io.SectionReader, members []member) error {
	var start, plainStart int64
	for _, m := range members {
		streamEnd := m.end - trailerSize
		err := cmp.Or(writeNumbers(w, m.streamAt-start, m.plainSize), copyRange(w, blob, start, m.streamAt))
		if err == nil {
			stream := io.NewSectionReader(blob, m.streamAt, streamEnd-m.streamAt)
			err = deflate.Analyze(ctx, w, stream, io.NewSectionReader(plain, plainStart, m.plainSize))
		}
		if err = cmp.Or(err, copyRange(w, blob, streamEnd, m.end)); err != nil {
			return err
		}
		start, plainStart = m.end, plainStart+m.plainSize
	}
	return cmp.Or(writeNumbers(w, 0), copyRange(w, blob, start, blob.Size()))
}

// rewrap writes the gzip file that a wrapping makes of plain bytes. The caller hashes and limits that.
func rewrap(w io.Writer, wrapping *bufio.Reader, plain io.Reader) error {
	for {
		headerSize, err := readNumber(wrapping, math.MaxInt64)
		if err != nil {
			return err
		}
		if headerSize == 0 {
			_, err := io.Copy(w, wrapping)
			return err
		}

		plainSize, err := readNumber(wrapping, math.MaxInt64)
		if err == nil {
			_, err = io.CopyN(w, wrapping, headerSize)
		}
		if err == nil {
			err = deflate.Rebuild(w, wrapping, io.LimitReader(plain, plainSize))
		}
		if err == nil {
			_, err = io.CopyN(w, wrapping, trailerSize)
		}
		if err != nil {
			return err
		}
	}
}

func copyRange(w io.Writer, from io.ReaderAt, start, end int64) error {
	_, err := buffer.Copy(w, io.NewSectionReader(from, start, end-start))
	return err
}

func writeNumbers(w io.Writer, numbers ...int64) error {
	var data []byte
	for _, number := range numbers {
		data = binary.AppendUvarint(data, uint64(number))
	}
	_, err := w.Write(data)
	return err
}

func readNumber(r io.ByteReader, limit int64) (int64, error) {
	number, err := binary.ReadUvarint(r)
	if err != nil || number > uint64(limit) {
		return 0, errMalformed
	}
	return int64(number), nil
}
