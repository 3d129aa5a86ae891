package planning

import (
	"slices"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/resolver"
)

// WithUses returns a copy of a lock that says how the pods ask for each image now: by which spellings,
// and whether they always pull it. Neither makes a lock stale, since neither changes its images.
func (r *Result) WithUses(l *lock.Lock) *lock.Lock {
	updated := *l
	if r.IsResolved() {
		updated.Images = r.withUses(l.Images, r.Plan)
	}
	return &updated
}

func (r *Result) withUses(entries []lock.Entry, plan *resolver.Plan) []lock.Entry {
	spellings := map[string][]string{}
	for _, img := range plan.Images {
		spellings[img.Name] = img.Spellings
	}
	pullers := r.alwaysPullers()

	entries = slices.Clone(entries)
	for i := range entries {
		entry := &entries[i]
		entry.Spellings = spellings[entry.Name]
		entry.PulledAlwaysBy = slices.Compact(slices.Sorted(slices.Values(pullers[entry.Name])))
	}
	return entries
}

// alwaysPullers returns, by image, the objects whose pods pull it even if the node has it.
func (r *Result) alwaysPullers() map[string][]string {
	pullers := map[string][]string{}
	for _, use := range r.manifests.Uses {
		if use.AlwaysPulls() {
			pullers[use.Name] = append(pullers[use.Name], use.User())
		}
	}
	return pullers
}
