// Package lock is the format of imgprep.lock, and the difference between two locks.
package lock

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/project"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/yamldoc"
	"github.com/imgprep/imgprep/resolver"
)

const (
	// FileName is the lock's name, in a project and in a bundle.
	FileName = "imgprep.lock"
	// FormatVersion is that of the lock and of the bundle around it. New fields do not raise it.
	FormatVersion = 1
	// MaxSize limits a lock, which leaves room for some ten thousand images.
	MaxSize = 16 << 20
)

// Lock is a plan with every image pinned to its digests. It holds no time, mirror or credential,
// so that equal requests give equal locks.
type Lock struct {
	FormatVersion int              `json:"formatVersion" yaml:"formatVersion"`
	Request       project.Settings `json:"request" yaml:"request"`
	Kubernetes    []string         `json:"kubernetes" yaml:"kubernetes,flow"`
	Kubeadm       []string         `json:"kubeadm" yaml:"kubeadm,flow"`
	Arch          []string         `json:"arch" yaml:"arch,flow"`
	Role          resolver.Role    `json:"role" yaml:"role"`
	Images        []Entry          `json:"images" yaml:"images"`
	LeftOut       []LeftOut        `json:"leftOut,omitempty" yaml:"leftOut,omitempty"`
	// Since is set in a delta, and says which Kubernetes versions its base was for.
	Since []string `json:"since,omitempty" yaml:"since,omitempty,flow"`
}

// Entry is one pinned image.
type Entry struct {
	Name      string             `json:"name" yaml:"name"`
	Component resolver.Component `json:"component" yaml:"component"`
	Required  bool               `json:"required" yaml:"required"`
	Arch      string             `json:"arch,omitempty" yaml:"arch,omitempty"`
	Reasons   []string           `json:"reasons" yaml:"reasons"`
	// Digest is what the name pointed at: an index, or a lone manifest.
	Digest v1.Hash `json:"digest" yaml:"digest"`
	// Packed is the digest of an index of just the packed platforms, where upstream's has more. A
	// node that pulls what `push` wrote reports this one.
	Packed    string     `json:"packed,omitempty" yaml:"packed,omitempty"`
	Platforms []Platform `json:"platforms" yaml:"platforms"`
}

// Platform is an image for one architecture.
type Platform struct {
	Arch     string  `json:"arch" yaml:"arch"`
	Manifest v1.Hash `json:"manifest" yaml:"manifest"`
	Config   v1.Hash `json:"config" yaml:"config"` // the image ID
	Size     int64   `json:"size" yaml:"size"`     // of its layers, compressed
}

// LeftOut is a cover image that the registry did not have.
type LeftOut struct {
	Name string `json:"name" yaml:"name"`
	Arch string `json:"arch,omitempty" yaml:"arch,omitempty"` // empty for all
	Why  string `json:"why" yaml:"why"`
}

// New starts a lock for a plan, with no images yet.
func New(req project.Settings, plan *resolver.Plan) *Lock {
	return &Lock{FormatVersion: FormatVersion, Request: req, Kubernetes: plan.Kubernetes, Kubeadm: plan.Kubeadm, Arch: plan.Arch, Role: plan.Role}
}

// NewEntry is a plan's image, still without digests.
func NewEntry(img resolver.Image) Entry {
	out := Entry{Name: img.Name, Component: img.Component, Required: img.Required, Arch: img.Arch}
	for _, reason := range img.Reasons {
		out.Reasons = append(out.Reasons, reason.Text)
	}
	return out
}

// Sort puts the images in the order of their names.
func (l *Lock) Sort() {
	slices.SortFunc(l.Images, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	slices.SortFunc(l.LeftOut, func(a, b LeftOut) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Arch, b.Arch)) })
}

// Find returns the image of that name. A nil lock has none.
func (l *Lock) Find(name string) (Entry, bool) {
	if l == nil {
		return Entry{}, false
	}
	return find(l.Images, name)
}

