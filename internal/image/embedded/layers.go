package embedded

// This file picks the files that are read from an image's layers.

import (
	"archive/tar"
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/compressed"
)

const (
	whiteout = ".wh."
	opaque   = ".wh..wh..opq"
	// smallestProgram is less than Go's runtime alone.
	smallestProgram = 512 << 10
	// longestPath is Linux's PATH_MAX.
	longestPath = 4096
)

var errTooLarge = fmt.Errorf("its layers contain more than %d GiB or %d files", maxUnpacked>>30, maxFiles)

// pathKey stands for a path, so that long ones take no more memory.
type pathKey [sha256.Size]byte

func keyOf(name string) pathKey { return sha256.Sum256([]byte(name)) }

// fileSystem reads layers from the top down, and so only the files that a container has.
type fileSystem struct {
	search *Search
	// hidden has the paths that an upper layer replaces or removes, with all below them.
	hidden map[pathKey]bool
	// The rest of each limit.
	downloads, bytes int64
	files, programs  int
	// skipped is why the last program was passed over, or only partly read.
	skipped error
}

func newFileSystem(search *Search) *fileSystem {
	return &fileSystem{
		search: search, hidden: map[pathKey]bool{},
		downloads: maxUnpacked, bytes: maxUnpacked, files: maxFiles, programs: maxPrograms,
	}
}

// fetchLayer reads a layer to its end, so that it is verified and a registry's is cached.
func (f *fileSystem) fetchLayer(ctx context.Context, src oci.Opener, layer v1.Descriptor) error {
	if f.downloads -= max(layer.Size, 0); f.downloads < 0 {
		return errTooLarge
	}

	content, w := io.Pipe()
	fetched := make(chan error, 1)
	go func() {
		err := oci.Fetch(ctx, oci.InOrder(w), src, f.search.Image, layer)
		w.CloseWithError(err)
		fetched <- err
	}()

	before := *f.search
	err := f.readLayer(ctx, content)
	_, _ = io.Copy(io.Discard, content) // Its error is that of the fetch.
	if fetchErr := <-fetched; fetchErr != nil {
		*f.search = before // The bytes may not have been the image's.
		return fetchErr
	}
	return err
}

func (f *fileSystem) readLayer(ctx context.Context, content io.Reader) error {
	plain, err := compressed.NewReader(content)
	if err != nil {
		return fmt.Errorf("a layer cannot be unpacked: %w", err)
	}
	defer plain.Close()

	limited := &io.LimitedReader{R: plain, N: f.bytes}
	err = f.readArchive(ctx, tar.NewReader(limited))
	if f.bytes = limited.N; f.bytes == 0 {
		return errTooLarge
	}
	return err
}

func (f *fileSystem) readArchive(ctx context.Context, archive *tar.Reader) error {
	hides := map[pathKey]bool{}
	for ; f.files > 0; f.files-- {
		header, err := archive.Next()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, io.EOF):
			maps.Copy(f.hidden, hides)
			return nil
		case err != nil:
			return fmt.Errorf("a layer cannot be unpacked: %w", err)
		case len(header.Name) > longestPath:
			continue
		}

		name := path.Join("/", header.Name)
		if header.Typeflag != tar.TypeDir {
			hides[keyOf(hiddenBy(name))] = true
		}
		if err := f.readFile(name, header, archive); err != nil {
			return fmt.Errorf("a layer cannot be unpacked: %w", err)
		}
	}
	return errTooLarge
}

// hiddenBy returns the path that a file takes from the layers below its own.
func hiddenBy(name string) string {
	dir, base := path.Split(name)
	if base == opaque {
		return path.Clean(dir)
	}
	return dir + strings.TrimPrefix(base, whiteout)
}

func (f *fileSystem) isHidden(name string) bool {
	const deepest = 64 // A file below that counts as hidden.
	for range deepest {
		if isHidden := f.hidden[keyOf(name)]; isHidden || name == "/" {
			return isHidden
		}
		name = path.Dir(name)
	}
	return true
}

func (f *fileSystem) readFile(name string, header *tar.Header, content io.Reader) error {
	isYAML := slices.Contains([]string{".yaml", ".yml"}, path.Ext(name)) && header.Size <= maxYAML
	isLibrary := strings.Contains(path.Base(name)+".", ".so.")
	mayBeProgram := header.Mode&0o111 != 0 && header.Size >= smallestProgram && !isLibrary
	switch {
	case header.Typeflag != tar.TypeReg || isSparse(header) || !isYAML && !mayBeProgram || f.isHidden(name):
		return nil
	case isYAML:
		text, err := io.ReadAll(content)
		if f.search.mayRead(text) {
			f.search.readText(string(text), name)
		}
		return err
	default:
		return f.readProgram(name, header.Size, bufio.NewReader(content))
	}
}

// isSparse is true for a file whose holes would be read without counting against a limit.
func isSparse(header *tar.Header) bool {
	for key := range header.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") {
			return true
		}
	}
	return false
}

func (f *fileSystem) readProgram(name string, size int64, content *bufio.Reader) error {
	if start, _ := content.Peek(len(elfMagic)); string(start) != elfMagic {
		return nil
	}
	if size > maxProgram {
		f.skipped = fmt.Errorf("%s is larger than %d MiB", printable(name), maxProgram>>20)
		return nil
	}

	data := make([]byte, size)
	if _, err := io.ReadFull(content, data); err != nil {
		return err
	}
	p, isGo := parseProgram(data)
	switch {
	case !isGo:
	case f.programs == 0:
		f.skipped = fmt.Errorf("it has more than %d Go programs", maxPrograms)
	default:
		f.programs--
		if err := f.search.readProgram(p, name); err != nil {
			f.skipped = fmt.Errorf("%s: %w", printable(name), err)
		}
	}
	return nil
}
