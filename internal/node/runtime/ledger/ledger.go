// Package ledger remembers which names imgprep made, for runtimes that cannot label a name.
package ledger

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
)

// DefaultDir is where ledgers are kept.
const DefaultDir = "/var/lib/imgprep"

// Ledger is one runtime's record.
type Ledger struct {
	path   string
	images runtime.Finder
}

// New returns the ledger in dir of the runtime that has the given name and images.
func New(dir, runtimeName string, images runtime.Finder) Ledger {
	return Ledger{path: filepath.Join(dir, runtimeName+".json"), images: images}
}

// Claim records the names that are about to be made. It comes before the load, so that a killed
// load leaves no image unrecorded. A name that someone else made stays theirs.
func (l Ledger) Claim(ctx context.Context, imports []runtime.Import) error {
	return l.update(ctx, func(record file) error {
		for _, img := range imports {
			stored, err := l.images.Lookup(ctx, img.Name())
			if err != nil {
				return err
			}

			isForeign := stored != nil && stored.ID != record.IDs[img.Name()]
			if !isForeign {
				record.IDs[img.Name()] = img.Config.Digest.Hex
				record.claim(runtime.Claim{Name: img.Name(), Bundles: img.Bundles})
			}
		}
		return nil
	})
}

// ClaimPulled records the names that the runtime has made at imgprep's request.
func (l Ledger) ClaimPulled(ctx context.Context, images []runtime.Pulled) error {
	return l.update(ctx, func(record file) error {
		for _, img := range images {
			if _, isOwn := record.IDs[img.Ref.Key()]; isOwn || img.IsNew {
				record.IDs[img.Ref.Key()] = img.ID
			}
		}
		return nil
	})
}

// Owned returns the recorded names that still point at what was loaded, and that none of the containers uses.
func (l Ledger) Owned(ctx context.Context, containers []node.Container) ([]runtime.OwnedName, error) {
	record, err := l.read()
	if err != nil {
		return nil, err
	}

	var owned []runtime.OwnedName
	for _, name := range slices.Sorted(maps.Keys(record.IDs)) {
		stored, err := l.images.Lookup(ctx, name)
		if err != nil {
			return nil, err
		}

		isAsLoaded := stored != nil && stored.ID == record.IDs[name]
		if isAsLoaded && !IsUsed(stored, containers) {
			owned = append(owned, runtime.OwnedName{Name: name, ID: stored.ID})
		}
	}
	return owned, nil
}

// IsUsed reports whether any of the containers was made from an image.
func IsUsed(img *node.StoredImage, containers []node.Container) bool {
	return slices.ContainsFunc(containers, func(c node.Container) bool {
		return c.ImageID == img.ID || slices.Contains(img.Names, c.Image)
	})
}

// Remove takes names off the node with removeFromNode, and then out of the record.
func (l Ledger) Remove(ctx context.Context, names []runtime.OwnedName, removeFromNode func(name string) error) error {
	return l.update(ctx, func(record file) error {
		for _, owned := range names {
			if err := removeFromNode(owned.Name); err != nil {
				return err
			}
			delete(record.IDs, owned.Name)
			delete(record.Bundles, owned.Name)
		}
		return nil
	})
}
