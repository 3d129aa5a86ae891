package lock

import (
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/resolver"
)

// This file is for the lock that a node writes of itself.

// Receipt is what a node was proved to hold.
type Receipt struct {
	Node string `json:"node" yaml:"node"`
	// Bundles are its current ones, which it need not hold whole.
	Bundles []Identity `json:"bundles" yaml:"bundles"`
	Held    []Held     `json:"held" yaml:"held"`
}

// Held is an image that a container could start from.
type Held struct {
	Name string `json:"name" yaml:"name"`
	// ID is hex, as the runtime gives it.
	ID string `json:"id" yaml:"id"`
	// Layers are diff IDs, bottom first, if the runtime tells them.
	Layers []v1.Hash `json:"layers,omitempty" yaml:"layers,omitempty"`
}

// NewReceipt has a doubt, since a node would always pass a check against its own receipt.
func NewReceipt(node, arch string) *Lock {
	return &Lock{
		FormatVersion: FormatVersion, Request: project.Settings{AddOnsOnly: true}, Arch: []string{arch},
		Role: resolver.ControlPlane, Images: []Entry{}, Receipt: &Receipt{Node: node},
		Doubts: []Doubt{{
			Subject: "receipt", What: "this is the receipt of " + node +
				": it says what that node had, not what it needs",
			Fix: "give it to `imgprep pack --since`, and check against a bundle",
		}},
	}
}

// AddBundle names a current bundle in a receipt. versions are those of it that the node keeps.
func (l *Lock) AddBundle(bundle *Lock, versions []string) {
	l.Receipt.Bundles = append(l.Receipt.Bundles, bundle.Identity())
	if only, err := bundle.Only(versions); err == nil && !bundle.AddOnsOnly() {
		l.addVersions(only)
		l.Request.AddOnsOnly, l.Role = false, bundle.Role
	}
}

// AddHeld adds an image to a receipt, with its entry if the lock that it came from has one. That lock may be nil.
func (l *Lock) AddHeld(held Held, from *Lock) {
	if slices.ContainsFunc(l.Receipt.Held, func(other Held) bool { return other.Name == held.Name }) {
		return
	}
	l.Receipt.Held = append(l.Receipt.Held, held)

	if from == nil {
		return
	}
	for _, entry := range from.Images {
		if platform, isBuilt := entry.For(l.Arch[0]); isBuilt && ref.Split(entry.Name).Key() == held.Name {
			entry = entry.WithoutSignatures()
			entry.Platforms, entry.OnlyOn, entry.WholeIndex, entry.Packed = []Platform{platform}, nil, false, ""
			l.Images = append(l.Images, entry)
		}
	}
}

// RefuseReceipt is for a command that needs to know what a node should hold. name is that of the lock's file.
func (l *Lock) RefuseReceipt(name string) error {
	if l == nil || l.Receipt == nil {
		return nil
	}
	return hint.Errorf("%s is a node's receipt, which says what that node had, not what it needs", name).
		Hint("give it to `imgprep pack --since`, and name a bundle or its lock here")
}
