package locker

// This file reads the images of controllers, and lets the registries settle the names in them.

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/imgprep/imgprep/internal/image/embedded"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/parallel"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// Reading is a request to read controllers.
type Reading struct {
	// Draft has the Images, and none that were found in one.
	Draft  *lock.Lock
	Images []string
	// Old may be nil. With Keep, its images stay at their digests, and what it has read is not read again.
	Old  *lock.Lock
	Keep bool
}

func (r Reading) kept() *lock.Lock {
	if r.Keep {
		return r.Old
	}
	return nil
}

// hosts are the registries that the request names itself.
func (r Reading) hosts() []string {
	var hosts []string
	for _, entry := range r.Draft.Images {
		hosts = append(hosts, ref.Split(entry.Name).Host())
	}
	return hosts
}

// ReadControllers returns what each image names. One whose layers cannot be read is a warning, and one that is absent
// is left to Lock. They are read in turn, since a program is held in memory.
func (k Locker) ReadControllers(ctx context.Context, r Reading) ([]lock.Controller, error) {
	lookups := make([]lookup, len(r.Images))
	errs := parallel.Each(ctx, len(lookups), k.Jobs, func(i int) error {
		entry, _ := r.Draft.Find(r.Images[i])
		lookups[i] = lookup{Locker: k, draft: r.Draft, keep: r.kept(), entry: entry}
		if err := lookups[i].run(ctx); whyAbsent(err) == "" {
			return lock.About(entry.Name, err)
		}
		return nil
	})
	if err := errors.Join(append(errs, ctx.Err())...); err != nil {
		return nil, err
	}

	var controllers []lock.Controller
	for _, done := range lookups {
		if len(done.entry.Platforms) == 0 {
			continue
		}
		controller, _ := r.kept().Controller(done.entry.Name)
		if !controller.Covers(done.entry) {
			controller = k.readController(ctx, r, done.entry)
		}
		controller.Found = k.withoutAbsent(ctx, r, controller.Found)
		controllers = append(controllers, controller)
	}
	return controllers, ctx.Err()
}

func (k Locker) readController(ctx context.Context, r Reading, entry lock.Entry) lock.Controller {
	const namesShown = 3
	controller := lock.Controller{Image: entry.Name, Digest: entry.Digest}
	for _, platform := range entry.Platforms {
		controller.Arch = append(controller.Arch, platform.Arch)
	}

	search := embedded.Search{Image: entry.Origin(), Hosts: r.hosts()}
	member, err := lock.ReadMember(ctx, k.Source, entry)
	for _, variant := range embedded.WorthReading(member.Variants) {
		err = cmp.Or(err, search.Read(ctx, k.Source, variant))
	}
	for _, name := range search.Names {
		controller.Found = append(controller.Found, lock.Found{Name: name.Spelling, Where: name.Where})
	}

	if err != nil && ctx.Err() == nil {
		k.Warn("cannot read all of %s for the images that it may start: %v", entry.Name, err)
		// A passing fault must not take images out of a lock.
		old, _ := r.Old.Controller(entry.Name)
		controller.Partial, controller.Found = true, append(controller.Found, old.Found...)
	}
	slices.SortStableFunc(controller.Found, func(a, b lock.Found) int { return cmp.Compare(a.Name, b.Name) })
	controller.Found = slices.CompactFunc(controller.Found, func(a, b lock.Found) bool { return a.Name == b.Name })

	var elsewhere []string
	for _, name := range search.Elsewhere {
		elsewhere = append(elsewhere, name.Spelling)
	}
	if len(elsewhere) > 0 {
		k.Warn("%s names %s, whose registry is not contacted, since no other image in your settings is from there; "+
			"if it starts such an image, give that to --image", entry.Name, phrase.Some(elsewhere, namesShown))
	}
	return controller
}

// withoutAbsent drops the names that are no image. It does not ask about one that is excluded. One that was locked
// before, or that gets no answer, stays, so that Lock says why if it leaves it out.
func (k Locker) withoutAbsent(ctx context.Context, r Reading, names []lock.Found) []lock.Found {
	excluded, _ := ref.ParsePatterns(r.Draft.Request.Exclude) // They were checked when the plan was made.
	isAbsent := make([]bool, len(names))
	parallel.Each(ctx, len(names), k.Jobs, func(i int) error {
		full := ref.Full(names[i].Name)
		_, wasLocked := r.Old.Find(full)
		_, isPlanned := r.Draft.Find(full)
		isAbsent[i] = !wasLocked && !isPlanned && !excluded.Match(full) && k.lacksImage(ctx, ref.Split(full))
		return nil
	})

	var others []lock.Found
	for i, name := range names {
		if !isAbsent[i] {
			others = append(others, name)
		}
	}
	return others
}

// lacksImage reports whether the source says that there is no such image. The name may be a chart's.
func (k Locker) lacksImage(ctx context.Context, name ref.Name) bool {
	resolve := k.Source.Resolve
	if source, ok := k.Source.(remote); ok {
		resolve = source.ResolveGuess
	}
	digest, err := resolve(ctx, name)
	if err != nil {
		why := whyAbsent(err)
		return why != "" && why != lock.NotAsked
	}
	top, err := oci.Walker{Source: k.Source, Name: name}.Manifest(ctx, digest)
	return err == nil && !top.MayBeImage()
}
