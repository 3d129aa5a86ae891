package plan

// This file adds to a plan the images that were found in the images of its controllers. They are optional, and settle
// no doubt.

import (
	"context"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// ControllerReader reads images of a draft for the images that they name.
type ControllerReader func(
	ctx context.Context, in *Inputs, draft *lock.Lock, images []string,
) ([]lock.Controller, error)

// addControllers takes what the lock has of the plan's controllers, or if a new lock is due, reads them.
func (r *Result) addControllers(ctx context.Context) error {
	images := r.controllerImages()
	if len(images) == 0 {
		return nil
	}

	stated, draft := *r.addOns, r.Draft
	var locked []lock.Controller
	for _, image := range images {
		if controller, ok := r.Lock.Controller(image); ok {
			locked = append(locked, controller)
		}
	}
	if err := r.resolveWith(stated, locked); err != nil || !r.readsControllers() {
		return err
	}

	read, err := r.options.ReadControllers(ctx, r.Inputs, draft, images)
	if err != nil {
		return err
	}
	return r.resolveWith(stated, read)
}

// controllerImages returns the planned images whose compiled-in images are a doubt, accepted or not.
func (r *Result) controllerImages() []string {
	var images []string
	for _, doubt := range r.addOns.scan.Doubts {
		if _, isPlanned := r.Draft.Find(doubt.Subject); doubt.IsOfProgram && isPlanned {
			images = append(images, doubt.Subject)
		}
	}
	return set.Sorted(images)
}

// readsControllers is false for a command that will use the lock as it is, or refuse it as stale.
func (r *Result) readsControllers() bool {
	usesLock := r.onlyReadsLock() && r.Lock != nil && (!r.HasFlags() || r.MatchesLock())
	return r.options.ReadControllers != nil && !usesLock
}

// resolveWith resolves the plan again, for the add-ons that the inputs state and those in the controllers.
func (r *Result) resolveWith(stated addOns, controllers []lock.Controller) error {
	var found []addon.Use
	for _, controller := range controllers {
		found = append(found, stated.usesIn(controller)...)
	}

	excluded, _ := ref.ParsePatterns(r.Settings.Exclude) // They were checked when the add-ons were read.
	all := stated
	all.controllers = controllers
	all.unusedPatterns = slices.DeleteFunc(slices.Clone(stated.unusedPatterns), func(pattern ref.Pattern) bool {
		return slices.ContainsFunc(namesOf(found), pattern.Matches)
	})
	found = slices.DeleteFunc(found, func(use addon.Use) bool { return excluded.Match(use.Name) })
	all.scan.Cover = slices.Concat(stated.scan.Cover, found)

	r.addOns, r.request.AddOns = &all, all.forResolver()
	return r.resolveFor(r.request.Arch)
}

// usesIn gives each name the place of its controller, which must be in doubt.
func (a *addOns) usesIn(controller lock.Controller) []addon.Use {
	i := slices.IndexFunc(a.scan.Doubts, func(doubt addon.Doubt) bool { return doubt.Subject == controller.Image })
	var uses []addon.Use
	for _, found := range controller.Found {
		uses = append(uses, addon.Use{
			Name: ref.Full(found.Name), Spelling: found.Name, Pos: a.scan.Doubts[i].Pos,
			IsGuess: true, Operator: controller.Image, Evidence: "found in " + found.Where,
		})
	}
	return uses
}

// noteUnreadControllers says if the lock lacks the images in a controller, as one from an earlier release does.
func (r *Result) noteUnreadControllers() {
	if !r.IsResolved() {
		return
	}
	for _, image := range r.controllerImages() {
		entry, isLocked := r.Lock.Find(image)
		if controller, _ := r.Lock.Controller(image); isLocked && !controller.Covers(entry) {
			r.options.Note("%s has no complete scan of %s for the images that it may start; "+
				"`imgprep lock --keep` scans it", r.LockPath, image)
		}
	}
}
