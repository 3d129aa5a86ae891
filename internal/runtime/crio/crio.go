// Package crio loads images into CRI-O. CRI-O has no call for that, so they go through podman into
// the store that the two share, and CRI confirms them.
package crio

import (
	"context"
	"io"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/runtime"
	"github.com/imgprep/imgprep/internal/runtime/cri"
	"github.com/imgprep/imgprep/internal/runtime/dockerarchive"
	"github.com/imgprep/imgprep/internal/runtime/ledger"
)

// Runtime is a CRI-O daemon.
type Runtime struct {
	*cri.Client
	podman podman
	ledger ledger.Ledger
}

// New takes over a CRI connection to CRI-O.
func New(ctx context.Context, client *cri.Client, stateDir string) (*Runtime, error) {
	store, err := client.Store(ctx)
	if err != nil {
		return nil, err
	}
	if err := findSandbox(ctx, client); err != nil {
		return nil, err
	}

	return &Runtime{
		Client: client,
		podman: podman{store: store},
		ledger: ledger.New(stateDir, release.CRIO, client),
	}, nil
}

// Info implements runtime.Runtime.
func (rt *Runtime) Info() node.Info { return rt.Node }

// Capabilities implements runtime.Runtime.
func (rt *Runtime) Capabilities() node.Capabilities { return rt.Node.Capabilities() }

// Prepare implements runtime.Runtime.
func (rt *Runtime) Prepare(ctx context.Context, job runtime.Job) (*runtime.Work, error) {
	transfer, err := dockerarchive.Plan(ctx, rt, job)
	if err != nil {
		return nil, err
	}

	if len(transfer.Pending) > 0 {
		if err := requirePodman(); err != nil {
			return nil, err
		}
	}
	if err := requireAllLayers(transfer.Pending, job.Blobs); err != nil {
		return nil, err
	}

	return &runtime.Work{
		Current: transfer.Current,
		Bytes:   transfer.Bytes(),
		Store:   rt.podman.store,
		Run:     func(ctx context.Context) error { return rt.load(ctx, transfer) },
	}, nil
}

// requireAllLayers refuses a delta, since podman takes only an archive that holds every layer of its images.
func requireAllLayers(images []runtime.Import, blobs runtime.Blobs) error {
	var missing []runtime.MissingLayer
	for _, img := range images {
		for _, layer := range img.Layers {
			if !blobs.Holds(layer.Digest) {
				missing = append(missing, runtime.MissingLayer{Image: img.Name(), Digest: layer.Digest})
			}
		}
	}

	if len(missing) > 0 {
		return &runtime.MissingLayersError{Layers: missing}
	}
	return nil
}

func (rt *Runtime) load(ctx context.Context, transfer *dockerarchive.Transfer) error {
	return transfer.Send(ctx, func(archive io.Reader) error {
		if err := rt.ledger.Claim(ctx, transfer.Pending); err != nil {
			return err
		}
		return rt.podman.load(ctx, archive)
	})
}

// Owned implements runtime.Runtime.
func (rt *Runtime) Owned(ctx context.Context) ([]runtime.OwnedName, error) {
	all, err := rt.Containers(ctx, nil)
	if err != nil {
		return nil, err
	}
	return rt.ledger.Owned(ctx, all)
}

// Remove goes through podman, which removes one name where CRI would remove all of an image's.
func (rt *Runtime) Remove(ctx context.Context, names []runtime.OwnedName) error {
	return rt.ledger.Remove(ctx, names, func(name string) error { return rt.podman.removeName(ctx, name) })
}
