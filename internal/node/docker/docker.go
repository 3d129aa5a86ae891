// Package docker loads images into Docker, for dockershim and cri-dockerd.
package docker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/ledger"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/ref"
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

// Info implements load.Runtime.
func (rt *Runtime) Info() node.Info { return rt.info }

// Close implements load.Runtime.
func (rt *Runtime) Close() error {
	rt.client.CloseIdleConnections()
	return nil
}

type inspection struct {
	ID, Architecture      string
	RepoTags, RepoDigests []string
	RootFS                struct{ Layers []v1.Hash }
}

func (in inspection) image() node.Image {
	img := node.Image{ID: node.ID(in.ID), Arch: ref.NormalArch(in.Architecture), Pin: node.Unpinned}
	for _, name := range slices.Concat(in.RepoTags, in.RepoDigests) {
		img.AddName(name)
	}
	return img
}

// Lookup makes the call that dockershim and cri-dockerd make for the kubelet.
func (rt *Runtime) Lookup(ctx context.Context, name string) (*node.Image, error) {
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

// State implements load.Runtime.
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

// Prepare implements load.Runtime.
func (rt *Runtime) Prepare(ctx context.Context, job load.Job) (*load.Work, error) {
	if err := rt.checkBase(ctx, job); err != nil {
		return nil, err
	}
	info, err := get[struct{ DockerRootDir string }](ctx, rt.engine, "/info")
	if err != nil {
		return nil, err
	}
	work, err := load.PrepareArchive(ctx, rt, job, func(ctx context.Context, images []load.Image, archive io.Reader) error {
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
func (rt *Runtime) checkBase(ctx context.Context, job load.Job) error {
	if job.Bundle.Lock.Since == nil {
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
	var lacking []string
	for _, img := range job.Images {
		for i, chainID := range oci.ChainIDs(img.DiffIDs) {
			if layer := img.Layers[i].Digest; !job.Bundle.Holds(layer) && !slices.Contains(present, chainID) {
				lacking = append(lacking, fmt.Sprintf("the layer %s of %s", layer, img.Name))
			}
		}
	}
	if len(lacking) > 0 {
		return load.MissingBase(job.Bundle, lacking)
	}
	return nil
}

// Loaded implements load.Runtime.
func (rt *Runtime) Loaded(ctx context.Context) ([]load.Loaded, error) {
	containers, err := rt.containers(ctx, "?all=1")
	if err != nil {
		return nil, err
	}
	return rt.ledger.Loaded(ctx, containers)
}

// Unload implements load.Runtime.
func (rt *Runtime) Unload(ctx context.Context, names []load.Loaded) error {
	return rt.ledger.Unload(ctx, names, func(name string) error {
		return rt.call(ctx, http.MethodDelete, "/images/"+name, nil, func(*json.Decoder) error { return nil })
	})
}
