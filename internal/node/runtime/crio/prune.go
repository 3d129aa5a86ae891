package crio

import (
	"context"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/ledger"
)

// By CRI's definition, RemoveImage takes all of an image's names. Given a name, CRI-O takes only that one: see
// UntagImage in its internal/storage/image.go. firstNotKnownToUntag is the first release that was not read for it.
var firstNotKnownToUntag = release.NewVersion(1, 37, 0)

// givenNames leaves out the digest names that only follow from another name, if the store tells them apart.
func (r records) givenNames(img *node.StoredImage) []string {
	if record, isRecorded := r.images[img.ID]; isRecorded {
		return record.Names
	}
	return img.Names
}

// ownNames finds an image only by a name that it was given, which is a name that can be made and removed.
type ownNames struct{ rt *Runtime }

// Lookup implements runtime.Finder.
func (o ownNames) Lookup(ctx context.Context, name string) (*node.StoredImage, error) {
	img, err := o.rt.Lookup(ctx, name)
	if err != nil || img == nil || ref.Split(name).Digest == "" {
		return img, err
	}

	if !slices.Contains(o.rt.store.read().givenNames(img), name) {
		return nil, nil
	}
	return img, nil
}

// Owned implements runtime.Runtime.
func (rt *Runtime) Owned(ctx context.Context) ([]runtime.OwnedName, error) {
	containers, err := rt.Containers(ctx, nil)
	if err != nil {
		return nil, err
	}
	made, err := rt.ledger.Owned(ctx, containers)
	if err != nil {
		return nil, err
	}

	owned, err := rt.removable(ctx, made)
	if err != nil {
		return nil, err
	}

	for _, name := range rt.daemon.ownPins() {
		img, err := rt.Lookup(ctx, name)
		switch {
		case err != nil:
			return nil, err
		case img == nil:
			owned = append(owned, runtime.OwnedName{Name: name, PinOnly: true})
		case !hasName(owned, name) && !ledger.IsUsed(img, containers):
			owned = append(owned, runtime.OwnedName{Name: name, ID: img.ID, PinOnly: true})
		}
	}
	return owned, nil
}

func hasName(names []runtime.OwnedName, name string) bool {
	return slices.ContainsFunc(names, func(owned runtime.OwnedName) bool { return owned.Name == name })
}

// removable returns those of imgprep's names whose removal can take none of the user's along.
func (rt *Runtime) removable(ctx context.Context, made []runtime.OwnedName) ([]runtime.OwnedName, error) {
	stored := rt.store.read()
	isUsers := func(name string) bool { return !hasName(made, name) }

	var removable []runtime.OwnedName
	for _, owned := range made {
		img, err := rt.Lookup(ctx, owned.Name)
		switch {
		case err != nil:
			return nil, err
		case img == nil:
			continue
		case rt.isBefore(firstNotKnownToUntag):
			owned.Carries = runtime.CarriesDigests
		case slices.ContainsFunc(stored.givenNames(img), isUsers):
			continue
		default:
			owned.Carries = runtime.CarriesAll
		}
		removable = append(removable, owned)
	}
	return removable, nil
}

// Remove implements runtime.Runtime.
func (rt *Runtime) Remove(ctx context.Context, names []runtime.OwnedName) error {
	made := slices.DeleteFunc(slices.Clone(names), func(owned runtime.OwnedName) bool { return owned.PinOnly })
	if err := rt.ledger.Remove(ctx, made, func(name string) error { return rt.removeName(ctx, name) }); err != nil {
		return err
	}
	return rt.unpin(ctx, names)
}

func (rt *Runtime) removeName(ctx context.Context, name string) error {
	img, err := rt.Lookup(ctx, name)
	if err != nil || img == nil {
		return err
	}
	return rt.RemoveImage(ctx, name)
}

func (rt *Runtime) unpin(ctx context.Context, names []runtime.OwnedName) error {
	isObsolete := func(pin string) bool { return hasName(names, pin) }
	if !slices.ContainsFunc(rt.daemon.ownPins(), isObsolete) {
		return nil
	}

	lock, err := rt.lockSettings(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()

	pins, err := rt.daemon.pinList(slices.DeleteFunc(rt.daemon.ownPins(), isObsolete))
	if err != nil {
		return err
	}
	if err := rt.daemon.writePins(pins); err != nil {
		return err
	}

	if rt.noReload != nil {
		rt.note("changed %s, which takes effect when CRI-O restarts: %v", rt.daemon.pinFile(), rt.noReload)
		return nil
	}
	rt.note("removed the pins from %s", rt.daemon.pinFile())
	if !rt.can.Pins {
		return nil
	}
	return rt.applyPins(ctx, pins)
}

// Claims implements runtime.Runtime.
func (rt *Runtime) Claims(ctx context.Context) ([]runtime.Claim, error) {
	return rt.ledger.Claims(ctx, rt.daemon.ownPins()...)
}

// Reclaim implements runtime.Runtime.
func (rt *Runtime) Reclaim(ctx context.Context, changes []runtime.Claim) error {
	return rt.ledger.Reclaim(ctx, changes)
}

// Home implements runtime.Runtime.
func (*Runtime) Home() string { return release.CRIO }
