// Package record keeps, on a node, the list of the bundles that were loaded there. It says what the node should hold.
// What the node does hold, only its runtime can tell.
package record

import (
	"maps"
	"slices"
	"time"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// Load is one bundle on the node. It stays until a prune of its name leaves it out.
type Load struct {
	lock.Identity
	// Serial rises with each run of load or prune. Of the loads of one name, those with the highest are current.
	Serial int       `json:"serial"`
	Time   time.Time `json:"time"`
	// Signers are fingerprints. Trusted: --key required one of them.
	Signers []string `json:"signers,omitempty"`
	Trusted bool     `json:"trusted,omitempty"`
	// Finished is false if the load failed or was killed.
	Finished bool `json:"finished"`
	// Kubernetes has those of the lock's versions that no prune has retired.
	Kubernetes []string `json:"kubernetes,omitempty"`
	// Lock is the hex of the SHA-256 of the lock, which is in a file of that name.
	Lock   string  `json:"lock"`
	Images []Image `json:"images"`

	Choices
}

// Choices are the flags of a load that changed what the node should hold.
type Choices struct {
	Role    string   `json:"role,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
	Accept  []string `json:"accept,omitempty"`
	// Pulled: the runtime pulled the images. ImageRepository is then where kubeadm's came from.
	Pulled          bool   `json:"pulled,omitempty"`
	ImageRepository string `json:"imageRepository,omitempty"`
}

// Image is a name that a load gave the node.
type Image struct {
	Name string `json:"name"`
	// IDs are in hex. A runtime gives the digest of the config, of the manifest or of the index.
	IDs []string `json:"ids"`
}

// Record is the loads into one runtime, the earliest first.
type Record struct {
	Loads []Load `json:"loads"`
	// Serials has, by a bundle's name, the last run that loaded or pruned it. The runtime holds that number too, so a
	// record that has fallen behind can be told.
	Serials map[string]int `json:"serials"`
}

// IsCurrent reports whether no later load has the same name.
func (r *Record) IsCurrent(l Load) bool {
	return !slices.ContainsFunc(r.Loads, func(other Load) bool {
		return other.Name == l.Name && other.Serial > l.Serial
	})
}

// Current returns the loads that say what the node should hold now.
func (r *Record) Current() []Load {
	return slices.DeleteFunc(slices.Clone(r.Loads), func(l Load) bool { return !r.IsCurrent(l) })
}

// Put adds a load as the last, in place of an earlier one of the same bundle.
func (r *Record) Put(l Load) {
	r.Loads = append(slices.DeleteFunc(r.Loads, func(other Load) bool { return other.Identity == l.Identity }), l)
	r.Serials[l.Name] = max(r.Serials[l.Name], l.Serial)
}

// NextSerial is above all that the record and the runtime have seen.
func (r *Record) NextSerial(claims []runtime.Claim) int {
	serials := append(slices.Collect(maps.Values(r.Serials)), 0)
	for _, claim := range claims {
		serials = slices.AppendSeq(serials, maps.Values(claim.Bundles))
	}
	return slices.Max(serials) + 1
}

// Missed returns the names of the bundles of which the runtime has seen a later load than the record has.
func (r *Record) Missed(claims []runtime.Claim) (names []string) {
	for _, claim := range claims {
		for name, serial := range claim.Bundles {
			if serial > r.Serials[name] {
				names = append(names, name)
			}
		}
	}
	return set.Sorted(names)
}

// Find returns the image of a name, as a runtime spells that.
func (l Load) Find(name string) (Image, bool) {
	if i := slices.IndexFunc(l.Images, func(img Image) bool { return img.Name == name }); i >= 0 {
		return l.Images[i], true
	}
	return Image{}, false
}
