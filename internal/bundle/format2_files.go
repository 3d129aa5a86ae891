package bundle

// This file decides the bytes of format 2's files. As in format 1, none that is released may change.

import (
	"archive/tar"
	"bytes"
	"context"
	"fmt"

	"github.com/imgprep/imgprep/internal/lock"
)

// carried is a file at its place in the tar.
type carried struct {
	lock.File
	// header is one block, or with a long or non-ASCII name or a huge size a PAX header before that.
	header []byte
	offset int64 // of its content
}

func (c carried) start() int64      { return c.offset - int64(len(c.header)) }
func (c carried) contentEnd() int64 { return c.offset + c.Size }
func (c carried) end() int64        { return c.contentEnd() + paddingAfter(c.Size) }

// placeFiles puts files one after another from start on, and returns where the last one ends.
func placeFiles(files []lock.File, start int64) (placed []carried, end int64, err error) {
	end = start
	for _, file := range files {
		header := tarHeader(file.Name(), file.Size)
		header.Mode = int64(file.Mode())
		header.Format = tar.FormatPAX

		var buf bytes.Buffer
		if err := tar.NewWriter(&buf).WriteHeader(header); err != nil {
			return nil, 0, fmt.Errorf("%s: %w", file.Name(), err)
		}

		next := carried{File: file, header: buf.Bytes(), offset: end + int64(buf.Len())}
		placed = append(placed, next)
		end = next.end()
	}
	return placed, end, nil
}

func appendFileSums(sums []byte, files []lock.File) []byte {
	for _, file := range files {
		sums = fmt.Appendf(sums, "%s  %s\n", file.Digest.Hex, file.Name())
	}
	return sums
}

// readFormat2 reads the head as format 1 does. Only a delta may lack files, and only its SHA256SUMS tells which.
func readFormat2(ctx context.Context, r *headReader, l *lock.Lock) (contents, error) {
	c, err := readFormat1(ctx, r, l)
	if err != nil {
		return contents{}, err
	}

	listed := namesInSums(r.files[sumsName])
	for _, file := range l.Files {
		if l.Since == nil || listed[file.Name()] {
			c.files = append(c.files, file)
		}
	}
	return c, nil
}
