package bundle

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
)

var (
	gzipMagic = []byte{0x1f, 0x8b}
	zstdMagic = []byte{0x28, 0xb5, 0x2f, 0xfd}
)

// archive is a bundle's bytes: a file or parts, which can be read anywhere, or a stream.
type archive struct {
	name  string
	parts *parts // set if it is split

	random io.ReaderAt // nil for a stream
	size   int64

	stream io.Reader
	pos    int64

	closers []io.Closer
}

func openArchive(from *input.Reader, path string) (*archive, error) {
	in := &archive{name: input.Name(path)}
	f, isFile := from.Stdin().(*os.File)
	var err error
	if path != input.StdinPath {
		f, err = os.Open(path)
	} else if !isFile {
		return in, in.startStream(from.Stdin())
	}
	if base := partSuffix.ReplaceAllString(path, ""); base != path || errors.Is(err, fs.ErrNotExist) {
		if p, err := openParts(base); err != nil || p != nil {
			_ = f.Close()
			if err != nil {
				return nil, err
			}
			in.name, in.parts, in.closers = base, p, []io.Closer{p}
			return in, in.start(p, p.size())
		}
	}
	if err != nil {
		return nil, hint.Wrap(err).Hint("name the bundle, or make one with `imgprep pack -o %s`", DefaultName)
	}
	in.closers = []io.Closer{f}
	info, err := f.Stat()
	switch {
	case err != nil:
		return in, err
	case info.IsDir():
		return in, hint.Errorf("%s is a folder", path).Hint("name the bundle's tar file")
	case info.Mode().IsRegular():
		return in, in.start(f, info.Size())
	}
	return in, in.startStream(f)
}

func (in *archive) start(r io.ReaderAt, size int64) error {
	magic := make([]byte, len(zstdMagic))
	_, _ = r.ReadAt(magic, 0) // A short or unreadable file fails at its first entry.
	if bytes.HasPrefix(magic, gzipMagic) || bytes.Equal(magic, zstdMagic) {
		in.parts = nil
		return in.startStream(io.NewSectionReader(r, 0, size))
	}
	in.random, in.size = r, size
	return nil
}

func (in *archive) startStream(r io.Reader) error {
	buffered := bufio.NewReaderSize(r, 64<<10)
	magic, _ := buffered.Peek(len(zstdMagic))
	switch in.stream = buffered; {
	case bytes.HasPrefix(magic, gzipMagic):
		z, err := gzip.NewReader(buffered)
		if err != nil {
			return in.damaged(0, 1, "%w", err)
		}
		in.stream = z
	case bytes.Equal(magic, zstdMagic):
		z, err := zstd.NewReader(buffered, zstd.WithDecoderMaxWindow(512<<20))
		if err != nil {
			return err
		}
		in.stream, in.closers = z, append(in.closers, z.IOReadCloser())
	}
	return nil
}

func (in *archive) close() (err error) {
	for _, c := range in.closers {
		err = errors.Join(err, c.Close())
	}
	return err
}

// section reads exactly n bytes from off. On a stream, sections must be read in order.
func (in *archive) section(off, n int64) io.Reader { return &section{in, off, off + n} }

type section struct {
	in       *archive
	off, end int64
}

func (s *section) Read(p []byte) (n int, err error) {
	if s.off == s.end {
		return 0, io.EOF
	}
	in := s.in
	if p = p[:min(int64(len(p)), s.end-s.off)]; in.random != nil {
		n, err = in.random.ReadAt(p, s.off)
	} else {
		var skipped int64
		if skipped, err = io.CopyN(io.Discard, in.stream, s.off-in.pos); err == nil {
			n, err = io.ReadFull(in.stream, p)
		}
		in.pos += skipped + int64(n)
	}
	s.off += int64(n)
	_, isSystem := errors.AsType[*fs.PathError](err)
	switch {
	case n == len(p):
		return n, nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return n, in.truncated()
	case isSystem:
		return n, err
	}
	return n, in.damaged(s.off, s.end, "%w", err)
}

func (in *archive) truncated() error {
	if p := in.parts; p != nil {
		if last := len(p.files) - 1; p.size() == p.ends[0]*int64(last+1) {
			return p.missing()
		}
		return in.damaged(p.size()-1, p.size(), "the bundle is cut short")
	}
	return hint.Errorf("%s is cut short: it ends after %d bytes", in.name, max(in.size, in.pos)).
		Hint("copy it again, and check that the medium has room").No()
}

func (in *archive) damaged(from, to int64, format string, args ...any) error {
	cause := fmt.Errorf(format, args...)
	if in.parts != nil {
		return hint.Errorf("%s is damaged, out of place or from another bundle: %w", in.parts.blame(from, to), cause).
			Hint("copy that part again, and remove the parts of older bundles").No()
	}
	return hint.Errorf("%s is damaged: %w", in.name, cause).Hint("copy it again, or pack it again").No()
}

// Exists reports whether there is a bundle at path, as one file or as parts.
func Exists(path string) bool {
	_, whole := os.Stat(path)
	_, split := os.Stat(partName(path, 0))
	return whole == nil || split == nil
}
