// Package docker loads images into Docker, for dockershim and cri-dockerd.
package docker

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/process"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/runtime"
	"github.com/imgprep/imgprep/internal/runtime/ledger"
)

const dialTimeout = time.Minute

// Runtime is a Docker daemon.
type Runtime struct {
	engine engine
	info   node.Info
	ledger ledger.Ledger
}

// Dial connects to the Engine API.
func Dial(ctx context.Context, socket, stateDir string) (*Runtime, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()

	rt := &Runtime{engine: newEngine(socket)}
	version, err := rt.engine.version(ctx)
	if err != nil {
		return nil, err
	}

	rt.info = node.Info{
		Runtime:        node.Docker,
		RuntimeVersion: version.Version,
		Arch:           version.Arch,
		Sandbox:        sandboxImage(ctx, process.Named),
	}
	rt.ledger = ledger.New(stateDir, node.Docker, rt)
	return rt, nil
}

// Info implements runtime.Runtime.
func (rt *Runtime) Info() node.Info { return rt.info }

// Capabilities implements runtime.Runtime.
func (rt *Runtime) Capabilities() node.Capabilities { return rt.info.Capabilities() }

// Close implements runtime.Runtime.
func (rt *Runtime) Close() error {
	rt.engine.close()
	return nil
}

// Lookup makes the call that dockershim and cri-dockerd make for the kubelet.
func (rt *Runtime) Lookup(ctx context.Context, name string) (*node.StoredImage, error) {
	inspected, err := rt.engine.inspect(ctx, name)
	if errors.Is(err, errNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	img := storedImage(inspected)
	return &img, nil
}

// Prove implements runtime.Runtime.
func (rt *Runtime) Prove(ctx context.Context, spelling string) (node.Answer, error) {
	img, err := rt.Lookup(ctx, spelling)
	return node.Answer{Image: img}, err
}

// State implements runtime.Runtime.
func (rt *Runtime) State(ctx context.Context) (*node.State, error) {
	images, err := rt.engine.inspectAll(ctx)
	if err != nil {
		return nil, err
	}
	running, err := rt.engine.runningContainers(ctx)
	if err != nil {
		return nil, err
	}

	state := &node.State{Info: rt.info, Containers: nodeContainers(running)}
	for _, inspected := range images {
		state.Images = append(state.Images, storedImage(inspected))
	}
	return state, nil
}

// Owned implements runtime.Runtime.
func (rt *Runtime) Owned(ctx context.Context) ([]runtime.OwnedName, error) {
	all, err := rt.engine.allContainers(ctx)
	if err != nil {
		return nil, err
	}
	return rt.ledger.Owned(ctx, nodeContainers(all))
}

// Remove implements runtime.Runtime.
func (rt *Runtime) Remove(ctx context.Context, names []runtime.OwnedName) error {
	return rt.ledger.Remove(ctx, names, func(name string) error { return rt.engine.removeName(ctx, name) })
}

func storedImage(inspected inspection) node.StoredImage {
	img := node.StoredImage{ID: node.ID(inspected.ID), Arch: ref.NormalArch(inspected.Architecture), Pin: node.Unpinned}
	for _, name := range slices.Concat(inspected.RepoTags, inspected.RepoDigests) {
		img.AddName(name)
	}
	return img
}

func nodeContainers(summaries []containerSummary) []node.Container {
	var containers []node.Container
	for _, summary := range summaries {
		var name string
		if len(summary.Names) > 0 {
			name = summary.Names[0]
		}

		c := node.KubeletContainer(name)
		c.SetImage(summary.Image)
		c.SetImage(summary.ImageID)
		containers = append(containers, c)
	}
	return containers
}
