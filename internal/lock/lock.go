// Package lock is the format of imgprep.lock, and the difference between two locks.
package lock

import (
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/resolver"
)

const (
	// FileName is the lock's name, in a project and in a bundle.
	FileName = "imgprep.lock"
	// FormatVersion is that of every lock and bundle that is written. A later feature is named in Needs instead.
	FormatVersion = 3
	// MaxSize limits a lock, which leaves room for some ten thousand images.
	MaxSize = 16 << 20
)

// Lock is a plan with the digests of every image. It holds no time, mirror or credential, so that
// equal requests give equal locks. A draft is a Lock whose images do not have their digests yet.
type Lock struct {
	FormatVersion int `json:"formatVersion" yaml:"formatVersion"`
	// Needs names the features without which a reader would get the lock or its bundle wrong. None is known yet.
	Needs []string `json:"-" yaml:"needs,omitempty,flow"`

	Request    project.Settings `json:"request" yaml:"request"`
	Kubernetes []string         `json:"kubernetes" yaml:"kubernetes,flow"`
	Kubeadm    []string         `json:"kubeadm" yaml:"kubeadm,flow"`
	Arch       []string         `json:"arch" yaml:"arch,flow"`
	Role       resolver.Role    `json:"role" yaml:"role"`
	Charts     []Chart          `json:"charts,omitempty" yaml:"charts,omitempty"`
	// Inputs is the digest of the files that the images came from. It is set only if reading them took helm or a
	// kubeadm binary, and tells without those that nothing has changed.
	Inputs string `json:"inputs,omitempty" yaml:"inputs,omitempty"`
	// Followed has the places that Flux's and Argo CD's objects led to, from the lock's directory. Inputs covers them.
	Followed []string `json:"followed,omitempty" yaml:"followed,omitempty"`

	Images    []Entry    `json:"images" yaml:"images"`
	Artifacts []Artifact `json:"artifacts,omitempty" yaml:"artifacts,omitempty"`
	LeftOut   []LeftOut  `json:"leftOut,omitempty" yaml:"leftOut,omitempty"`
	Doubts    []Doubt    `json:"doubts,omitempty" yaml:"doubts,omitempty"`
	// Controllers are the images that were read for the images that they may start.
	Controllers []Controller `json:"controllers,omitempty" yaml:"controllers,omitempty"`
	// Accepted are the doubts that the request accepts. They are kept for a reviewer, and no verdict reads them.
	Accepted []Doubt `json:"accepted,omitempty" yaml:"accepted,omitempty"`
	Files    []File  `json:"files,omitempty" yaml:"files,omitempty"`
	// Extra has what a later imgprep has put in the bundle.
	Extra []Extra `json:"extra,omitempty" yaml:"extra,omitempty"`
	// Receipt is set if a node wrote the lock of itself.
	Receipt *Receipt `json:"-" yaml:"receipt,omitempty"`

	// Since is set in a delta, and says which Kubernetes versions its base was for. See AsBase.
	Since []string `json:"since,omitempty" yaml:"since,omitempty,flow"`
	// Base names the base, or with BaseNodes the bundles that those nodes had when their receipts were written.
	Base      []Identity `json:"base,omitempty" yaml:"base,omitempty"`
	BaseNodes []string   `json:"baseNodes,omitempty" yaml:"baseNodes,omitempty,flow"`
	// WholeSignature is that of the bundle which a signed delta is rebuilt to. That one's lock is this one's text up to
	// Since, so these stay last.
	WholeSignature string `json:"-" yaml:"wholeSignature,omitempty"`
}

