package load

import (
	"context"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/oci"
)

// Runtime is a live container runtime. Every implementation passes e2e's conformance suite.
type Runtime interface {
	Info() node.Info
	// State lists the images, and the running containers, as the kubelet sees them.
	State(ctx context.Context) (*node.State, error)
	// Lookup asks for an image as the kubelet does, and returns nil if it is not there.
	Lookup(ctx context.Context, name string) (*node.Image, error)
	// Prepare works out what a job takes, and refuses one that cannot be done. It changes nothing.
	Prepare(ctx context.Context, job Job) (*Work, error)
	// Loaded lists the names that imgprep made or pinned, and that no container, even a stopped one, uses.
	Loaded(ctx context.Context) ([]Loaded, error)
	// Unload removes names from Loaded.
	Unload(ctx context.Context, names []Loaded) error
	Close() error
}

// Job is the images of a bundle that are for this node.
type Job struct {
	Bundle   *bundle.Bundle
	Images   []Image
	Progress bundle.Progress
}

// Image is an image for the node's architecture.
type Image struct {
	oci.Image
	oci.Variant
	Pin bool
}

// Work is a prepared job.
type Work struct {
	// Current holds the names of the images that need no change.
	Current map[string]bool
	// Bytes is the least that will be written under the folder Store.
	Bytes int64
	Store string
	// Run does it. No name is made before its content is whole.
	Run func(ctx context.Context) error
}

// Loaded is a name on a node that imgprep is responsible for.
type Loaded struct {
	Name, ID string
	// PinOnly: the image was there before, and imgprep only pinned it.
	PinOnly bool
}
