package delta

import (
	"context"
	"io"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/buffer"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Base is the bundle or the lock that a delta builds on.
type Base struct {
	Lock    *lock.Lock
	Members []lock.Member

	path   string
	isLock bool
	// bundle is nil for a lock, a pipe or a compressed bundle.
	bundle *bundle.Bundle
}

// OpenBase reads a bundle's head, or a lock. A lock does not list its layers, so its images come from readMembers. It
// fails if out may hold the only copy of the base.
func OpenBase(
	ctx context.Context, from *input.Reader, path string, out bundle.Output,
	readMembers func(context.Context, *lock.Lock) ([]lock.Member, error),
) (base *Base, err error) {
	base = &Base{path: path}
	if err := base.open(ctx, from); err != nil {
		return nil, err
	}

	if base.mayBeOnlyAt(ctx, from, out) {
		base.Close()
		return nil, hint.Errorf("%s is the base itself, and the delta would replace it", out.Path).
			Hint("give -o another name")
	}
	if base.isLock {
		base.Members, err = readMembers(ctx, base.Lock)
	}
	return base, err
}

// mayBeOnlyAt reports whether out holds the bundle of a base that was given as a lock or through a pipe. Output.Guard
// protects one that was given by its path.
func (b *Base) mayBeOnlyAt(ctx context.Context, from *input.Reader, out bundle.Output) bool {
	isIndirect := b.isLock || b.path == input.StdinPath || atomicfile.IsStream(b.path)
	if !isIndirect || out.IsStream() {
		return false
	}

	held, _, err := bundle.OpenLock(ctx, from, out.Path)
	return err == nil && lock.Diff(held, b.Lock).Empty()
}

func (b *Base) open(ctx context.Context, from *input.Reader) (err error) {
	if b.isLock = bundle.IsLockFile(b.path); b.isLock {
		b.Lock, err = lock.Read(from, b.path)
		return err
	}

	opened, err := bundle.Open(ctx, from, b.path)
	if err != nil {
		return err
	}
	b.Lock, b.Members = opened.Lock, opened.Members
	if !opened.Seekable() {
		return opened.Close()
	}
	b.bundle = opened
	return nil
}

// Close releases the base's files.
func (b *Base) Close() {
	if b.bundle != nil {
		_ = b.bundle.Close() // It was only read.
	}
}

// openHeld reads an entry from the base's bundle, if that has the same content.
func (b *Base) openHeld(ctx context.Context, e bundle.Entry) (content io.Reader, isHeld bool) {
	if b.bundle == nil {
		return nil, false
	}
	content, err := b.bundle.Open(ctx, ref.Name{}, e.Descriptor)
	return content, err == nil
}

// readableFiles returns those that the base's bundle holds, or that can be downloaded.
func (b *Base) readableFiles(ctx context.Context) []bundle.Entry {
	var files []bundle.Entry
	for _, file := range b.Lock.Files {
		if _, isHeld := b.openHeld(ctx, bundle.FileEntry(file)); isHeld || file.IsPublished() {
			files = append(files, bundle.FileEntry(file))
		}
	}
	return files
}

// copy writes the verified content of a layer or a file: from the base's bundle, or else from the packing's sources.
func (b *Base) copy(ctx context.Context, w io.Writer, packing *bundle.Packing, e bundle.Entry) error {
	if content, isHeld := b.openHeld(ctx, e); isHeld {
		_, err := buffer.Copy(w, content)
		return err
	}
	return packing.Fetch(ctx, oci.InOrder(w), e)
}