// Entry is one locked image.
type Entry struct {
	Name      string             `json:"name" yaml:"name"`
	Component resolver.Component `json:"component" yaml:"component"`
	Required  bool               `json:"required" yaml:"required"`
	// Also is the other component of an image that both Kubernetes and an add-on need.
	Also resolver.Component `json:"also,omitempty" yaml:"also,omitempty"`
	// Arch is set for a name such as pause-arm64, which is for one architecture only.
	Arch string `json:"arch,omitempty" yaml:"arch,omitempty"`
	// OnlyOn is set for an image that the user wants for just some of the lock's architectures.
	OnlyOn []string `json:"onlyOn,omitempty" yaml:"onlyOn,omitempty,flow"`
	// Kubernetes is set for an image that only some of the lock's versions need.
	Kubernetes []string `json:"kubernetes,omitempty" yaml:"kubernetes,omitempty,flow"`
	// WholeIndex: every entry of upstream's index is packed, also those that Platforms does not list.
	WholeIndex bool `json:"wholeIndex,omitempty" yaml:"wholeIndex,omitempty"`
	// From is set for an image that is fetched under another name.
	From string `json:"from,omitempty" yaml:"from,omitempty"`
	// Archive is the base name of the file that --images-from took it from. No registry is asked for such an image.
	Archive string   `json:"archive,omitempty" yaml:"archive,omitempty"`
	Reasons []string `json:"reasons" yaml:"reasons"`
	// Spellings are the other forms of Name by which the kubelet will ask, such as busybox:1.37.
	Spellings []string `json:"spellings,omitempty" yaml:"spellings,omitempty"`
	// MayLackSpellings: the entry is of a lock that may be from the first release, which recorded none.
	MayLackSpellings bool `json:"-" yaml:"mayLackSpellings,omitempty"`
	// PulledAlwaysBy has the objects, as KIND/NAME, whose pods pull the image even if the node has it.
	PulledAlwaysBy []string `json:"pulledAlwaysBy,omitempty" yaml:"pulledAlwaysBy,omitempty"`
	// HasPullSecret: one of its pods, or that one's service account, has imagePullSecrets.
	HasPullSecret bool `json:"pullSecret,omitempty" yaml:"pullSecret,omitempty"`
	// Workloads are the objects whose pods run the image, so that a check can tell those pods from the user's own.
	Workloads []Workload `json:"workloads,omitempty" yaml:"workloads,omitempty"`
	// Digest is what the name pointed at: an index, or a lone manifest.
	Digest v1.Hash `json:"digest" yaml:"digest"`
	// OwnDigest: the source had lost upstream's manifest, so Digest is not upstream's.
	OwnDigest bool `json:"ownDigest,omitempty" yaml:"ownDigest,omitempty"`
	// Packed is the digest of an index of just the packed platforms, where upstream's has more. A
	// node that pulls what `push` wrote reports this one.
	Packed    string     `json:"packed,omitempty" yaml:"packed,omitempty"`
	Platforms []Platform `json:"platforms" yaml:"platforms"`
	// NestedIndexes has the text of each index between Digest and a platform's manifest. They are here
	// because a bundle has no other place for them.
	NestedIndexes []string `json:"nestedIndexes,omitempty" yaml:"nestedIndexes,omitempty"`
	// If the request has signatures, an image has either Signatures or, where upstream had none, NoSignatures.
	Signatures   []Signature `json:"signatures,omitempty" yaml:"signatures,omitempty"`
	NoSignatures bool        `json:"noSignatures,omitempty" yaml:"noSignatures,omitempty"`

	// Artifact is set if the entry stands for one, and not for an image.
	Artifact *Artifact `json:"-" yaml:"-"`
}

// Workload is an object that starts pods.
type Workload struct {
	// Namespace is empty if the object leaves it to whoever applies it.
	Namespace string `json:"namespace,omitempty" yaml:"namespace,omitempty"`
	Name      string `json:"name" yaml:"name"`
}

// Chart is a Helm chart that was rendered for the plan, or an OCI source of manifests that was built for it.
type Chart struct {
	// Chart is as the request has it, with any repository before it.
	Chart   string `json:"chart" yaml:"chart"`
	Version string `json:"version" yaml:"version"`
	// Digest is that of the archive, of a directory's files, or of a source's manifest.
	Digest string `json:"digest" yaml:"digest"`
	// Wanted is set for one that an input names, and not the request. It is the version or the range there, or *.
	Wanted string `json:"wanted,omitempty" yaml:"wanted,omitempty"`
}

