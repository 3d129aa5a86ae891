// Package docker loads images into Docker, for dockershim and cri-dockerd.
package docker

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/runtime"
	"github.com/imgprep/imgprep/internal/runtime/dockerarchive"
	"github.com/imgprep/imgprep/internal/runtime/ledger"
)

// Runtime is a Docker daemon.
type Runtime struct {
	engine
	info   node.Info
	ledger ledger.Ledger
}

// Dial connects to the Engine API.
func Dial(ctx context.Context, socket, stateDir string) (*Runtime, error) {
	rt := &Runtime{engine: newEngine(socket)}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	version, err := get[struct{ Version, Arch string }](ctx, rt.engine, "/version")
	if err != nil {
		return nil, err
	}
	rt.info = node.Info{Runtime: node.Docker, RuntimeVersion: version.Version, Arch: version.Arch}
	rt.ledger = ledger.New(stateDir, node.Docker, rt.Lookup)
	findSandbox(ctx, &rt.info)
	return rt, nil
}

// Info implements runtime.Runtime.
func (rt *Runtime) Info() node.Info { return rt.info }

// Capabilities implements runtime.Runtime.
func (rt *Runtime) Capabilities() node.Capabilities { return rt.Info().Capabilities() }

// Close implements runtime.Runtime.
func (rt *Runtime) Close() error {
	rt.client.CloseIdleConnections()
	return nil
}

type inspection struct {
	ID, Architecture      string
	RepoTags, RepoDigests []string
	RootFS                struct{ Layers []v1.Hash }
}

func (in inspection) image() node.StoredImage {
	img := node.StoredImage{ID: node.ID(in.ID), Arch: ref.NormalArch(in.Architecture), Pin: node.Unpinned}
	for _, name := range slices.Concat(in.RepoTags, in.RepoDigests) {
		img.AddName(name)
	}
	return img
}

// Lookup makes the call that dockershim and cri-dockerd make for the kubelet.
func (rt *Runtime) Lookup(ctx context.Context, name string) (*node.StoredImage, error) {
	in, err := get[inspection](ctx, rt.engine, "/images/"+name+"/json")
	if errors.Is(err, errNotFound) {
		return nil, nil
	}
	img := in.image()
	return &img, err
}

func (rt *Runtime) inspectAll(ctx context.Context) (all []inspection, err error) {
	list, err := get[[]struct{ ID string }](ctx, rt.engine, "/images/json")
	for _, listed := range list {
		in, err := get[inspection](ctx, rt.engine, "/images/"+listed.ID+"/json")
		if errors.Is(err, errNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		all = append(all, in)
	}
	return all, err
}

// State implements runtime.Runtime.
func (rt *Runtime) State(ctx context.Context) (*node.State, error) {
	all, err := rt.inspectAll(ctx)
	if err != nil {
		return nil, err
	}
	state := &node.State{Info: rt.info}
	for _, in := range all {
		state.Images = append(state.Images, in.image())
	}
	state.Containers, err = rt.containers(ctx, "")
	return state, err
}

func (rt *Runtime) containers(ctx context.Context, query string) (containers []node.Container, err error) {
	list, err := get[[]struct {
		Names          []string
		Image, ImageID string
	}](ctx, rt.engine, "/containers/json"+query)
	for _, in := range list {
		c := node.KubeletContainer(append(in.Names, "")[0])
		c.SetImage(in.Image)
		c.SetImage(in.ImageID)
		containers = append(containers, c)
	}
	return containers, err
}

// Prepare implements runtime.Runtime.
func (rt *Runtime) Prepare(ctx context.Context, job runtime.Job) (*runtime.Work, error) {
	if err := rt.checkBase(ctx, job); err != nil {
		return nil, err
	}
	info, err := get[struct{ DockerRootDir string }](ctx, rt.engine, "/info")
	if err != nil {
		return nil, err
	}
	work, err := dockerarchive.Prepare(ctx, rt, job, func(ctx context.Context, images []runtime.Import, archive io.Reader) error {
		if err := rt.ledger.Claim(ctx, images); err != nil {
			return err
		}
		return rt.call(ctx, http.MethodPost, "/images/load?quiet=1", archive, drain)
	})
	if err == nil {
		work.Store = info.DockerRootDir
	}
	return work, err
}

// checkBase relies on Docker not opening a layer of an archive if it has that layer on the same
// layers below.
func (rt *Runtime) checkBase(ctx context.Context, job runtime.Job) error {
	isPartial := func(img runtime.Import) bool {
		return slices.ContainsFunc(img.Layers, func(l v1.Descriptor) bool { return !job.Blobs.Holds(l.Digest) })
	}
	if !slices.ContainsFunc(job.Imports, isPartial) {
		return nil
	}
	all, err := rt.inspectAll(ctx)
	if err != nil {
		return err
	}
	var present []v1.Hash
	for _, in := range all {
		present = append(present, oci.ChainIDs(in.RootFS.Layers)...)
	}
	var lacking []runtime.MissingLayer
	for _, img := range job.Imports {
		for i, chainID := range oci.ChainIDs(img.DiffIDs) {
			if layer := img.Layers[i].Digest; !job.Blobs.Holds(layer) && !slices.Contains(present, chainID) {
				lacking = append(lacking, runtime.MissingLayer{Image: img.Name(), Digest: layer})
			}
		}
	}
	if len(lacking) > 0 {
		return &runtime.MissingLayersError{Layers: lacking}
	}
	return nil
}

// Owned implements runtime.Runtime.
func (rt *Runtime) Owned(ctx context.Context) ([]runtime.OwnedName, error) {
	containers, err := rt.containers(ctx, "?all=1")
	if err != nil {
		return nil, err
	}
	return rt.ledger.Loaded(ctx, containers)
}

// Remove implements runtime.Runtime.
func (rt *Runtime) Remove(ctx context.Context, names []runtime.OwnedName) error {
	return rt.ledger.Unload(ctx, names, func(name string) error {
		return rt.call(ctx, http.MethodDelete, "/images/"+name, nil, func(*json.Decoder) error { return nil })
	})
}
