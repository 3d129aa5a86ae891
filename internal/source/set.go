package source

import (
	"context"
	"io"
	"path/filepath"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Set is the sources of one command. It opens each once, when it is first needed.
type Set struct {
	Files *input.Reader
	// ScratchDir returns where a compressed or piped archive is unpacked.
	ScratchDir func() (string, error)

	opened map[string]file
	charts *chart.Fetcher

	mu      sync.Mutex
	closers []func()
}

func (s *Set) onClose(release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closers = append(s.closers, release)
}

// Close releases all that was opened.
func (s *Set) Close() {
	for _, release := range slices.Backward(s.closers) {
		release()
	}
}

func (s *Set) open(ctx context.Context, value string, mayBeRuntime bool) (f file, err error) {
	f, isOpen := s.opened[value]
	switch {
	case isOpen:
		return f, nil
	case mayBeRuntime && project.IsStore(value):
		f.store, err = s.openRuntime(ctx, value)
	default:
		f, err = s.openFile(ctx, value)
	}
	if err != nil {
		return file{}, err
	}

	if s.opened == nil {
		s.opened = map[string]file{}
	}
	s.opened[value] = f
	return f, nil
}

// ImagesFrom reads a path of --images-from.
func (s *Set) ImagesFrom(ctx context.Context, path string) (*plan.ImageFile, error) {
	f, err := s.open(ctx, path, false)
	if err != nil {
		return nil, err
	}
	return f.contents()
}

// Request says where a command may read.
type Request struct {
	Settings project.Settings
	Registry *registry.Client
	// MayLack reports whether a path is only a lock's, which travels without its files.
	MayLack func(path string) bool
}

// Local returns the archives of --images-from, and then the stores of --source.
func (s *Set) Local(ctx context.Context, r Request) (*Chain, error) {
	chain := &Chain{Own: map[string]Store{}}

	for i, value := range slices.Concat(r.Settings.ImagesFrom, r.Settings.Source) {
		isSource := i >= len(r.Settings.ImagesFrom)
		if _, isOpen := s.opened[value]; !isOpen && r.MayLack(value) {
			continue
		}

		switch f, err := s.open(ctx, value, isSource); {
		case err != nil:
			return nil, err
		case f.store != nil:
			chain.Stores = append(chain.Stores, f.store)
		case isSource:
			return nil, hint.Errorf("--source %s is not an archive, an OCI layout or a bundle", value).
				Hint("a list of names goes to --images-from")
		}
	}
	return chain, nil
}

// Charts returns the one fetcher of charts.
func (s *Set) Charts(ctx context.Context, r Request) (*chart.Fetcher, error) {
	if s.charts != nil {
		return s.charts, nil
	}

	local, err := s.Local(ctx, r)
	if err != nil {
		return nil, err
	}
	s.charts = &chart.Fetcher{Client: r.Registry, Local: local, Plugin: render.PullByPlugin}
	return s.charts, nil
}

// Chain returns the source of a lock's entries. It asks no registry for those that were never in one.
func (s *Set) Chain(ctx context.Context, r Request, entries []lock.Entry) (*Chain, error) {
	chain, err := s.Local(ctx, r)
	if err != nil {
		return nil, err
	}
	chain.Registry = r.Registry

	charts, err := s.Charts(ctx, r)
	if err != nil {
		return nil, err
	}

	for _, entry := range entries {
		switch name := entry.Origin().String(); {
		case entry.Archive != "":
			chain.Own[name] = archiveNamed(entry.Archive, chain.Stores)
		case chart.HasNoHost(entry.Name):
			chain.Own[name] = namedStore{Source: charts.Source(ctx, *entry.Artifact.Chart), name: entry.Name}
		}
	}
	return chain, nil
}

func archiveNamed(base string, stores []Store) Store {
	var same []Store
	for _, store := range stores {
		if filepath.Base(store.Name()) == base {
			same = append(same, store)
		}
	}

	if len(same) == 0 {
		return absentArchive(base)
	}
	return namedStore{Source: &Chain{Stores: same}, name: same[0].Name()}
}

type namedStore struct {
	oci.Source
	name string
}

func (s namedStore) Name() string { return s.name }

// absentArchive is one that a lock names, and this host lacks.
type absentArchive string

func (a absentArchive) Name() string { return string(a) }

func (a absentArchive) Resolve(context.Context, ref.Name) (v1.Hash, error) {
	return v1.Hash{}, hint.Errorf("it was locked from %s, which is %w", a, oci.ErrNotFound).
		Hint("put that file back, or give --source a place that has the image")
}

func (a absentArchive) Open(ctx context.Context, name ref.Name, _ v1.Descriptor) (io.ReadCloser, error) {
	_, err := a.Resolve(ctx, name)
	return nil, err
}