// Platform is an image for one architecture.
type Platform struct {
	Arch     string  `json:"arch" yaml:"arch"`
	Manifest v1.Hash `json:"manifest" yaml:"manifest"`
	Config   v1.Hash `json:"config" yaml:"config"` // the image ID
	Size     int64   `json:"size" yaml:"size"`     // of its layers, compressed
}

// LeftOut is a cover image that the registry did not have, or was not asked for.
type LeftOut struct {
	Name string `json:"name" yaml:"name"`
	Arch string `json:"arch,omitempty" yaml:"arch,omitempty"` // empty for all
	Why  string `json:"why" yaml:"why"`
}

// The Why of an image that was left out though no registry said that it is absent.
const (
	NotAsked = "not in the cache, and not looked up"
	NoAnswer = "no usable answer from its registry"
	Refused  = "not found, or not public"
)

// NotBuilt is the Why of an image that exists, and could not run on the architecture with a network either.
const NotBuilt = "not built for this architecture"

// IsUnsettled reports whether the image may exist after all.
func (l LeftOut) IsUnsettled() bool { return l.Why == NotAsked || l.Why == NoAnswer }

// String says what is left out, and why.
func (l LeftOut) String() string {
	if l.Arch == "" {
		return fmt.Sprintf("%s (%s)", l.Name, l.Why)
	}
	return fmt.Sprintf("%s for %s (%s)", l.Name, l.Arch, l.Why)
}

// Sort puts the images and the artifacts in the order of their names.
func (l *Lock) Sort() {
	slices.SortFunc(l.Images, func(a, b Entry) int {
		return cmp.Compare(a.Name, b.Name)
	})
	slices.SortFunc(l.Artifacts, func(a, b Artifact) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(l.LeftOut, func(a, b LeftOut) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Arch, b.Arch))
	})
}

// HasUnasked reports whether an image was left out without a word from its registry.
func (l *Lock) HasUnasked() bool {
	return slices.ContainsFunc(l.LeftOut, LeftOut.IsUnsettled)
}

// Find returns the image or the artifact of that name. A nil lock has none.
func (l *Lock) Find(name string) (Entry, bool) {
	if l == nil {
		return Entry{}, false
	}

	for i := range l.Images {
		if l.Images[i].Name == name {
			return l.Images[i], true
		}
	}
	for _, artifact := range l.Artifacts {
		if artifact.Name == name {
			return artifact.Entry(), true
		}
	}
	return Entry{}, false
}

// IsCoverAddOn reports whether the image is one that an operator may start.
func (e Entry) IsCoverAddOn() bool { return e.Component == resolver.Extra && !e.Required }

// IsAddOn is also true for one of kubeadm's images that an add-on names.
func (e Entry) IsAddOn() bool { return e.Component == resolver.Extra || e.Also == resolver.Extra }

// IsOfKubernetes is also true for one of kubeadm's images, or a sandbox image, that counts as an add-on.
func (e Entry) IsOfKubernetes() bool { return e.Component != resolver.Extra || e.Also != "" }

// PackedDigest is that of a document which lists just what is packed of the image.
func (e Entry) PackedDigest() string { return cmp.Or(e.Packed, e.Digest.String()) }

// IsFor reports whether the image is wanted on an architecture.
func (e Entry) IsFor(arch string) bool {
	return (e.Arch == "" || e.Arch == arch) && (len(e.OnlyOn) == 0 || slices.Contains(e.OnlyOn, arch))
}

// For returns the image's platform of one architecture.
func (e Entry) For(arch string) (Platform, bool) {
	for _, platform := range e.Platforms {
		if platform.Arch == arch {
			return platform, true
		}
	}
	return Platform{}, false
}
