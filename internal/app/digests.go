// Package app holds imgprep's workflows.
package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/parallel"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/registry"
	"github.com/imgprep/imgprep/resolver"
)

// Registry looks images up for a lock.
type Registry struct{ *registry.Client }

// Pin fills a new lock with the plan's images. An image that keep holds stays at its digest there.
func (c Registry) Pin(ctx context.Context, l *lock.Lock, plan *resolver.Plan, keep *lock.Lock) error {
	images, leftOut := make([]lock.Entry, len(plan.Images)), make([][]lock.LeftOut, len(plan.Images))
	errs := parallel.Each(ctx, len(images), c.Jobs, func(i int) (err error) {
		images[i], leftOut[i], err = c.pin(ctx, plan.Images[i], plan.Arch, keep)
		return about(plan.Images[i].Name, err)
	})
	if err := errors.Join(errs...); err != nil {
		return err
	}
	l.Images = slices.DeleteFunc(images, func(img lock.Entry) bool { return len(img.Platforms) == 0 })
	l.LeftOut = slices.Concat(leftOut...)
	l.Sort()
	return nil
}

func (c Registry) pin(ctx context.Context, planned resolver.Image, arches []string, keep *lock.Lock) (lock.Entry, []lock.LeftOut, error) {
	img := bundle.Member{Entry: lock.NewEntry(planned), Image: oci.Image{Ref: ref.Split(planned.Name), NamedArch: planned.Arch}}
	var leftOut []lock.LeftOut
	excuse := func(arch string, err error) error {
		why := absence(err)
		if why == "" || planned.Required {
			return err
		}
		leftOut = append(leftOut, lock.LeftOut{Name: planned.Name, Arch: arch, Why: why})
		return nil
	}
	if err := c.top(ctx, &img, keep); err != nil {
		err = excuse("", err)
		return img.Entry, leftOut, err
	}
	if planned.Arch != "" {
		arches = []string{planned.Arch}
	}
	for _, arch := range arches {
		if v, err := oci.Select(ctx, c, &img.Image, arch); err == nil {
			img.Platforms, img.Variants = append(img.Platforms, bundle.PlatformOf(v)), append(img.Variants, v)
		} else if err := excuse(arch, err); err != nil {
			return img.Entry, nil, err
		}
	}
	if whole := img.Whole().Digest; whole != img.Digest {
		img.Packed = whole.String()
	}
	return img.Entry, leftOut, nil
}

func (c Registry) top(ctx context.Context, img *bundle.Member, keep *lock.Lock) (err error) {
	if kept, ok := keep.Find(img.Name); ok {
		img.Digest = kept.Digest
	} else if img.Digest, err = c.Tag(ctx, img.Ref); err != nil {
		return err
	}
	data, err := c.Manifest(ctx, img.Ref, img.Digest)
	if err == nil {
		img.Top, err = oci.Identify(data)
	}
	return err
}

// absence says why an image is not to be had, if that is certain. A failure to ask is no absence.
func absence(err error) string {
	switch {
	case registry.IsNotFound(err), errors.Is(err, cache.ErrMissing):
		return "not found"
	case registry.IsDenied(err):
		return "not found, or not public" // Some registries do not tell the two apart.
	case errors.Is(err, oci.ErrNoPlatform):
		return "not built for this architecture"
	case errors.Is(err, oci.ErrSchema1):
		return "only in the schema 1 format"
	}
	return ""
}

// Walk reads the documents of every image of a lock, by digest.
func (c Registry) Walk(ctx context.Context, l *lock.Lock) ([]bundle.Member, error) {
	images := make([]bundle.Member, len(l.Images))
	errs := parallel.Each(ctx, len(images), c.Jobs, func(i int) (err error) {
		images[i], err = bundle.ReadMember(ctx, c, l.Images[i])
		return about(l.Images[i].Name, err)
	})
	return images, errors.Join(errs...)
}

// Moved returns the tags of a lock that now point elsewhere, or nowhere.
func (c Registry) Moved(ctx context.Context, l *lock.Lock) ([]lock.Change, error) {
	changes := make([]lock.Change, len(l.Images))
	errs := parallel.Each(ctx, len(changes), c.Jobs, func(i int) error {
		img := l.Images[i]
		now, err := c.Tag(ctx, ref.Split(img.Name))
		changes[i] = lock.Change{Name: img.Name, Field: "digest", From: img.Digest.String(), To: now.String()}
		if registry.IsNotFound(err) {
			changes[i].To, err = "nothing", nil
		}
		return about(img.Name, err)
	})
	return slices.DeleteFunc(changes, func(c lock.Change) bool { return c.From == c.To }), errors.Join(errs...)
}

func about(image string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", image, err)
	}
	return nil
}
