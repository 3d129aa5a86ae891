// Package docker loads images into Docker, for dockershim and cri-dockerd.
package docker

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/containerd"
	"github.com/imgprep/imgprep/internal/node/runtime/cri"
	"github.com/imgprep/imgprep/internal/node/runtime/ledger"
	"github.com/imgprep/imgprep/internal/node/runtime/unpacked"
)

const dialTimeout = time.Minute

// Options say which Docker to use, and how the kubelet reaches it.
type Options struct {
	// Socket is Docker's, unless the flags of Shim name another.
	Socket string
	// StateDir holds the ledger.
	StateDir string
	// Shim is a connection to cri-dockerd, which Dial takes over. With nil, a shim is looked for in the
	// directory of Socket.
	Shim *cri.Client
	// Dockershim: the kubelet is old enough to have a shim of its own.
	Dockershim bool
}

// Runtime is a Docker daemon.
type Runtime struct {
	engine engine
	// shim is nil if none answers.
	shim   *shim
	ledger ledger.Ledger

	info node.Info
	// rootDir is the directory whose disk the shims report to the kubelet.
	rootDir string
	// onContainerd: Docker keeps its images in containerd's store, and not in its classic one.
	onContainerd bool
	doubts       []node.Doubt

	// driver is the storage driver, or containerd's snapshotter.
	driver     string
	containerd containerd.StoreOptions
	// examined, or on containerd's store a store that may be nil, has what Prove has seen since State.
	examined unpacked.Splits
	store    *containerd.Store
}

// Dial connects to the Engine API, and to the shim that the kubelet asks.
func Dial(ctx context.Context, o Options) (*Runtime, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()

	rt := &Runtime{examined: unpacked.Splits{}}
	if o.Shim != nil {
		rt.shim = newShim(ctx, o.Shim)
		o.Socket = rt.shim.dockerSocket(o.Socket)
	}
	rt.engine = newEngine(o.Socket)
	rt.ledger = ledger.New(o.StateDir, node.Docker, rt.engine)

	if err := rt.describe(ctx, o); err != nil {
		_ = rt.Close()
		return nil, err
	}
	return rt, nil
}

// describe asks Docker and its shim what they are.
func (rt *Runtime) describe(ctx context.Context, o Options) error {
	version, err := rt.engine.version(ctx)
	if err != nil {
		return err
	}
	rt.info = node.Info{Runtime: node.Docker, RuntimeVersion: version.Version, Arch: version.Arch}

	info, err := rt.engine.info(ctx)
	if err != nil {
		return err
	}
	rt.rootDir, rt.driver = info.DockerRootDir, info.Driver
	if rt.onContainerd = usesContainerdStore(info); rt.onContainerd {
		rt.containerd = containerdOf(ctx, o.Socket, info, version.Arch)
	}

	var shimErr error
	if rt.shim == nil {
		rt.shim, shimErr = shimBeside(ctx, o)
	}
	if rt.shim == nil {
		rt.doubts = unaskedShimDoubts(o, version.Version, shimErr)
	}
	return rt.findSandbox(ctx)
}

// Info implements runtime.Runtime.
func (rt *Runtime) Info() node.Info { return rt.info }

// Capabilities implements runtime.Runtime.
func (rt *Runtime) Capabilities() node.Capabilities {
	can := rt.info.Capabilities()
	can.DigestNames = rt.onContainerd
	return can
}

// Close implements runtime.Runtime.
func (rt *Runtime) Close() error {
	rt.forgetFiles()
	rt.engine.close()
	if rt.shim == nil {
		return nil
	}
	return rt.shim.client.Close()
}

// State implements runtime.Runtime.
func (rt *Runtime) State(ctx context.Context) (*node.State, error) {
	rt.forgetFiles()

	images, err := rt.engine.inspectAll(ctx)
	if err != nil {
		return nil, err
	}
	running, err := rt.engine.runningContainers(ctx)
	if err != nil {
		return nil, err
	}

	state := &node.State{Info: rt.info, Containers: nodeContainers(running), Store: rt.rootDir, Doubts: rt.doubts}
	if rt.shim != nil && filepath.Base(rt.shim.client.Socket) != dockershimSocket {
		state.Socket = rt.shim.client.Socket
	}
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
	return rt.ledger.Remove(ctx, names, func(name string) error {
		err := rt.engine.removeName(ctx, tagFor(ref.Split(name)).String())
		if errors.Is(err, errNotFound) {
			return nil // Someone else has removed it.
		}
		return err
	})
}

func storedImage(inspected inspection) node.StoredImage {
	img := node.StoredImage{ID: node.ID(inspected.ID), Arch: ref.NormalArch(inspected.Architecture), Pin: node.Unpinned}
	img.DiffIDs = inspected.RootFS.Layers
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

// Claims implements runtime.Runtime.
func (rt *Runtime) Claims(ctx context.Context) ([]runtime.Claim, error) {
	return rt.ledger.Claims(ctx)
}

// Reclaim implements runtime.Runtime.
func (rt *Runtime) Reclaim(ctx context.Context, changes []runtime.Claim) error {
	return rt.ledger.Reclaim(ctx, changes)
}

// Home implements runtime.Runtime.
func (*Runtime) Home() string { return node.Docker }
