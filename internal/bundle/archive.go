package bundle

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"sync"

	foreign "github.com/imgprep/imgprep/internal/image/archive"

	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/compressed"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// archive is a bundle's bytes: a file or parts, which can be read anywhere, or a stream.
type archive struct {
	name  string
	parts *parts // set if it is split, and not compressed

	random io.ReaderAt // nil for a stream
	size   int64       // of random
	files  []part      // of random
	// entries has an *unchangedEntry for each offset that Section has given.
	entries sync.Map

	stream   io.Reader
	streamed int64 // how much of stream has been read

	closers []io.Closer

	beside signatureFile
}

// Exists reports whether there is a bundle at path, as one file or as parts. Unlike input.Exists it is
// false in doubt, since path may be an argument that is no path at all.
func Exists(path string) bool {
	_, wholeErr := os.Stat(path)
	_, splitErr := os.Stat(partName(path, 0))
	return wholeErr == nil || splitErr == nil
}

func openArchive(ctx context.Context, from *input.Reader, path string) (*archive, error) {
	a := &archive{name: input.Name(path)}

	var err error
	if path == input.StdinPath {
		err = a.useStdin(from.Stdin())
	} else {
		err = a.usePath(ctx, path)
	}

	if err != nil {
		_ = a.close()
		return nil, err
	}
	return a, nil
}

// useStdin can seek if the shell redirected a file.
func (a *archive) useStdin(stdin io.Reader) error {
	if f, isFile := stdin.(*os.File); isFile {
		return a.useFile(f, input.StdinPath)
	}
	return a.useStream(stdin)
}

// usePath takes a split bundle by its own name, or by the name of any part.
func (a *archive) usePath(ctx context.Context, path string) error {
	if err := awaitReplacing(ctx, path); err != nil {
		return err
	}
	whole, namesPart := bundleOf(path)
	if err := awaitReplacing(ctx, whole); err != nil {
		return err
	}
	if err := requireOneBundle(ctx, path); err != nil {
		return err
	}

	if (namesPart && !isNumberedWhole(ctx, path)) || !input.Exists(path) {
		p, err := openParts(whole)
		if err == nil {
			p.dropStrangers(sizesByHead(ctx, whole))
			a.beside = readSignatureFile(whole)
			return a.useParts(p)
		}
		if !errors.Is(err, errNoParts) {
			return err
		}
	}

	f, err := os.Open(path)
	if err != nil {
		absent := hint.Wrap(err).Hint("name the bundle, or make one with `imgprep pack -o %s`", DefaultName)
		return cmp.Or(foreign.RefuseTransport(path), error(absent))
	}
	if !atomicfile.IsStream(path) {
		a.beside = readSignatureFile(path)
	}
	return a.useFile(f, path)
}

func (a *archive) useParts(p *parts) error {
	a.name = p.path
	a.parts, a.files = p, p.files
	a.closers = append(a.closers, p)
	return a.useRandom(p, p.size())
}

func (a *archive) useFile(f *os.File, path string) error {
	a.closers = append(a.closers, f)

	info, err := f.Stat()
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return hint.Errorf("%s is a directory", path).
			Hint("name the bundle's tar file; of an OCI layout, make one with `%s`", foreign.PackCommand(path))
	case info.Mode().IsRegular():
		return a.useWhole(f)
	default:
		return a.useStream(f)
	}
}

func (a *archive) useWhole(f *os.File) error {
	whole, err := newPart(f, 0)
	if err != nil {
		return err
	}

	a.files = []part{whole}
	return a.useRandom(f, whole.size)
}

func (a *archive) useRandom(r io.ReaderAt, size int64) error {
	magic := make([]byte, compressed.MagicSize)
	_, _ = r.ReadAt(magic, 0) // A short or unreadable file fails at its first entry.
	if compressed.Is(magic) {
		a.parts = nil // An offset in the tar says nothing of the compressed part that it came from.
		return a.useStream(io.NewSectionReader(r, 0, size))
	}

	a.random = r
	a.size = size
	return nil
}

func (a *archive) useStream(r io.Reader) error {
	plain, err := compressed.NewReader(r)
	if err != nil {
		return a.damaged(0, 1, "%w", err)
	}

	a.stream = plain
	a.closers = append(a.closers, plain)
	return nil
}

func (a *archive) seekable() bool { return a.random != nil }

func (a *archive) close() error {
	var errs []error
	for _, closer := range a.closers {
		errs = append(errs, closer.Close())
	}
	return errors.Join(errs...)
}
