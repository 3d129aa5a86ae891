// Package demand says what a node should hold. check and preflight judge a node against a Set, whether
// that came from a lock, a bundle or a plan.
package demand

import (
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/project"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
)

// Demand is one image that a node may ask for. It has digests only if it came from a lock.
type Demand struct {
	lock.Entry
}

// Set is the demands on the nodes of one cluster.
type Set struct {
	// Kubernetes and Kubeadm are versions, in pairs. There are several for an upgrade path.
	Kubernetes, Kubeadm []string
	Arch                []string
	// Role is that of a node that does not tell its own.
	Role   resolver.Role
	Images []Demand

	// SandboxImage and ImageRepository are as the user gave them, or empty.
	SandboxImage, ImageRepository string
	// FromConfig is true if the images were planned with a kubeadm config.
	FromConfig bool
}

// FromLock demands a lock's images, at their digests.
func FromLock(l *lock.Lock) *Set {
	return newSet(l.Outline(), l.Request)
}

// FromPlan demands a plan's images, at any digest.
func FromPlan(plan *resolver.Plan, settings project.Settings) *Set {
	set := newSet(lock.OutlineOf(plan), settings)

	// A plan made with --as-kubeadm keeps kubeadm's spelling, and nodes list full names.
	for i := range set.Images {
		set.Images[i].Name = ref.Full(set.Images[i].Name)
	}
	return set
}

func newSet(outline lock.Outline, settings project.Settings) *Set {
	set := &Set{
		Kubernetes:      outline.Kubernetes,
		Kubeadm:         outline.Kubeadm,
		Arch:            outline.Arch,
		Role:            outline.Role,
		SandboxImage:    settings.SandboxImage,
		ImageRepository: settings.ImageRepository,
		FromConfig:      settings.Config != "",
	}

	for _, entry := range outline.Images {
		set.Images = append(set.Images, Demand{Entry: entry})
	}
	return set
}

// Narrow applies what the user says of the node to be checked. Either value may be empty.
func (s *Set) Narrow(role, sandboxImage string) error {
	if role != "" {
		parsed, err := kubeadm.ParseRole(role)
		if err != nil {
			return err
		}
		s.Role = resolver.Role(parsed)
	}

	if sandboxImage != "" {
		if _, err := ref.Parse(sandboxImage); err != nil {
			return err
		}
		s.SandboxImage = sandboxImage
	}
	return nil
}
