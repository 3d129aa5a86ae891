package plan

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// storedSettings has the paths as the lock has them.
func (in *Inputs) storedSettings() project.Settings {
	return in.Settings.ForDir(filepath.Dir(in.LockPath))
}

// draft returns the plan as a lock, with what the files say of each image: which pods run it, and which always pull.
func (r *Result) draft() *lock.Lock {
	draft := lock.Draft(r.storedSettings(), r.Plan)
	draft.Charts = r.charts
	draft.Controllers = r.addOns.controllers

	required := namesOf(slices.Concat(r.addOns.named, r.addOns.scan.Uses))
	pods, mentions := workloadsOf(r.addOns.scan.Uses), workloadsOf(r.addOns.scan.Cover)
	pullers := r.alwaysPullers()
	withSecrets := namesOf(slices.DeleteFunc(slices.Clone(r.addOns.scan.Uses), func(use addon.Use) bool {
		return !use.HasPullSecret
	}))

	for i := range draft.Images {
		entry := &draft.Images[i]
		_, isRequired := slices.BinarySearch(required, entry.Name)

		entry.PulledAlwaysBy = set.Sorted(pullers[entry.Name])
		_, entry.HasPullSecret = slices.BinarySearch(withSecrets, entry.Name)
		entry.Workloads = pods[entry.Name]
		if !isRequired { // An operator often names a pod after the resource that asks for it, in any namespace.
			for _, mention := range mentions[entry.Name] {
				entry.Workloads = append(entry.Workloads, lock.Workload{Name: mention.Name})
			}
		}
	}

	r.addOns.markArchived(draft)
	return draft
}

// maxWorkloads keeps the lock small where thousands of objects run one image.
const maxWorkloads = 100

// workloadsOf returns, by image, the objects that name it.
func workloadsOf(uses []addon.Use) map[string][]lock.Workload {
	found := map[string][]lock.Workload{}
	for _, use := range uses {
		if _, name, _ := strings.Cut(use.Object, "/"); name != "" {
			found[use.Name] = append(found[use.Name], lock.Workload{Namespace: use.Namespace, Name: name})
		}
	}

	for image, workloads := range found {
		slices.SortFunc(workloads, func(a, b lock.Workload) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
		})
		workloads = slices.Compact(workloads)
		found[image] = workloads[:min(len(workloads), maxWorkloads)]
	}
	return found
}

// alwaysPullers returns, by image, the objects whose pods pull it even if the node has it.
func (r *Result) alwaysPullers() map[string][]string {
	pullers := map[string][]string{}
	for _, use := range r.addOns.scan.Uses {
		if use.AlwaysPulls() {
			pullers[use.Name] = append(pullers[use.Name], use.User())
		}
	}

	// An operator picks the policy itself, unless one is written beside the image.
	for _, use := range slices.Concat(r.addOns.scan.Cover, r.addOns.named) {
		if use.PullPolicy == "Always" && !use.IsExample {
			pullers[use.Name] = append(pullers[use.Name], use.User())
		}
	}
	return pullers
}

// AddDoubts gives a lock of this plan a doubt for each image that it leaves out, unless that was only a guess.
func (r *Result) AddDoubts(l *lock.Lock) {
	if r.addOns == nil { // The plan is the lock's, which has them.
		return
	}

	for _, left := range l.LeftOut {
		isPlanned := slices.ContainsFunc(r.Plan.Images, func(img resolver.Image) bool {
			return img.Name == left.Name && (left.Arch == "" || lock.NewEntry(img).IsFor(left.Arch))
		})
		isOther := func(use addon.Use) bool { return use.Name != left.Name }
		uses := slices.DeleteFunc(slices.Clone(r.addOns.scan.Cover), isOther)

		if fix := fixForLeftOut(left, uses); isPlanned && fix != "" {
			doubt := lock.Doubt{Subject: left.Name, What: "an optional image is left out: " + left.String(), Fix: fix}
			if len(uses) > 0 {
				doubt.Object = uses[0].Object
			}
			l.AddDoubts(doubt)
		}
	}
}

// fixForLeftOut is empty if no node will miss the image. uses are the places that name it.
func fixForLeftOut(left lock.LeftOut, uses []addon.Use) string {
	isCompiledIn := slices.ContainsFunc(uses, func(use addon.Use) bool { return use.Operator != "" && !use.IsGuess })
	isStated := slices.ContainsFunc(uses, func(use addon.Use) bool { return !use.IsGuess })
	// Docker Hub refuses any word that was only taken for an image.
	namesRegistry := slices.ContainsFunc(uses, func(use addon.Use) bool { return !ref.IsShort(use.Spelling) })

	switch {
	case left.Why == lock.NotAsked:
		return "lock again without --offline"
	case left.Why == lock.NoAnswer:
		return "lock or pack again, with --mirror if it is elsewhere"
	case left.Why == lock.Refused && (namesRegistry || isStated):
		return "check the name, or run `docker login`, and lock again"
	case isCompiledIn && left.Arch != "":
		return "if it never runs there, say so with --image-arch"
	case isCompiledIn:
		return "its operator is known to start it, so lock again with --mirror"
	case isStated && left.Why != lock.NotBuilt:
		return "the manifests name it, so correct the name, or lock again with --mirror"
	}
	return ""
}