func find(entries []Entry, name string) (Entry, bool) {
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name }); i >= 0 {
		return entries[i], true
	}
	return Entry{}, false
}

// For returns the image's platform of one architecture.
func (img Entry) For(arch string) (Platform, bool) {
	if i := slices.IndexFunc(img.Platforms, func(p Platform) bool { return p.Arch == arch }); i >= 0 {
		return img.Platforms[i], true
	}
	return Platform{}, false
}

// Plan returns the lock's images as a plan.
func (l *Lock) Plan() *resolver.Plan {
	plan := &resolver.Plan{Kubernetes: l.Kubernetes, Kubeadm: l.Kubeadm, Arch: l.Arch, Role: l.Role}
	for _, img := range l.Images {
		out := resolver.Image{Name: img.Name, Component: img.Component, Required: img.Required, Arch: img.Arch}
		for _, reason := range img.Reasons {
			out.Reasons = append(out.Reasons, resolver.Reason{Text: reason})
		}
		plan.Images = append(plan.Images, out)
	}
	return plan
}

// Marshal writes the lock as YAML.
func (l *Lock) Marshal() ([]byte, error) {
	buf := bytes.NewBufferString("# Written by imgprep. To change it, run `imgprep lock`.\n")
	enc := yaml.NewEncoder(buf)
	enc.SetIndent(2)
	if err := enc.Encode(l); err != nil {
		return nil, err
	}
	err := enc.Close()
	return buf.Bytes(), err
}

// Read loads a lock file.
func Read(from *input.Reader, path string) (*Lock, error) {
	file, err := from.Read(path, MaxSize)
	if err != nil {
		return nil, err
	}
	l, err := Parse(path, file.Data)
	if err != nil && len(hint.Of(err)) == 0 {
		return nil, hint.Wrap(err).Hint("restore it from version control, or write it anew with `imgprep lock`")
	}
	return l, err
}

// NewerError is a lock in a format that a later imgprep wrote.
type NewerError struct {
	File    string
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("%s has format version %d, and this imgprep reads up to %d", e.File, e.Version, FormatVersion)
}

// Parse reads a lock, and checks every name and digest in it.
func Parse(file string, data []byte) (*Lock, error) {
	docs, err := yamldoc.All(file, data)
	if err != nil {
		return nil, err
	}
	var version int
	if len(docs) != 1 || docs[0].Get("formatVersion").Decode(&version) != nil || version < 1 {
		return nil, fmt.Errorf("%s is not an imgprep lock: it has no formatVersion", file)
	}
	if version > FormatVersion {
		return nil, hint.Wrap(&NewerError{file, version}).Hint("use the imgprep that wrote it, or a later one")
	}
	l := &Lock{}
	if err := docs[0].Decode(l); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if len(l.Images) == 0 || len(l.Kubernetes) == 0 || len(l.Kubeadm) != len(l.Kubernetes) || len(l.Arch) == 0 {
		return nil, fmt.Errorf("%s lacks its images, versions or architectures", file)
	}
	seen := map[string]bool{}
	for _, img := range l.Images {
		if err := l.check(img); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if seen[img.Name] {
			return nil, fmt.Errorf("%s lists %s twice", file, img.Name)
		}
		seen[img.Name] = true
	}
	return l, nil
}

func (l *Lock) check(img Entry) error {
	name, err := ref.Parse(img.Name)
	switch {
	case err != nil:
		return err
	case name.String() != img.Name:
		return fmt.Errorf("%s is not a full image name", img.Name)
	case img.Digest.Algorithm != "sha256" || len(img.Platforms) == 0:
		return fmt.Errorf("%s lacks its digests", img.Name)
	case name.Digest != "" && name.Digest != img.Digest.String():
		return fmt.Errorf("%s is pinned to another digest than its name's", img.Name)
	}
	for _, arch := range l.Arch {
		if _, ok := img.For(arch); !ok && img.Required && cmp.Or(img.Arch, arch) == arch {
			return fmt.Errorf("%s lacks its digests for %s", img.Name, arch)
		}
	}
	return nil
}
