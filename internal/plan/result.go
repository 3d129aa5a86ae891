package plan

import (
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/resolver"
)

// Result is the user's request with its plan.
type Result struct {
	*Inputs
	Plan *resolver.Plan
	// Draft is the plan as a lock, which need not have digests.
	Draft *lock.Lock

	// These are nil if the plan is the lock's.
	request *resolver.Request
	addOns  *addOns
}

// IsResolved is false if the lock stands in for any of the plan.
func (r *Result) IsResolved() bool { return r.request != nil && !r.isBareLock() }

// Stale returns an error that says how the lock file differs from the plan, or nil if it locks just that plan.
func (r *Result) Stale() error {
	const changesShown = 6

	// Charts are compared as such, so a lock from before they were carried stays in use.
	changes := lock.Diff(r.Lock.WithoutRendered(), r.Draft.WithoutRendered())
	changes.Changed = append(changes.Changed, r.changedContent()...)
	if changes.Empty() {
		return nil
	}
	return hint.Errorf("%s no longer matches "+
		"your settings: %s", r.LockPath, phrase.Some(changes.Lines(), changesShown)).
		Hint("run `imgprep lock --keep`; without --keep, it also follows the tags that have moved").No()
}

// MatchesLock reports whether there is a lock file for just this plan.
func (r *Result) MatchesLock() bool { return r.Lock != nil && r.Stale() == nil }

// Locked returns the plan with every digest that the lock file has of it. A lock that has fallen behind its
// inputs is an error, unless flags ask for something else anyway. No flag makes the old digest of a rebuilt archive
// one to judge by.
func (r *Result) Locked() (*lock.Lock, error) {
	if r.Lock == nil {
		return r.Draft, nil
	}
	if !r.HasFlags() || (r.options.Purpose == JudgeByLock && len(r.changedContent()) > 0) {
		if err := r.Stale(); err != nil {
			return nil, err
		}
	}

	l := r.Draft.WithDigestsOf(r.Lock).AsWhole() // A lock that was extracted from a delta still names that one's base.
	l.Request.Name = r.Settings.Name
	r.AddDoubts(l)
	for _, entry := range l.Images {
		if _, isLocked := r.Lock.Find(entry.Name); isLocked && !entry.HasDigest() {
			l.AddDoubts(lock.Doubt{
				What: r.LockPath + " is for other architectures, so its digests are not compared",
				Fix:  "leave out --arch and --image-arch, or lock again with them",
			})
		}
	}
	return l, nil
}

// Follow resolves a request that names no architecture, and has no lock, again for those of the nodes.
func (r *Result) Follow(nodeArches []string) error {
	isUnknown := func(arch string) bool { return !slices.Contains(ref.Arches, arch) }
	nodeArches = slices.DeleteFunc(slices.Clone(nodeArches), isUnknown)

	isForLock := r.Lock != nil && (!r.HasFlags() || r.MatchesLock())
	if len(r.Settings.Arch) > 0 || len(nodeArches) == 0 || isForLock {
		return nil
	}
	return r.resolveFor(nodeArches)
}

// Unlocked returns a warning for a plan with images that its lock file has no digests for, or else "".
func (r *Result) Unlocked(l *lock.Lock) string {
	var names []string
	for _, entry := range l.WithoutRendered().Entries() {
		locked, _ := r.Lock.Find(entry.Name)
		if r.Lock != nil && (!entry.HasDigest() || entry.Digest != locked.Digest) {
			names = append(names, entry.Name)
		}
	}

	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("not locked in %s, so any digest is accepted: %s", r.LockPath, phrase.Some(names, namesInRemark))
}

// NoteIfBehind says so if the lock file has the images of l, and lacks something else that l says of them.
func (r *Result) NoteIfBehind(l *lock.Lock) {
	r.noteUnreadControllers()
	sameUses := func(a, b lock.Entry) bool {
		return a.From == b.From && slices.Equal(a.Spellings, b.Spellings) &&
			slices.Equal(a.PulledAlwaysBy, b.PulledAlwaysBy)
	}

	isCurrent := slices.EqualFunc(r.Lock.Images, l.Images, sameUses) &&
		slices.EqualFunc(r.Lock.Doubts, l.Doubts, lock.Doubt.IsSame) &&
		slices.Equal(r.Lock.Request.Accept, l.Request.Accept) && len(r.Lock.Artifacts) == len(l.Artifacts)
	if !isCurrent || (r.IsResolved() && r.Lock.Inputs != l.Inputs) {
		r.options.Note("%s has the right images, but other details (names as pods write them, pull policies, inputs, "+
			"charts or warnings) have changed; `imgprep lock --keep` updates it", r.LockPath)
	}
}
