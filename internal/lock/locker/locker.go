// Package locker looks up the digests of a draft, and reads back the documents that a lock names.
package locker

import (
	"context"
	"errors"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/parallel"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// Locker reads from a source.
type Locker struct {
	Source oci.Source
	Jobs   int // images at once
	Warn   func(format string, args ...any)
}

// remote is a source behind a network, which has cheaper ways to resolve a name.
type remote interface {
	ResolveWithShortTimeout(ctx context.Context, name ref.Name) (v1.Hash, error)
	ResolveWithoutManifest(ctx context.Context, name ref.Name) (v1.Hash, error)
	ResolveGuess(ctx context.Context, name ref.Name) (v1.Hash, error)
}

// Lock looks up every image and artifact of a draft. One that keep holds stays at its digest there. keep may be nil.
func (k Locker) Lock(ctx context.Context, draft, keep *lock.Lock) (*lock.Lock, error) {
	wanted := draft.Entries()
	lookups := make([]lookup, len(wanted))
	errs := parallel.Each(ctx, len(lookups), k.Jobs, func(i int) error {
		lookups[i] = lookup{Locker: k, draft: draft, keep: keep, entry: wanted[i]}
		return lock.About(wanted[i].Name, lookups[i].run(ctx))
	})
	if err := errors.Join(append(errs, ctx.Err())...); err != nil {
		return nil, err
	}

	l := *draft
	var found []lock.Entry
	for _, done := range lookups {
		if len(done.entry.Platforms) > 0 || done.entry.IsArtifact() {
			found = append(found, done.entry)
		}
		l.LeftOut = append(l.LeftOut, done.leftOut...)
		for _, warning := range done.warnings {
			k.Warn("an optional image is left out: %s", warning)
		}
	}

	l.SetEntries(found)
	if len(found) == 0 && len(wanted) > 0 {
		return nil, hint.Errorf("nothing to lock: every image is optional, and none could be fetched").
			Hint("add the images that the pods run, with --manifests or --image")
	}

	if err := k.addSignatures(ctx, &l, keep); err != nil {
		return nil, l.WithExcludeHint(err)
	}

	l.Sort()
	return &l, nil
}

// Check fails if a tag has moved, or upstream's signatures have changed, since the lock at path was written. It
// returns the changes beside that error.
func (k Locker) Check(ctx context.Context, l *lock.Lock, path string) ([]lock.Change, error) {
	moved, err := k.movedTags(ctx, l)
	if err != nil {
		return nil, err
	}
	if len(moved) > 0 {
		return moved, hint.Errorf("%s moved since %s was written", phrase.Count(len(moved), "tag"), path).
			Hint("run `imgprep lock` to update it; until then, pack uses the locked digests").No()
	}

	changed, err := k.changedSignatures(ctx, l)
	if err != nil || len(changed) == 0 {
		return nil, err
	}
	images := phrase.Count(len(changed), "image")
	return changed, hint.Errorf("the signatures of %s changed since %s was written", images, path).
		Hint("run `imgprep lock` to update it; until then, pack uses the locked signatures").No()
}

// Members reads the documents of every entry of a lock, by digest.
func (k Locker) Members(ctx context.Context, l *lock.Lock) ([]lock.Member, error) {
	return k.readEach(ctx, l, func(entry lock.Entry) (lock.Member, error) {
		return lock.ReadMember(ctx, k.Source, entry)
	})
}

// MembersOfBase is Members for a delta's base. It leaves out what can no longer be read of the signatures, and of the
// content from this host: both are replaced more often than images, and the delta is at worst larger.
func (k Locker) MembersOfBase(ctx context.Context, base *lock.Lock) ([]lock.Member, error) {
	members, err := k.readEach(ctx, base, func(entry lock.Entry) (lock.Member, error) {
		member, err := lock.ReadMember(ctx, k.Source, entry)
		switch {
		case err != nil && (entry.Archive != "" || entry.CannotBeSigned()):
			return lock.Member{}, ctx.Err()
		case err != nil && len(entry.Signatures) > 0:
			return lock.ReadMember(ctx, k.Source, entry.WithoutSignatures())
		default:
			return member, err
		}
	})
	return slices.DeleteFunc(members, func(m lock.Member) bool { return m.Name == "" }), err
}

func (k Locker) readEach(
	ctx context.Context, l *lock.Lock, read func(lock.Entry) (lock.Member, error),
) ([]lock.Member, error) {
	entries := l.Entries()
	members := make([]lock.Member, len(entries))
	errs := parallel.Each(ctx, len(members), k.Jobs, func(i int) (err error) {
		members[i], err = read(entries[i])
		return lock.About(entries[i].Name, err)
	})
	return members, errors.Join(errs...)
}

// movedTags returns the tags of a lock that point elsewhere in the registry, or nowhere.
func (k Locker) movedTags(ctx context.Context, l *lock.Lock) ([]lock.Change, error) {
	resolve := k.Source.Resolve
	if source, ok := k.Source.(remote); ok {
		resolve = source.ResolveWithoutManifest
	}

	entries := l.Entries()
	changes := make([]lock.Change, len(entries))
	errs := parallel.Each(ctx, len(changes), k.Jobs, func(i int) error {
		entry := entries[i]
		if l.Request.FindRunning(entry.Name).Digest != "" { // It does not follow its tag.
			return nil
		}
		changes[i] = lock.Change{Name: entry.Name, Field: "digest", From: entry.Digest.String(), To: "nothing"}

		current, err := resolve(ctx, entry.Origin())
		if errors.Is(err, oci.ErrNotFound) {
			return nil
		}
		changes[i].To = current.String()
		return lock.About(entry.Name, err)
	})
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}

	return slices.DeleteFunc(changes, func(c lock.Change) bool { return c.From == c.To }), nil
}
