package app

import (
	"context"
	"io"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/lock/locker"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/verdict"
)

// LockOptions are the options of Lock.
type LockOptions struct {
	PlanOptions
	// Keep leaves the images that are locked already at their digests.
	Keep bool
	// Stdout takes the lock if LockPath is "-".
	Stdout io.Writer
}

// Lock looks up every image's digests and writes the lock. It returns what differs from the lock
// that it replaced, if there was one.
func (a *App) Lock(ctx context.Context, o LockOptions) (lock.Changes, error) {
	defer a.addFetcher(&o.PlanOptions).close()

	purpose := plan.ReplaceLock
	if o.Keep {
		purpose = plan.UpdateLock
	}
	result, err := a.resolve(ctx, o.locking(o.Keep), purpose)
	if err != nil {
		return lock.Changes{}, err
	}

	carried, err := o.fetcher.filesOf(ctx, result)
	if err != nil {
		return lock.Changes{}, err
	}
	k, err := o.fetcher.lockerOf(ctx, result.Inputs, result.Draft)
	if err != nil {
		return lock.Changes{}, err
	}

	var keep *lock.Lock
	if o.Keep {
		keep = result.Lock
	}
	files, err := carried.ForLock(ctx, keep)
	if err != nil {
		return lock.Changes{}, err
	}
	l, err := k.Lock(ctx, result.Draft, keep)
	if err != nil {
		return lock.Changes{}, err
	}

	result.AddDoubts(l)
	l.SetFiles(files)
	if err := a.foresee(ctx, k, l, result.Settings.Site); err != nil {
		return lock.Changes{}, err
	}
	return a.writeLock(ctx, l, result.Inputs, o.Stdout)
}

// locking returns the options of a command that may write a lock, and so reads the images of controllers.
func (o PlanOptions) locking(keep bool) PlanOptions {
	o.readControllers = func(
		ctx context.Context, in *plan.Inputs, draft *lock.Lock, images []string,
	) ([]lock.Controller, error) {
		k, err := o.fetcher.lockerOf(ctx, in, draft)
		if err != nil {
			return nil, err
		}
		return k.ReadControllers(ctx, locker.Reading{Draft: draft, Images: images, Old: in.Lock, Keep: keep})
	}
	return o.online()
}

func (a *App) writeLock(
	ctx context.Context, l *lock.Lock, inputs *plan.Inputs, stdout io.Writer,
) (lock.Changes, error) {
	path := inputs.LockPath
	if path == StdoutPath {
		data, err := l.Marshal()
		if err == nil {
			_, err = stdout.Write(data)
		}
		return lock.Changes{}, err
	}

	if !atomicfile.IsStream(path) && len(bundle.Files(ctx, path)) > 1 {
		return lock.Changes{}, hint.Errorf("%s is the name of a bundle in parts", path).Hint("give -o another name")
	}
	if err := l.Save(path); err != nil {
		return lock.Changes{}, err
	}

	a.Console.Note("%s locks %s", path, l.Summary())
	if inputs.Lock == nil {
		return lock.Changes{}, nil
	}

	changes := lock.Diff(inputs.Lock, l)
	changes.AddFiles(inputs.Lock.Files, l.Files)
	return changes, nil
}

// CheckLock fails if the lock no longer matches the request, or if a tag has moved. It returns the
// moved tags beside that error.
func (a *App) CheckLock(ctx context.Context, o PlanOptions) (changes lock.Changes, err error) {
	defer a.addFetcher(&o).close()

	result, err := a.resolve(ctx, o.online(), plan.UpdateLock)
	if err != nil {
		return changes, err
	}

	path := result.LockPath
	if result.Lock == nil {
		return changes, hint.Errorf("there is no %s", path).Hint("run `imgprep lock`").No()
	}
	if err := result.Stale(); err != nil {
		return changes, err
	}
	if err := a.checkLockedFiles(ctx, result, o); err != nil {
		return changes, err
	}

	l, err := result.Locked()
	if err != nil {
		return changes, err
	}
	result.NoteIfBehind(l)
	if o.Registry.Offline {
		a.Console.Note("%s matches your settings; its tags were not looked up", path)
		return changes, nil
	}

	k, err := o.fetcher.lockerOf(ctx, result.Inputs, l)
	if err != nil {
		return changes, err
	}

	if changes.Changed, err = k.Check(ctx, l.WithoutUnlocked(), path); err == nil {
		a.Console.Note("%s matches your settings, and no tag has moved", path)
	}
	return changes, err
}

func (a *App) checkLockedFiles(ctx context.Context, result *plan.Result, o PlanOptions) error {
	if !result.Settings.CarriesFiles() && len(result.Lock.Files) == 0 { // Then no cache is needed.
		return nil
	}

	carried, err := o.fetcher.filesOf(ctx, result)
	if err != nil {
		return err
	}
	return carried.CheckLock(ctx, o.Registry.Offline)
}

// foresee says, while there is still a network, what a lock will lead to behind the gap.
func (a *App) foresee(ctx context.Context, k locker.Locker, l *lock.Lock, stated project.Site) error {
	const namesShown = 6

	var names []string
	for _, entry := range l.Images {
		if entry.OwnDigest {
			names = append(names, entry.Name)
		}
	}
	if len(names) > 0 {
		a.Console.Note("the source of %s has the image ID but not upstream's digest, so a pod that uses that digest "+
			"will not start; use the tag in the pod", phrase.Some(names, namesShown))
	}

	site, err := parseSite(stated)
	if err != nil {
		return err
	}
	a.warn(append(verdict.ForeseeLock(l), publish.Foresee(l, site.destination())...))

	a.noteWholeIndexes(ctx, k, l)
	return nil
}

// noteWholeIndexes says what it costs that the pods can pull by the digests that they name.
func (a *App) noteWholeIndexes(ctx context.Context, k locker.Locker, l *lock.Lock) {
	for _, entry := range l.Images {
		if !entry.WholeIndex || ref.Split(entry.Name).Digest == "" || ref.HasAll(l.Request.Arch) {
			continue
		}

		member, err := lock.ReadMember(ctx, k.Source, entry.WithoutSignatures())
		if more := member.SizeOfOthers(); err == nil && more > 0 { // Whatever packs it reports a failure.
			repo := ref.Split(entry.Name).Repo
			a.Console.Note("a pod uses %s by its multi-platform digest, so every platform is packed, which adds %s; "+
				"if you will not push it to a registry, give --image-arch '%[1]s=%[3]s'", repo, phrase.Size(more),
				strings.Join(l.Arch, ","))
		}
	}
}
