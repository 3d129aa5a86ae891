package source

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/archive"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/buffer"
	"github.com/imgprep/imgprep/internal/sys/compressed"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file opens a path, by what its first bytes show it to be.

// file is a list of names, or else a store.
type file struct {
	list  *input.File
	store Store
}

// contents fails for an archive with an image that has no name.
func (f file) contents() (*plan.ImageFile, error) {
	switch store := f.store.(type) {
	case *archive.Archive:
		named, err := store.All()
		return &plan.ImageFile{Named: named}, err

	case *bundle.Bundle:
		contents := &plan.ImageFile{Lock: store.Lock}
		for _, e := range store.Lock.Entries() {
			named := archive.Named{Name: e.Name, Digest: e.Digest, IsImage: !e.IsArtifact()}
			contents.Named = append(contents.Named, named)
		}
		return contents, nil

	default:
		return &plan.ImageFile{List: f.list}, nil
	}
}

const blockSize = 512

func (s *Set) openFile(ctx context.Context, path string) (file, error) {
	switch {
	case path == input.StdinPath:
		return s.openStream(ctx, input.Name(path), s.Files.Stdin())
	case input.IsDir(path):
		return s.keep(archive.OpenDir(ctx, path))
	case len(bundle.Files(ctx, path)) > 1: // It is in parts.
		return s.keep(bundle.Open(ctx, s.Files, path))
	}

	f, err := os.Open(path)
	if err != nil {
		return file{}, hint.Wrap(err).Hint("check the path, and that you may read it")
	}
	s.onClose(func() { _ = f.Close() })

	start := make([]byte, blockSize)
	if _, err := f.ReadAt(start, 0); err == nil && archive.IsTar(start) {
		return s.openTar(ctx, path, f)
	}
	return s.openStream(ctx, path, f)
}

type closingStore interface {
	Store
	io.Closer
}

func (s *Set) keep(store closingStore, err error) (file, error) {
	if err != nil {
		return file{}, err
	}
	s.onClose(func() { _ = store.Close() }) // It was only read.
	return file{store: store}, nil
}

// openStream copies a tar that is compressed or piped into a file, since its entries are needed in any order.
func (s *Set) openStream(ctx context.Context, name string, stream io.Reader) (file, error) {
	plain, err := compressed.NewReader(stream)
	if err != nil {
		return file{}, unreadable(name, err)
	}
	defer plain.Close()

	content := bufio.NewReader(plain)
	if start, _ := content.Peek(blockSize); !archive.IsTar(start) { // The next read repeats an error.
		list, err := input.NewReader(content).Read(input.StdinPath, input.MaxSettings)
		if err != nil {
			return file{}, unreadable(name, errors.New("it is neither a tar nor a list of at most 4 MiB"))
		}
		return file{list: &input.File{Name: name, Data: list.Data}}, nil
	}

	dir, err := s.ScratchDir()
	if err != nil {
		return file{}, err
	}
	scratch, err := atomicfile.Scratch(dir)
	if err != nil {
		return file{}, err
	}
	s.onClose(scratch.Discard)
	defer context.AfterFunc(ctx, scratch.Discard)()

	if _, err := buffer.Copy(io.NewOffsetWriter(scratch.File, 0), content); err != nil {
		return file{}, cmp.Or(ctx.Err(), unreadable(name, err))
	}
	return s.openTar(ctx, name, scratch.File)
}

func unreadable(name string, cause error) error {
	if _, isOfSystem := errors.AsType[*fs.PathError](cause); isOfSystem {
		return hint.Errorf("%s: %w", name, cause).Hint("it is unpacked in --cache-dir, so check that there is room")
	}
	return hint.Errorf("%s is cut short, damaged or of another kind: %w", name, cause).
		Hint("copy it again, or save it again")
}

func (s *Set) openTar(ctx context.Context, name string, f *os.File) (file, error) {
	info, err := f.Stat()
	if err != nil {
		return file{}, err
	}

	start := make([]byte, blockSize)
	if _, err := f.ReadAt(start, 0); err == nil && bundle.Starts(start) {
		return s.keep(bundle.OpenFile(ctx, name, f))
	}
	return s.keep(archive.OpenTar(ctx, name, io.NewSectionReader(f, 0, info.Size())))
}
