package archive

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// This file reads the files of a tar or of a directory.

type files interface {
	// open returns a regular file with its size. The error is fs.ErrNotExist if there is none.
	open(name string) (io.ReadCloser, int64, error)
	io.Closer
}

// IsTar reports whether a file's first block is a tar's.
func IsTar(start []byte) bool {
	const magicAt = 257
	return len(start) > magicAt && strings.HasPrefix(string(start[magicAt:]), "ustar")
}

// OpenDir reads a directory, which is an OCI layout or an archive that was unpacked.
func OpenDir(ctx context.Context, dir string) (*Archive, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}

	a, err := open(ctx, dir, directory{root})
	if err != nil {
		_ = root.Close()
	}
	return a, err
}

type directory struct{ *os.Root }

func (d directory) open(name string) (io.ReadCloser, int64, error) {
	info, err := d.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0, err
	case err != nil:
		return nil, 0, hint.Errorf("%s: %w", d.Name(), err).
			Hint("check that you may read it, and that no link points outside it")
	case !info.Mode().IsRegular():
		return nil, 0, damaged(d.Name(), "%.200q is not a plain file", name)
	}

	file, err := d.Open(name)
	return file, info.Size(), err
}

// OpenTar reads a plain tar. The caller closes that after the archive.
func OpenTar(ctx context.Context, name string, content *io.SectionReader) (*Archive, error) {
	t := &tarFiles{name: name, files: map[string]*io.SectionReader{}, links: map[string]string{}}

	for entries, count := tar.NewReader(content), 0; ctx.Err() == nil; count++ {
		header, err := entries.Next()
		switch {
		case err == io.EOF:
			return open(ctx, name, t)
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, hint.Errorf("%s is cut short: it ends after %d bytes", name, content.Size()).
				Hint("copy it again, or save it again").
				Hint("containerd 2's `ctr images export` may end early without --local")
		case err != nil:
			return nil, damaged(name, "%v", err)
		case count == maxEntries:
			return nil, hint.Errorf("%s has more entries than the limit of %d", name, maxEntries).
				Hint("check that it is an archive of images")
		}

		offset, _ := content.Seek(0, io.SeekCurrent) // This cannot fail.
		if err := t.add(header, io.NewSectionReader(content, offset, header.Size)); err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

// tarFiles has each entry by its clean path. Of two with one path, the later counts, as for tar.
type tarFiles struct {
	name  string
	files map[string]*io.SectionReader
	links map[string]string
}

func (t *tarFiles) add(header *tar.Header, content *io.SectionReader) error {
	name := path.Clean(header.Name)
	target := path.Clean(header.Linkname)
	if header.Typeflag == tar.TypeSymlink && !path.IsAbs(target) {
		target = path.Join(path.Dir(name), target)
	}

	if leaves(name) || leaves(target) {
		return hint.Errorf("%s has a path or a link that points outside it: %.200q", t.name, header.Name).
			Hint("no tool saves images that way, so find out where it came from")
	}

	delete(t.files, name)
	delete(t.links, name)
	switch header.Typeflag {
	case tar.TypeReg:
		t.files[name] = content
	case tar.TypeSymlink, tar.TypeLink:
		t.links[name] = target
	}
	return nil
}

func leaves(cleanPath string) bool {
	return path.IsAbs(cleanPath) || strings.HasPrefix(cleanPath+"/", "../")
}

func (t *tarFiles) open(name string) (io.ReadCloser, int64, error) {
	const maxLinks = 16

	name = path.Clean(name)
	for range maxLinks {
		if file := t.files[name]; file != nil {
			return io.NopCloser(io.NewSectionReader(file, 0, file.Size())), file.Size(), nil
		}

		target, isLink := t.links[name]
		if !isLink {
			return nil, 0, fs.ErrNotExist
		}
		name = target
	}
	return nil, 0, damaged(t.name, "the link %.200q is part of a loop", name)
}

func (t *tarFiles) Close() error { return nil }
