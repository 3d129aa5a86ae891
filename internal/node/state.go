// Package node describes a node's images and containers. Its subpackages get that from a runtime,
// from saved output or from a cluster.
package node

import (
	"cmp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/resolver"
)

// Docker is the runtime behind dockershim and cri-dockerd. The others' names are in package release.
const Docker = "docker"

// Info is what is known of a node, apart from its content. Any field may be empty.
type Info struct {
	Name           string        `json:"name" yaml:"name"`
	Runtime        string        `json:"runtime,omitempty" yaml:"runtime,omitempty"`
	RuntimeVersion string        `json:"runtimeVersion,omitempty" yaml:"runtimeVersion,omitempty"`
	Arch           string        `json:"arch,omitempty" yaml:"arch,omitempty"`
	Role           resolver.Role `json:"role,omitempty" yaml:"role,omitempty"`
	Kubelet        string        `json:"kubelet,omitempty" yaml:"kubelet,omitempty"`
	// Sandbox is the image that the runtime starts pods with. It is assumed if it is only that
	// runtime release's default, and was not read from the node.
	Sandbox        string `json:"sandboxImage,omitempty" yaml:"sandboxImage,omitempty"`
	SandboxAssumed bool   `json:"sandboxAssumed,omitempty" yaml:"sandboxAssumed,omitempty"`
}

// Describe names the runtime for a sentence.
func (i Info) Describe() string { return strings.TrimSpace(i.Runtime + " " + i.RuntimeVersion) }

// AssumeSandbox takes the default of a runtime release for the sandbox image, if the data has it.
func (i *Info) AssumeSandbox(runtime, version string) {
	if v, err := release.ParsePackaged(version); err == nil {
		if row, ok := release.FindSandbox(runtime, v); ok {
			i.Sandbox, i.SandboxAssumed = ref.Full(row.Image), true
		}
	}
}

// State is a node at one moment.
type State struct {
	Info
	Images     []StoredImage
	Containers []Container
	// Partial, if not empty, says why an image that is absent from Images may still be on the node.
	Partial string
}

// Arches returns the nodes' architectures. For a node that does not tell its own, that is its images'.
func Arches(states []*State) (arches []string) {
	add := func(arch string) {
		if arch != "" && !slices.Contains(arches, arch) {
			arches = append(arches, arch)
		}
	}
	for _, s := range states {
		add(s.Arch)
		for _, img := range s.Images {
			add(cmp.Or(s.Arch, img.Arch))
		}
	}
	return arches
}

// Pin is whether an image is safe from the kubelet's garbage collection.
type Pin int

// A listing often does not say.
const (
	PinUnknown Pin = iota
	Pinned
	Unpinned
)

// StoredImage is an image on a node.
type StoredImage struct {
	// ID is hex, and may be cut short. Tools differ on whether it is the digest of the config, the
	// manifest or the index.
	ID    string
	Names []string // in full form; by tag or by digest
	Arch  string
	Pin   Pin
	// Incomplete: the runtime lists it, but has neither its layers nor their unpacked form.
	Incomplete bool
	// MoreNames: the source may have left out some of its names.
	MoreNames bool
}

// Container is a running container.
type Container struct {
	Name, Pod, Namespace string // each may be unknown
	Image                string // a full name, or empty if only the ID is known
	ImageID              string
	Sandbox              bool
	// Waiting: it is meant to run, and so does not prove that its image is there.
	Waiting bool
	// Foreign: it is known not to be Kubernetes'.
	Foreign bool
}

// ID returns the hex of an image ID or a digest, or "" if s is neither.
func ID(s string) string {
	s, marked := strings.CutPrefix(strings.ToLower(strings.TrimRight(s, ".…")), "sha256:")
	if len(s) > 64 || len(s) < 6 || !marked && len(s) < 7 || strings.Trim(s, "0123456789abcdef") != "" {
		return ""
	}
	return s
}

// SameID compares two IDs, either of which may be cut short.
func SameID(a, b string) bool {
	return a != "" && b != "" && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}

// SetImage records what a runtime gives as a container's image: a name or an ID.
func (c *Container) SetImage(s string) {
	if id := ID(s); id != "" {
		c.ImageID = id
	} else if name, err := ref.Parse(s); err == nil {
		c.Image = name.String()
	}
}

// AddName adds a name as a runtime spells it, and ignores placeholders such as <none>.
func (img *StoredImage) AddName(s string) {
	if name, err := ref.Parse(s); err == nil && ID(s) == "" {
		if name.Tag != "" && name.Digest != "" {
			img.AddName(name.Repo + ":" + name.Tag)
		}
		if !slices.Contains(img.Names, name.Key()) {
			img.Names = append(img.Names, name.Key())
		}
	}
}

// Find returns the image that the kubelet gets when it asks for a name.
func (s *State) Find(name string) (StoredImage, bool) {
	key := ref.Split(name).Key()
	if i := slices.IndexFunc(s.Images, func(img StoredImage) bool { return slices.Contains(img.Names, key) }); i >= 0 {
		return s.Images[i], true
	}
	return StoredImage{}, false
}

// KubeletContainer reads the name that dockershim, cri-dockerd and CRI-O give a container:
// k8s_NAME_POD_NAMESPACE_UID_ATTEMPT.
func KubeletContainer(name string) Container {
	parts := strings.Split(strings.Trim(name, "/ "), "_")
	if len(parts) < 4 || parts[0] != "k8s" {
		return Container{Name: name, Foreign: true}
	}
	return Container{Name: parts[1], Pod: parts[2], Namespace: parts[3], Sandbox: parts[1] == "POD"}
}
