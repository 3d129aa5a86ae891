package bundle

import (
	"errors"
	"io"
	"io/fs"
)

// section reads exactly size bytes from offset on. On a stream, sections must be read in order.
func (a *archive) section(offset, size int64) io.Reader {
	return &sectionReader{archive: a, offset: offset, end: offset + size}
}

type sectionReader struct {
	archive     *archive
	offset, end int64
}

func (s *sectionReader) Read(p []byte) (int, error) {
	if s.offset == s.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), s.end-s.offset)]

	n, err := s.archive.readAt(p, s.offset)
	s.offset += int64(n)
	if n < len(p) {
		return n, s.explain(err)
	}
	return n, nil
}

// explain tells a damaged bundle from a failure of the system, which says nothing of the bundle.
func (s *sectionReader) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return s.archive.truncated()
	}
	if _, fromSystem := errors.AsType[*fs.PathError](err); fromSystem {
		return err
	}
	return s.archive.damaged(s.offset, s.end, "%w", err) // from a decompressor
}

// readAt fills p, or returns an error. On a stream it skips to offset, and cannot go back.
func (a *archive) readAt(p []byte, offset int64) (int, error) {
	if a.seekable() {
		return a.random.ReadAt(p, offset)
	}

	skipped, err := io.CopyN(io.Discard, a.stream, offset-a.streamed)
	a.streamed += skipped
	if err != nil {
		return 0, err
	}

	n, err := io.ReadFull(a.stream, p)
	a.streamed += int64(n)
	return n, err
}
