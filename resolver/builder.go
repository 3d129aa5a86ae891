package resolver

import (
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// planBuilder collects a plan's images and notes, each once.
type planBuilder struct {
	Plan

	noCover, wholeIndexes bool
	position              map[string]int // in Images, by name
	// badName is the error for the first name that is not an image name. finish returns it.
	badName error
	// step is the version whose images are being added, or empty for the add-ons.
	step string
}

func newPlanBuilder(req Request) *planBuilder {
	return &planBuilder{
		// The lists are never nil, so that JSON has [] and not null.
		Plan:         Plan{Kubernetes: []string{}, Kubeadm: []string{}, Images: []Image{}, AddOnsOnly: req.AddOnsOnly},
		noCover:      req.NoCover,
		wholeIndexes: ref.HasAll(req.Arch),
		position:     map[string]int{},
	}
}

func (b *planBuilder) finish() (*Plan, error) {
	if b.badName != nil {
		return nil, b.badName
	}

	for i := range b.Images {
		img := &b.Images[i]
		img.WholeIndex = b.wholeIndexes
		if len(img.Kubernetes) >= len(b.Kubernetes) || slices.Contains(img.Kubernetes, "") {
			img.Kubernetes = nil
		}
	}

	return &b.Plan, nil
}

func (b *planBuilder) note(format string, args ...any) {
	b.Notes = set.Add(b.Notes, fmt.Sprintf(format, args...))
}

// add puts an image in the plan under its full name, or adds a reason to the one that is there.
func (b *planBuilder) add(img Image, reason Reason) {
	if b.noCover && !img.Required {
		return
	}

	name, err := ref.Normalize(img.Name)
	if err != nil {
		b.refuseName(err, reason)
		return
	}

	// A runtime completes the name of its own sandbox image.
	if asked := ref.AsAsked(img.Name); asked != name && img.Component != Sandbox {
		img.Spellings = []string{asked}
	}

	img.Name, img.Kubernetes = name, []string{b.step}
	if i, ok := b.position[img.Name]; ok {
		merge(&b.Images[i], img, reason)
		return
	}

	img.Reasons = []Reason{reason}
	b.position[img.Name] = len(b.Images)
	b.Images = append(b.Images, img)
}

func (b *planBuilder) refuseName(err error, reason Reason) {
	if b.badName == nil {
		b.badName = hint.Errorf("%w (%s)", err, reason.Text).Hint("write it as HOST/PATH:TAG, in lower case")
	}
}

// merge records that an image of the plan is wanted again, for another reason.
func merge(existing *Image, again Image, reason Reason) {
	other := again.Component
	if takesOver(again, *existing) {
		existing.Required = existing.Required || again.Required
		existing.Component, other = again.Component, existing.Component
	}
	if (existing.Component == Extra) != (other == Extra) {
		existing.Also = other
	}

	existing.Kubernetes = set.Add(existing.Kubernetes, again.Kubernetes...)
	existing.Reasons = set.Add(existing.Reasons, reason)
	existing.Spellings = set.Sorted(existing.Spellings, again.Spellings)
}

// takesOver reports whether a second use of an image decides its component.
func takesOver(second, first Image) bool {
	// The component decides which nodes get the image, and each needs every add-on.
	isForSomeNodes := first.Component == Sandbox || !first.Component.RunsOn(Worker)
	if second.Component == Extra && isForSomeNodes {
		return true
	}

	return second.Required && (!first.Required || first.Component == Sandbox)
}

// addVerbatim adds kubeadm's list for one architecture as it is, with kubeadm's own repeats. It
// leaves out only the names that the list for another architecture has added.
func (b *planBuilder) addVerbatim(images []Image) {
	isAdded := func(img Image) bool {
		return slices.ContainsFunc(b.Images, func(added Image) bool { return added.Name == img.Name })
	}
	b.Images = append(b.Images, slices.DeleteFunc(images, isAdded)...)
}
