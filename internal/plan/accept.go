package plan

// This file applies --accept to a plan's doubts.

import (
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/resolver"
)

// accept gives each doubt of the plan its subject, and sets those aside that the request accepts.
func (r *Result) accept() error {
	patterns, err := ref.ParsePatterns(r.Settings.Accept)
	if err != nil {
		return fmt.Errorf("--accept: %w", err)
	}

	all := r.Plan.Doubts
	r.Plan.Doubts = nil
	for _, doubt := range all {
		locked := lock.NewDoubt(doubt)
		doubt.Subject = locked.Subject

		if locked.IsAcceptedBy(patterns...) {
			r.Plan.Accepted = append(r.Plan.Accepted, doubt)
		} else {
			r.Plan.Doubts = append(r.Plan.Doubts, doubt)
		}
	}

	for _, pattern := range patterns {
		if !r.mayAccept(pattern) && !r.isBareLock() { // Such a lock may have doubts from inputs that are absent.
			r.Plan.Notes = append(r.Plan.Notes, fmt.Sprintf("--accept %s matches no warning", pattern))
		}
	}
	return nil
}

// mayAccept is also true for a pattern of an optional image, since only its registry tells whether that is in doubt.
func (r *Result) mayAccept(pattern ref.Pattern) bool {
	acceptsDoubt := func(doubt resolver.Doubt) bool { return lock.NewDoubt(doubt).IsAcceptedBy(pattern) }
	matchesOptional := func(img resolver.Image) bool { return !img.Required && pattern.Matches(img.Name) }
	return slices.ContainsFunc(r.Plan.Accepted, acceptsDoubt) || slices.ContainsFunc(r.Plan.Images, matchesOptional)
}

// withDoubts adds the doubts to an error that ends the run before they are printed, since they may be its cause.
func withDoubts(err error, doubts []resolver.Doubt) error {
	if err == nil {
		return nil
	}

	explained := hint.Wrap(err)
	for _, doubt := range doubts {
		explained = explained.Hint("%s; %s", lock.NewDoubt(doubt).What, doubt.Fix)
	}
	return explained
}
