package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/parallel"
	"github.com/imgprep/imgprep/internal/planning"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/registry"
	"github.com/imgprep/imgprep/internal/report"
	"github.com/imgprep/imgprep/resolver"
)

// lockedImage is what the registry has of one image of a plan.
type lockedImage struct {
	entry   lock.Entry // without platforms if all of it is left out
	leftOut []lock.LeftOut
}

// newLock looks up every image of the plan. One that keep holds stays at its digest there.
func (a *App) newLock(ctx context.Context, f *fetcher, result *planning.Result, keep *lock.Lock) (*lock.Lock, error) {
	plan := result.Plan
	images := make([]lockedImage, len(plan.Images))
	errs := parallel.Each(ctx, len(images), f.jobs, func(i int) (err error) {
		images[i], err = f.lockImage(ctx, plan.Images[i], plan.Arch, keep)
		return aboutImage(plan.Images[i].Name, err)
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	l := result.NewLock()
	for _, img := range images {
		if len(img.entry.Platforms) > 0 {
			l.Images = append(l.Images, img.entry)
		}
		l.LeftOut = append(l.LeftOut, img.leftOut...)
	}
	l.Sort()

	for _, left := range l.LeftOut {
		a.Console.Warn("a cover image is left out: %s", report.LeftOut(left))
		if left.Why == lock.NotAsked {
			l.Doubts = append(l.Doubts, lock.Doubt{
				What: "a cover image is left out: " + report.LeftOut(left),
				Fix:  "lock or pack again without --offline",
			})
		}
	}
	return result.WithUses(l), nil
}

func (f *fetcher) lockImage(
	ctx context.Context, planned resolver.Image, arches []string, keep *lock.Lock,
) (lockedImage, error) {
	var locked lockedImage
	img, err := f.readTop(ctx, planned.Name, keep)
	if err != nil {
		err = locked.leaveOut(planned, "", err)
		return locked, err
	}

	img.NamedArch = planned.Arch
	if planned.Arch != "" {
		arches = []string{planned.Arch}
	}
	for _, arch := range arches {
		variant, err := oci.Select(ctx, f.client, &img, arch)
		if err == nil {
			img.Variants = append(img.Variants, variant)
			continue
		}
		if err := locked.leaveOut(planned, arch, err); err != nil {
			return locked, err
		}
	}

	locked.entry = bundle.NewMember(lock.NewEntry(planned), img).Entry
	return locked, nil
}

func (f *fetcher) readTop(ctx context.Context, image string, keep *lock.Lock) (oci.Image, error) {
	digest, err := f.digestOf(ctx, image, keep)
	if err != nil {
		return oci.Image{}, err
	}
	return oci.ReadTop(ctx, f.client, ref.Split(image), digest)
}

func (f *fetcher) digestOf(ctx context.Context, image string, keep *lock.Lock) (v1.Hash, error) {
	if kept, ok := keep.Find(image); ok {
		return kept.Digest, nil
	}
	return f.client.Tag(ctx, ref.Split(image))
}

// leaveOut records a cover image that is not to be had, for one architecture or with "" for
// all. In any other case it returns the cause.
func (l *lockedImage) leaveOut(planned resolver.Image, arch string, cause error) error {
	why := whyAbsent(cause)
	if why == "" || planned.Required {
		return cause
	}

	l.leftOut = append(l.leftOut, lock.LeftOut{Name: planned.Name, Arch: arch, Why: why})
	return nil
}

// whyAbsent is empty unless the error proves that there is no such image, or the user forbade the
// question. A failure to ask proves nothing.
func whyAbsent(err error) string {
	switch {
	case errors.Is(err, cache.ErrMissing):
		return lock.NotAsked
	case registry.IsNotFound(err):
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

// readMembers reads the documents of every image of a lock, by digest.
func (f *fetcher) readMembers(ctx context.Context, l *lock.Lock) ([]bundle.Member, error) {
	members := make([]bundle.Member, len(l.Images))
	errs := parallel.Each(ctx, len(members), f.jobs, func(i int) (err error) {
		members[i], err = bundle.ReadMember(ctx, f.client, l.Images[i])
		return aboutImage(l.Images[i].Name, err)
	})
	return members, errors.Join(errs...)
}

// movedTags returns the tags of a lock that point elsewhere in the registry, or nowhere.
func (f *fetcher) movedTags(ctx context.Context, l *lock.Lock) ([]lock.Change, error) {
	changes := make([]lock.Change, len(l.Images))
	errs := parallel.Each(ctx, len(changes), f.jobs, func(i int) error {
		entry := l.Images[i]
		changes[i] = lock.Change{Name: entry.Name, Field: "digest", From: entry.Digest.String(), To: "nothing"}

		current, err := f.client.Tag(ctx, ref.Split(entry.Name))
		if registry.IsNotFound(err) {
			return nil
		}
		changes[i].To = current.String()
		return aboutImage(entry.Name, err)
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	return slices.DeleteFunc(changes, func(c lock.Change) bool { return c.From == c.To }), nil
}

func aboutImage(image string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", image, err)
}
