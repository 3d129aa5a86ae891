package lock

import (
	"github.com/imgprep/imgprep/internal/project"
	"github.com/imgprep/imgprep/resolver"
)

// New starts a lock for a plan, with no images yet.
func New(settings project.Settings, plan *resolver.Plan) *Lock {
	return &Lock{
		FormatVersion: FormatVersion,
		Request:       settings,
		Kubernetes:    plan.Kubernetes,
		Kubeadm:       plan.Kubeadm,
		Arch:          plan.Arch,
		Role:          plan.Role,
	}
}

// NewEntry is a plan's image, still without digests.
func NewEntry(img resolver.Image) Entry {
	entry := Entry{Name: img.Name, Component: img.Component, Required: img.Required, Arch: img.Arch}
	entry.Spellings = img.Spellings
	for _, reason := range img.Reasons {
		entry.Reasons = append(entry.Reasons, reason.Text)
	}
	return entry
}

// Plan returns the lock's images as a plan.
func (l *Lock) Plan() *resolver.Plan {
	plan := &resolver.Plan{Kubernetes: l.Kubernetes, Kubeadm: l.Kubeadm, Arch: l.Arch, Role: l.Role}
	for _, entry := range l.Images {
		plan.Images = append(plan.Images, entry.planned())
	}
	return plan
}

func (e Entry) planned() resolver.Image {
	img := resolver.Image{Name: e.Name, Component: e.Component, Required: e.Required, Arch: e.Arch}
	img.Spellings = e.Spellings
	for _, reason := range e.Reasons {
		img.Reasons = append(img.Reasons, resolver.Reason{Text: reason})
	}
	return img
}
