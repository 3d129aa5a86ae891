// Package runtime is what a container runtime's driver offers. The drivers are its subpackages, and
// package detect picks one. A driver knows nothing of bundles, locks or what makes a node ready.
package runtime

import (
	"context"
	"fmt"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// maxDescribedLayers keeps the message of a MissingLayersError readable.
const maxDescribedLayers = 10

// Finder finds a node's images by name.
type Finder interface {
	// Lookup asks for an image as the kubelet does, and returns nil if it is not there.
	Lookup(ctx context.Context, name string) (*node.StoredImage, error)
}

// Runtime is a live container runtime. Every implementation passes the suite in package runtimetest.
type Runtime interface {
	Finder
	Info() node.Info
	Capabilities() node.Capabilities

	// State lists the images, and the running containers, as the kubelet sees them.
	// A list proves nothing of an image: that takes Prove.
	State(ctx context.Context) (*node.State, error)
	// Prove asks for an image as the kubelet does, by a pod's own spelling. It also tells the image's
	// architecture, and whether a container could start from its content.
	Prove(ctx context.Context, spelling string) (node.Answer, error)

	// Prepare works out what a job takes, and refuses one that cannot be done. It changes nothing.
	// If the job's blobs lack a layer that the runtime cannot do without, the error is a *MissingLayersError.
	Prepare(ctx context.Context, job Job) (*Work, error)

	// Owned lists the names that imgprep made or pinned, and that no container, even a stopped one, uses.
	Owned(ctx context.Context) ([]OwnedName, error)
	// Remove takes away names that Owned returned, or for a PinOnly one just its pin.
	Remove(ctx context.Context, names []OwnedName) error

	// Claims lists the names that imgprep made or pinned, used or not, with the bundles that need each.
	Claims(ctx context.Context) ([]Claim, error)
	// Reclaim lays each change onto the claims of its name, which Claims has returned.
	Reclaim(ctx context.Context, changes []Claim) error
	// Home tells this runtime's images from those of any other on the host. It can be a file's name.
	Home() string

	Close() error
}

// Blobs is where a driver gets layers from.
type Blobs interface {
	// Holds reports whether a layer is available. Only a delta lacks some.
	Holds(layer v1.Hash) bool
	// Seekable is false for a pipe, which must be read to its end, and can be read only once.
	Seekable() bool
	// Layers calls use with each layer that is held, at most atOnce at a time. The bytes are not yet
	// verified: use reads them through Verified, or hashes them itself and returns oci.ErrMismatch.
	Layers(ctx context.Context, atOnce int, tracker progress.Tracker, use func(oci.Layer) error) error
}

// Job is the images that are to be on the node.
type Job struct {
	Imports  []Import
	Blobs    Blobs
	Progress progress.Tracker
}

// Import is one image, for the node's architecture, under the name that it is to have.
type Import struct {
	Ref ref.Name
	// Top is what the name points at upstream: an index, or the variant's own manifest.
	Top oci.Document
	oci.Variant
	// Pin asks for protection from the kubelet's garbage collection.
	Pin bool
	// Bundles are as in Claim, for the names that the load makes.
	Bundles map[string]int
}

// Name is the image's full name.
func (img Import) Name() string { return img.Ref.String() }

// Image returns the import as an image with one variant.
func (img Import) Image() oci.Image {
	return oci.Image{Ref: img.Ref, Top: img.Top, Variants: []oci.Variant{img.Variant}}
}

// Is reports whether a node's image, which may be nil, is this one. Docker on containerd's store gives
// the digest of the manifest or the index as the ID.
func (img Import) Is(stored *node.StoredImage) bool {
	return stored != nil && slices.Contains(img.PossibleIDs(), stored.ID)
}

// PossibleIDs are in hex.
func (img Import) PossibleIDs() []string {
	return []string{img.Config.Digest.Hex, img.Manifest.Digest.Hex, img.Top.Digest.Hex}
}

// Work is a prepared job.
type Work struct {
	// Current holds the names of the images that need no change.
	Current map[string]bool
	// Bytes is the least that will be written under the directory Store.
	Bytes int64
	Store string
	// Files are those of the runtime's settings that Run writes.
	Files []SettingsFile
	// Run loads the images. No name is made before its content is complete.
	Run func(ctx context.Context) error
}

// SettingsFile is a file among a runtime's settings that a load writes.
type SettingsFile struct {
	Path string
	// Purpose says what the file does, as in "pins the images".
	Purpose string
	// Temporary: the load removes it again.
	Temporary bool
}

// OwnedName is a name on a node that imgprep is responsible for.
type OwnedName struct {
	Name, ID string
	// PinOnly: the image was there before, and imgprep only pinned it.
	PinOnly bool
	// Carries tells which other names the image may lose with this one.
	Carries Carried
}

// Claim says which bundles need a name. It is kept with the name itself, so it is never lost alone.
type Claim struct {
	Name string
	// Bundles has, by a bundle's name, the serial of a run that loaded it. It is empty for what an earlier release
	// made.
	Bundles map[string]int
}

// Onto returns the bundles with this change, in which the serial 0 ends a claim.
func (c Claim) Onto(bundles map[string]int) map[string]int {
	changed := map[string]int{}
	maps.Copy(changed, bundles)
	maps.Copy(changed, c.Bundles)
	maps.DeleteFunc(changed, func(_ string, serial int) bool { return serial == 0 })
	return changed
}

// Carried is the names that go when another name of their image is removed.
type Carried int

const (
	// CarriesNone is so for most runtimes.
	CarriesNone Carried = iota
	// CarriesDigests is the digest names in the same repository that were never made in their own right.
	CarriesDigests
	// CarriesAll is every name.
	CarriesAll
)

// MissingLayersError lists the layers that neither the job's blobs nor the node has.
type MissingLayersError struct {
	Layers []MissingLayer
}

// MissingLayer is one layer of an image.
type MissingLayer struct {
	Image  string
	Digest v1.Hash
}

func (e *MissingLayersError) Error() string {
	var described []string
	for _, layer := range e.Layers {
		described = append(described, fmt.Sprintf("the layer %s of %s", layer.Digest, layer.Image))
	}
	return phrase.Some(described, maxDescribedLayers)
}
