// Package node describes a node's images and containers. A runtime's driver gets that from a live node,
// package listing from saved output, and package cluster from the Kubernetes API.
package node

import (
	"slices"

	"github.com/imgprep/imgprep/internal/ref"
)

// State is a node at one moment.
type State struct {
	Info
	Images     []StoredImage
	Containers []Container
	// Partial, if not empty, says why an image that is absent from Images may still be on the node.
	Partial string
}

// Find returns the image that the kubelet gets when it asks for a name.
func (s *State) Find(name string) (StoredImage, bool) {
	key := ref.Split(name).Key()
	for _, img := range s.Images {
		if slices.Contains(img.Names, key) {
			return img, true
		}
	}
	return StoredImage{}, false
}

// Arches returns the nodes' architectures. For a node that does not tell its own, that is its images'.
func Arches(states []*State) []string {
	var arches []string
	add := func(arch string) {
		if arch != "" && !slices.Contains(arches, arch) {
			arches = append(arches, arch)
		}
	}

	for _, s := range states {
		if s.Arch != "" {
			add(s.Arch)
			continue
		}
		for _, img := range s.Images {
			add(img.Arch)
		}
	}
	return arches
}
