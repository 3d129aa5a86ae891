package plan

// This file applies the key running, whose images a cluster was seen to run.

import (
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/project"
)

func usesOfRunning(entries []project.Running) []addon.Use {
	var uses []addon.Use
	for _, running := range entries {
		use := addon.Use{Name: ref.Full(running.Image), Spelling: running.Image, IsRunning: true}
		if running.PullsAlways {
			use.PullPolicy = "Always"
		}
		uses = append(uses, use)
	}
	return uses
}

// keepBuiltArches narrows a running image to the architectures that the lock has found it to be built for. One
// that is wanted for another reason too may run anywhere.
func (r *Result) keepBuiltArches(rules []archRule) {
	if r.Lock == nil || r.options.Purpose == ReplaceLock || !slices.Equal(r.Lock.Arch, r.Plan.Arch) {
		return
	}

	for i, img := range r.Plan.Images {
		running := r.Settings.FindRunning(img.Name)
		_, hasRule := ruleFor(rules, img)
		mayNarrow := len(running.Arch) > 0 && len(img.Reasons) == 1 && !hasRule
		if mayNarrow && running.IsSameBuild(r.Lock.Request.FindRunning(img.Name)) {
			locked, _ := r.Lock.Find(img.Name)
			r.Plan.Images[i].OnlyOn = locked.OnlyOn
		}
	}
}

// changedContent returns the locked images that the inputs now have at another digest.
func (r *Result) changedContent() []lock.Change {
	changes := r.rebuilt()
	for _, locked := range r.Lock.Images {
		if digest := r.Draft.NewlyStatedDigest(locked.Name, r.Lock); digest != "" {
			changes = append(changes,
				lock.Change{Name: locked.Name, Field: "digest", From: locked.Digest.String(), To: digest})
		}
	}
	return changes
}
