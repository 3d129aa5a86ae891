// Package source decides where each image, artifact and chart is read from: an archive, a bundle, this host's runtime,
// or else a registry.
package source

import (
	"context"
	"errors"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Store is a source on this host.
type Store interface {
	oci.Source
	// Name is what messages call it.
	Name() string
}

// Chain is an oci.Source that looks in each store, and then in the registry.
type Chain struct {
	Stores []Store
	// Registry may be nil.
	Registry *registry.Client
	// Own has the names that are in no registry, each with where it is looked for first.
	Own map[string]Store
}

// first returns the answer of the first place that has something. If none has, the error says what they hold instead.
func first[T any](
	c *Chain, name ref.Name, local func(Store) (T, error), remote func() (T, error),
) (found T, err error) {
	stores := c.Stores
	own, isOwn := c.Own[name.String()]
	if isOwn {
		stores = append([]Store{own}, stores...)
	}

	var absences []error
	for _, store := range stores {
		if found, err = local(store); !errors.Is(err, oci.ErrNotFound) {
			return found, err
		}
		absences = append(absences, err)
	}

	if isOwn || c.Registry == nil {
		return found, append(absences, oci.ErrNotFound)[0]
	}
	if found, err = remote(); err != nil {
		return found, withHintsOf(absences, err)
	}
	return found, nil
}

// withHintsOf takes no more than the hints, since only the registry's answer tells whether an image exists.
func withHintsOf(absences []error, err error) error {
	for _, advice := range slices.Compact(hint.Of(errors.Join(absences...))) {
		err = hint.Wrap(err).Hint("%s", advice)
	}
	return err
}

type resolveFunc func(*registry.Client, context.Context, ref.Name) (v1.Hash, error)

func (c *Chain) resolve(ctx context.Context, name ref.Name, remote resolveFunc) (v1.Hash, error) {
	return first(c, name,
		func(store Store) (v1.Hash, error) { return store.Resolve(ctx, name) },
		func() (v1.Hash, error) { return remote(c.Registry, ctx, name) })
}

// Resolve implements oci.Source.
func (c *Chain) Resolve(ctx context.Context, name ref.Name) (v1.Hash, error) {
	return c.resolve(ctx, name, (*registry.Client).Resolve)
}

// ResolveWithShortTimeout is as for a registry.Client.
func (c *Chain) ResolveWithShortTimeout(ctx context.Context, name ref.Name) (v1.Hash, error) {
	return c.resolve(ctx, name, (*registry.Client).ResolveWithShortTimeout)
}

// ResolveWithoutManifest is as for a registry.Client.
func (c *Chain) ResolveWithoutManifest(ctx context.Context, name ref.Name) (v1.Hash, error) {
	return c.resolve(ctx, name, (*registry.Client).ResolveWithoutManifest)
}

// ResolveGuess is as for a registry.Client.
func (c *Chain) ResolveGuess(ctx context.Context, name ref.Name) (v1.Hash, error) {
	return c.resolve(ctx, name, (*registry.Client).ResolveGuess)
}

// Open implements oci.Source.
func (c *Chain) Open(ctx context.Context, name ref.Name, blob v1.Descriptor) (io.ReadCloser, error) {
	return first(c, name,
		func(store Store) (io.ReadCloser, error) { return store.Open(ctx, name, blob) },
		func() (io.ReadCloser, error) { return c.Registry.Open(ctx, name, blob) })
}

// Fetch implements oci.Fetcher. What a store has does not enter the cache.
func (c *Chain) Fetch(ctx context.Context, w io.WriterAt, name ref.Name, blob v1.Descriptor) error {
	_, err := first(c, name,
		func(store Store) (bool, error) { return true, fetchFrom(ctx, w, store, name, blob) },
		func() (bool, error) { return true, c.Registry.Fetch(ctx, w, name, blob) })
	return err
}

func fetchFrom(ctx context.Context, w io.WriterAt, store Store, name ref.Name, blob v1.Descriptor) error {
	err := oci.Fetch(ctx, w, store, name, blob)
	if errors.Is(err, oci.ErrMismatch) && len(hint.Of(err)) == 0 {
		return hint.Errorf("%s is damaged: the layer %s does not match its digest", store.Name(), blob.Digest).
			Hint("copy, save or pull it again")
	}
	return err
}

// Links implements oci.Referrers. A name that is in no registry has only the signatures that a bundle has of it.
func (c *Chain) Links(ctx context.Context, name ref.Name, subject v1.Hash) ([]oci.Link, error) {
	ofStore := func(store Store) ([]oci.Link, error) {
		if referrers, knows := store.(oci.Referrers); knows {
			return referrers.Links(ctx, name, subject)
		}
		return nil, oci.ErrNotFound
	}

	links, err := first(c, name, ofStore, func() ([]oci.Link, error) { return c.Registry.Links(ctx, name, subject) })
	own := c.Own[name.String()]
	if own == nil || !errors.Is(err, oci.ErrNotFound) {
		return links, err
	}

	isItsBundle := func(store Store) bool {
		_, isBundle := store.(oci.Referrers)
		return isBundle && store.Name() == own.Name()
	}
	if slices.ContainsFunc(c.Stores, isItsBundle) {
		return nil, hint.Errorf("%s was packed without them", own.Name()).
			Hint("pack it again with --signatures, or leave that out here")
	}
	return nil, nil
}
