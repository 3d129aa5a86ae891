package load

import (
	"context"
	"slices"
	"time"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/load/record"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file sets the node's record beside what its runtime holds.

// Presence is what a runtime has under a name that was loaded.
type Presence string

// Only Present is proved.
const (
	Present   Presence = "present"
	Missing   Presence = "missing"
	Differs   Presence = "differs" // the name has other content
	Damaged   Presence = "damaged"
	NotProved Presence = "not proved"
)

// Status is what a node has loaded.
type Status struct {
	Node node.Info `json:"node" yaml:"node"`
	// Bundles has the earliest first.
	Bundles []LoadedBundle `json:"bundles" yaml:"bundles"`
	// Adopted are the images that imgprep loaded, and that no bundle of the record has.
	Adopted  []HeldImage `json:"adopted" yaml:"adopted"`
	Warnings []string    `json:"warnings,omitempty" yaml:"warnings,omitempty"`

	store record.Store
}

// LoadedBundle is one load.
type LoadedBundle struct {
	lock.Identity `yaml:",inline"`
	Time          time.Time `json:"time" yaml:"time"`
	Signers       []string  `json:"signers,omitempty" yaml:"signers,omitempty"`
	Trusted       bool      `json:"trusted" yaml:"trusted"`
	Kubernetes    []string  `json:"kubernetes,omitempty" yaml:"kubernetes,omitempty"`
	// Current: no later load has its name. Finished: its load ran to its end. Whole: all of its images are Present.
	Current  bool        `json:"current" yaml:"current"`
	Finished bool        `json:"finished" yaml:"finished"`
	Whole    bool        `json:"whole" yaml:"whole"`
	Images   []HeldImage `json:"images" yaml:"images"`

	load record.Load
}

// HeldImage is one name.
type HeldImage struct {
	Name  string   `json:"name" yaml:"name"`
	State Presence `json:"state" yaml:"state"`

	stored *node.StoredImage
}

// ReadStatus goes on without a record that cannot be read, since the runtime still tells what it holds.
func ReadStatus(ctx context.Context, rt runtime.Runtime, stateDir string) (*Status, error) {
	s := &Status{Node: rt.Info(), Bundles: []LoadedBundle{}, Adopted: []HeldImage{}, store: record.Of(stateDir, rt)}
	r, err := s.store.Read()
	if err != nil {
		s.Warnings = append(s.Warnings, err.Error())
	}
	claims, err := rt.Claims(ctx)
	if err != nil {
		return nil, err
	}
	for _, doubt := range DoubtsOfRecord(r.Missed(claims)) {
		s.Warnings = append(s.Warnings, doubt.What+"; "+doubt.Fix)
	}

	answers, err := proveAll(ctx, rt, r, claims)
	if err != nil {
		return nil, err
	}
	for _, load := range r.Loads {
		s.Bundles = append(s.Bundles, describeLoad(load, r.IsCurrent(load), answers))
	}
	for _, name := range adoptedNames(r, claims) {
		s.Adopted = append(s.Adopted, presenceOf(record.Image{Name: name}, answers[name]))
	}
	return s, nil
}

// adoptedNames leaves out IDs, and the names by digest that only follow from a tag.
func adoptedNames(r *record.Record, claims []runtime.Claim) (names []string) {
	isRecorded, hasTag := map[string]bool{}, map[string]bool{}
	for _, load := range r.Loads {
		for _, img := range load.Images {
			isRecorded[img.Name] = true
		}
	}
	for _, claim := range claims {
		name := ref.Split(claim.Name)
		hasTag[name.Repo] = hasTag[name.Repo] || name.Digest == ""
	}

	for _, claim := range claims {
		name := ref.Split(claim.Name)
		follows := name.Digest != "" && (hasTag[name.Repo] || len(claim.Bundles) > 0)
		if !isRecorded[claim.Name] && !isID(claim.Name) && !follows {
			names = append(names, claim.Name)
		}
	}
	return set.Sorted(names)
}

func proveAll(
	ctx context.Context, rt runtime.Runtime, r *record.Record, claims []runtime.Claim,
) (map[string]node.Answer, error) {
	if _, err := rt.State(ctx); err != nil { // A driver then looks at each shared layer once.
		return nil, err
	}

	names := adoptedNames(r, claims)
	for _, load := range r.Loads {
		for _, img := range load.Images {
			names = append(names, img.Name)
		}
	}

	answers := map[string]node.Answer{}
	for _, name := range set.Sorted(names) {
		answer, err := rt.Prove(ctx, name)
		if err != nil {
			return nil, err
		}
		answers[name] = answer
	}
	return answers, nil
}

func describeLoad(load record.Load, isCurrent bool, answers map[string]node.Answer) LoadedBundle {
	b := LoadedBundle{
		Identity: load.Identity, Time: load.Time, Signers: load.Signers, Trusted: load.Trusted,
		Kubernetes: load.Kubernetes, Current: isCurrent, Finished: load.Finished, Whole: true,
		Images: []HeldImage{}, load: load,
	}
	for _, img := range load.Images {
		held := presenceOf(img, answers[img.Name])
		b.Images, b.Whole = append(b.Images, held), b.Whole && held.State == Present
	}
	return b
}

// presenceOf takes any content for an image that has no IDs.
func presenceOf(img record.Image, answer node.Answer) HeldImage {
	held := HeldImage{Name: img.Name, State: Present, stored: answer.Image}
	switch {
	case answer.Image == nil:
		held.State = Missing
	case img.IDs != nil && !slices.Contains(img.IDs, answer.Image.ID):
		held.State = Differs
	case answer.Image.Incomplete:
		held.State = Damaged
	case len(answer.Doubts) > 0:
		held.State = NotProved
	}
	return held
}

// Receipt returns a lock of just what the node is proved to hold.
func (s *Status) Receipt() *lock.Lock {
	receipt := lock.NewReceipt(s.Node.Name, s.Node.Arch)

	for _, b := range slices.Backward(s.Bundles) {
		locked, _ := s.store.LockOf(b.load) // Without it, the receipt still has the images' layers.
		if b.Current && locked != nil {
			receipt.AddBundle(locked, b.Kubernetes)
		}
		for _, img := range b.Images {
			img.addTo(receipt, locked)
		}
	}
	for _, img := range s.Adopted {
		img.addTo(receipt, nil)
	}
	receipt.Sort()
	return receipt
}

func (img HeldImage) addTo(receipt, locked *lock.Lock) {
	if img.State == Present {
		receipt.AddHeld(lock.Held{Name: img.Name, ID: img.stored.ID, Layers: img.stored.DiffIDs}, locked)
	}
}
