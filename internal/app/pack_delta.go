package app

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/atomicfile"
	"github.com/imgprep/imgprep/internal/buffer"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/carry"
	"github.com/imgprep/imgprep/internal/delta"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/phrase"
	"github.com/imgprep/imgprep/internal/ref"
)

// packDelta writes a bundle without the layers and files of a base bundle or lock.
func (a *App) packDelta(ctx context.Context, f *fetcher, packing *bundle.Packing, o PackOptions) (*Packed, error) {
	base, members, err := a.readBase(ctx, f, o)
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}

	packed := &Packed{Lock: packing.Lock}
	if packed.WholeSize, err = packing.LeaveToBase(base, members); err != nil {
		return nil, err
	}

	if o.Binary {
		source := a.openBaseSource(ctx, f, base, o)
		defer source.close()
		packed.Written, err = a.writeBinaryDelta(ctx, packing, source.asBase(members), o)
	} else {
		packed.Written, err = writeBundle(ctx, packing, o)
	}
	if err != nil {
		return nil, withCoverHint(err, packing.Lock)
	}
	return packed, nil
}

func (a *App) readBase(ctx context.Context, f *fetcher, o PackOptions) (*lock.Lock, []bundle.Member, error) {
	base, members, err := bundle.OpenLock(ctx, a.Files, o.Since)
	if err != nil {
		return nil, nil, err
	}

	mayBeOnlyCopy := members == nil || isReadOnce(o.Since)
	if mayBeOnlyCopy && a.holdsBundleOf(ctx, o.Output, base) {
		return nil, nil, hint.Errorf("%s is the base itself, and the delta would replace it", o.Output).
			Hint("give -o another name")
	}

	if members == nil { // A lock does not list its layers.
		members, err = f.readMembers(ctx, f.withReadableSignatures(ctx, base))
	}
	return base, members, err
}

func isReadOnce(path string) bool { return path == input.StdinPath || atomicfile.IsStream(path) }

func (a *App) holdsBundleOf(ctx context.Context, output string, l *lock.Lock) bool {
	if output == StdoutPath || atomicfile.IsStream(output) {
		return false
	}

	held, _, err := bundle.OpenLock(ctx, a.Files, output)
	return err == nil && lock.Diff(held.Outline(), l.Outline()).Empty()
}

// writeBinaryDelta makes it in a temporary file, since parts and a reserved file need the size first.
func (a *App) writeBinaryDelta(
	ctx context.Context, packing *bundle.Packing, base delta.Base, o PackOptions,
) (bundle.Written, error) {
	dir, err := cacheDir(o.Registry.CacheDir)
	if err != nil {
		return bundle.Written{}, err
	}
	temp, err := atomicfile.Scratch(dir)
	if err != nil {
		return bundle.Written{}, err
	}
	defer temp.Discard()

	if err := a.makeBinaryDelta(ctx, temp, packing, base); err != nil {
		return bundle.Written{}, err
	}
	size, err := temp.Seek(0, io.SeekCurrent)
	if err != nil {
		return bundle.Written{}, err
	}

	return writeInOrder(ctx, o.Output, o.Stdout, size, o.PartSize, func(w io.Writer) error {
		_, err := buffer.Copy(w, io.NewSectionReader(temp, 0, size))
		return err
	})
}

// makeBinaryDelta passes the layer delta through a pipe.
func (a *App) makeBinaryDelta(ctx context.Context, w io.Writer, packing *bundle.Packing, base delta.Base) error {
	// Telling of a small item would be noise.
	const notable = 1 << 20
	options := delta.Options{Progress: packing.Progress, Whole: func(item bundle.Item, why string) {
		if item.Size >= notable {
			a.Console.Note("%s of %s travels whole: %s", phrase.Size(item.Size), item.Name, why)
		}
	}}
	packing.Progress = nil

	stream, toStream := io.Pipe()
	var group errgroup.Group
	group.Go(func() error {
		_, err := packing.WriteStream(ctx, toStream)
		_ = toStream.Close()
		return err
	})

	layered, err := bundle.ReadHead(ctx, "the delta", stream)
	if err == nil {
		err = delta.Make(ctx, w, layered, base, options)
	}
	if err == nil {
		_, err = io.Copy(io.Discard, stream)
	}

	// If the packing fails, this side only sees that its input is cut short. The other gets this side's error.
	_ = stream.CloseWithError(err)
	return cmp.Or(group.Wait(), err)
}

// baseSource reads a base's layers and files: from its bundle, or else from where they were downloaded.
type baseSource struct {
	*fetcher
	lock *lock.Lock
	// bundle is nil for a lock, a pipe or a compressed bundle. held has the digests of its items.
	bundle   *bundle.Bundle
	held     map[v1.Hash]bundle.Item
	programs string // the URL of Kubernetes' downloads
}

func (a *App) openBaseSource(ctx context.Context, f *fetcher, base *lock.Lock, o PackOptions) *baseSource {
	source := &baseSource{
		fetcher: f, lock: base, held: map[v1.Hash]bundle.Item{}, programs: f.programsURL(o.PlanOptions),
	}
	for _, entry := range base.Images {
		f.follow(entry)
	}
	if isReadOnce(o.Since) {
		return source
	}

	b, err := bundle.Open(ctx, a.Files, o.Since)
	if err != nil { // It is a lock.
		return source
	}

	source.bundle = b
	for _, item := range b.Items() {
		if b.Seekable() {
			source.held[item.Digest] = item
		}
	}
	return source
}

func (s *baseSource) close() {
	if s.bundle != nil {
		_ = s.bundle.Close()
	}
}

func (s *baseSource) asBase(members []bundle.Member) delta.Base {
	isOutOfReach := func(file lock.File) bool {
		_, isHeld := s.held[file.Digest]
		return !isHeld && carry.URLOf(s.programs, file) == ""
	}
	return delta.Base{Images: members, Files: slices.DeleteFunc(slices.Clone(s.lock.Files), isOutOfReach), Read: s.read}
}

func (s *baseSource) read(ctx context.Context, item bundle.Item) ([]byte, error) {
	data := make([]byte, item.Size)
	if held, isHeld := s.held[item.Digest]; isHeld {
		_, err := io.ReadFull(s.bundle.Content(held), data)
		return data, err
	}

	isIt := func(file lock.File) bool { return file.Path == item.Path }
	if i := slices.IndexFunc(s.lock.Files, isIt); i >= 0 {
		url := carry.URLOf(s.programs, s.lock.Files[i])
		return data, s.client.FetchPublished(ctx, sliceWriter(data), url, item.Descriptor)
	}
	return data, s.client.Layer(ctx, sliceWriter(data), ref.Split(item.Name), item.Descriptor)
}

type sliceWriter []byte

func (w sliceWriter) WriteAt(p []byte, offset int64) (int, error) { return copy(w[offset:], p), nil }
