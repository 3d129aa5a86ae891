package bundle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/parallel"
	"github.com/imgprep/imgprep/internal/progress"
	"github.com/imgprep/imgprep/internal/ref"
)

// Source gives verified layers.
type Source interface {
	// Layer may write a stretch of w again, after a fault.
	Layer(ctx context.Context, w io.WriterAt, name ref.Name, layer v1.Descriptor) error
	// Stream writes a layer in one pass, after Layer has succeeded for it.
	Stream(ctx context.Context, w io.Writer, layer v1.Descriptor) error
}

func track(p progress.Tracker, entries []entry) []progress.Report {
	out := make([]progress.Report, len(entries))
	for i, e := range entries {
		out[i] = p.Track(e.image.Name, e.blob.Size)
	}
	return out
}

// Packing is a bundle to be written.
type Packing struct {
	Lock   *lock.Lock
	Images []Member
	Source Source
	Jobs   int // layers at once
	// Omit holds the layers that a delta leaves to its base.
	Omit     map[v1.Hash]bool
	Key      *PrivateKey
	Progress progress.Tracker
}

// Written describes a finished bundle.
type Written struct {
	Files []string
	Size  int64
}

func (p *Packing) arrange() (*layout, error) {
	lockFile, err := p.Lock.Marshal()
	if err != nil {
		return nil, err
	}
	var sign func([]byte) ([]byte, error)
	if p.Key != nil {
		sign = p.Key.sign
	}
	return arrange(lockFile, p.Images, func(h v1.Hash) bool { return !p.Omit[h] }, sign)
}

// WriteFile replaces the bundle at path, in parts of partSize if that is not zero. After an error
// the earlier bundle is as it was.
func (p *Packing) WriteFile(ctx context.Context, path string, partSize int64) (Written, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return Written{}, hint.Errorf("%s is a folder", path).Hint("give -o a file's name")
	} else if err == nil && !info.Mode().IsRegular() && partSize == 0 { // a pipe or a device must not be replaced
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return Written{}, err
		}
		size, err := p.WriteStream(ctx, f)
		return Written{[]string{path}, size}, errors.Join(err, f.Close())
	}
	l, err := p.arrange()
	if err != nil {
		return Written{}, err
	}
	out, err := createOutput(path, l.size, partSize)
	if err != nil {
		return Written{}, err
	}
	defer out.discard()
	for _, e := range slices.Concat(l.head, l.layers) {
		if _, err := out.WriteAt(append(e.header(), e.data...), e.offset-block); err != nil {
			return Written{}, err
		}
	}
	// The largest layers start first, so that none is left to finish alone.
	layers := slices.SortedStableFunc(slices.Values(l.layers), func(a, b entry) int { return cmp.Compare(b.blob.Size, a.blob.Size) })
	if err := p.fetch(ctx, layers, func(e entry) io.WriterAt { return &flusher{out: out, base: e.offset} }, func(int) {}); err != nil {
		return Written{}, err
	}
	files, err := out.commit(ctx)
	return Written{files, l.size}, err
}

// fetch gets every layer, and reports the first failure of each image.
func (p *Packing) fetch(ctx context.Context, layers []entry, to func(entry) io.WriterAt, done func(i int)) error {
	reports := track(p.Progress, layers)
	errs := parallel.Each(ctx, len(layers), p.Jobs, func(i int) error {
		e := layers[i]
		err := p.Source.Layer(ctx, watched{to(e), reports[i]}, e.image.Ref, e.blob)
		if err == nil {
			done(i)
		}
		return err
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failed := map[string]bool{}
	for i, err := range errs {
		if name := layers[i].image.Name; err != nil && !failed[name] {
			failed[name], errs[i] = true, fmt.Errorf("%s: %w", name, err)
		} else {
			errs[i] = nil
		}
	}
	return errors.Join(errs...)
}

type watched struct {
	io.WriterAt
	report func(done int64)
}

func (w watched) WriteAt(p []byte, off int64) (int, error) {
	n, err := w.WriterAt.WriteAt(p, off)
	w.report(off + int64(n))
	return n, err
}

type nowhere struct{}

func (nowhere) WriteAt(p []byte, _ int64) (int, error) { return len(p), nil }

// WriteStream writes the bundle in one pass. Layers are fetched ahead, and each is verified before
// its first byte is written, since a pipe takes nothing back.
func (p *Packing) WriteStream(ctx context.Context, w io.Writer) (size int64, err error) {
	l, err := p.arrange()
	if err != nil {
		return 0, err
	}
	ready := make([]chan struct{}, len(l.layers))
	for i := range ready {
		ready[i] = make(chan struct{})
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return p.fetch(ctx, l.layers, func(entry) io.WriterAt { return nowhere{} }, func(i int) { close(ready[i]) })
	})
	group.Go(func() error {
		var pending []byte
		for _, e := range l.head {
			pending = append(pending, e.framed()...)
		}
		for i, e := range l.layers {
			select {
			case <-ready[i]:
			case <-ctx.Done():
				return ctx.Err()
			}
			if _, err := w.Write(append(pending, e.header()...)); err != nil {
				return err
			}
			if err := p.Source.Stream(ctx, w, e.blob); err != nil {
				return err
			}
			pending = make([]byte, padded(e.blob.Size)-e.blob.Size)
		}
		_, err := w.Write(append(pending, make([]byte, trailer)...))
		return err
	})
	return l.size, group.Wait()
}

// LayersOf returns the layers of images, for Packing.Omit.
func LayersOf(images []Member) map[v1.Hash]bool {
	layers := map[v1.Hash]bool{}
	for _, img := range images {
		for _, v := range img.Variants {
			for _, layer := range v.Layers {
				layers[layer.Digest] = true
			}
		}
	}
	return layers
}
