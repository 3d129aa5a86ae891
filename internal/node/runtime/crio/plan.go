package crio

import (
	"context"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// plan is what a job takes.
type plan struct {
	rt     *Runtime
	job    runtime.Job
	stored records
	// registries is nil if noPull is set.
	registries registries
	// noPull, if not nil, says why CRI-O can pull no image from imgprep.
	noPull error

	current map[string]bool
	// pending are the images to be loaded, each under the name that the kubelet looks up.
	pending []runtime.Import
	// obstacle, if not nil, says why CRI-O cannot pull one of them.
	obstacle error
	pins     []string
}

// Prepare implements runtime.Runtime.
func (rt *Runtime) Prepare(ctx context.Context, job runtime.Job) (*runtime.Work, error) {
	p := &plan{rt: rt, job: job, stored: rt.store.read(), current: map[string]bool{}}
	p.registries, p.noPull = rt.routableRegistries()

	for _, img := range job.Imports {
		if err := p.add(ctx, img); err != nil {
			return nil, err
		}
	}

	files, err := p.pinFiles()
	if err != nil {
		return nil, err
	}
	if p.obstacle != nil {
		return p.withPodman(ctx, files)
	}

	if err := p.requireLayers(ctx); err != nil {
		return nil, err
	}
	if len(p.pending) > 0 {
		files = append(files, runtime.SettingsFile{
			Path: rt.daemon.routeFile(), Purpose: "has CRI-O pull from the bundle", Temporary: true,
		})
	}
	return &runtime.Work{Current: p.current, Bytes: p.bytes(), Store: rt.store.dir, Files: files, Run: p.run}, nil
}

// routableRegistries returns the node's registry settings, or why imgprep cannot add to them.
func (rt *Runtime) routableRegistries() (registries, error) {
	if rt.noReload != nil {
		return nil, rt.noReload
	}

	dir := filepath.Dir(rt.daemon.routeFile())
	for !input.Exists(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if !isWritable(dir) {
		return nil, hint.Errorf("%s cannot be written to", dir).Hint("make it writable during the load")
	}
	return rt.daemon.usersRegistries()
}

func (p *plan) add(ctx context.Context, img runtime.Import) error {
	asGiven := img.Name()
	if img.Ref.Digest != "" {
		img.Ref.Tag = ""
	}

	found, err := p.rt.Lookup(ctx, img.Name())
	if err != nil {
		return err
	}

	pin := img.Pin && p.rt.can.Pins
	if pin {
		p.pins = append(p.pins, img.Name())
	}

	obstacle := p.noPull
	if obstacle == nil {
		obstacle = p.registries.checkRoute(img.Ref.Repo)
	}

	switch {
	case !img.Is(found):
		p.pending = append(p.pending, img)
		if p.obstacle == nil {
			p.obstacle = obstacle
		}
	case obstacle == nil && p.gainsByPull(img, found):
		p.pending = append(p.pending, img)
	case !pin || found.Pin == node.Pinned:
		p.current[asGiven] = true
	}
	return nil
}

// gainsByPull reports whether an image that the kubelet finds lacks something that a pull would give it.
func (p *plan) gainsByPull(img runtime.Import, found *node.StoredImage) bool {
	// A name that only follows from a tag cannot be pinned, and goes when the tag moves.
	if !slices.Contains(p.stored.givenNames(found), img.Name()) {
		return true
	}

	_, unrecorded := p.stored.chain(found.ID)
	hasDigest := slices.Contains(found.Names, img.Ref.At(img.Top.Digest.String()))
	isWhole := len(missingLayers([]runtime.Import{img}, p.job.Blobs, nil)) == 0
	return isWhole && (unrecorded != "" || !hasDigest)
}

// missingLayers returns the layers that a delta leaves out, unless one of their digests is among those onNode.
func missingLayers(images []runtime.Import, blobs runtime.Blobs, onNode map[string]bool) []runtime.MissingLayer {
	var missing []runtime.MissingLayer
	for _, img := range images {
		for i, layer := range img.Layers {
			if !blobs.Holds(layer.Digest) && !onNode[layer.Digest.String()] && !onNode[img.DiffIDs[i].String()] {
				missing = append(missing, runtime.MissingLayer{Image: img.Name(), Digest: layer.Digest})
			}
		}
	}
	return missing
}

// requireLayers refuses a delta whose base is surely not on the node. In doubt, the pull tells.
func (p *plan) requireLayers(ctx context.Context) error {
	missing := missingLayers(p.pending, p.job.Blobs, p.stored.digests())
	if len(missing) > 0 && p.rt.hasOneStore(ctx, p.stored) {
		return &runtime.MissingLayersError{Layers: missing}
	}
	return nil
}

// bytes is the compressed size of the layers that the node lacks.
func (p *plan) bytes() int64 {
	onNode := p.stored.digests()
	counted := map[v1.Hash]bool{}

	var total int64
	for _, img := range p.pending {
		for i, layer := range img.Layers {
			if !onNode[img.DiffIDs[i].String()] && !counted[layer.Digest] {
				counted[layer.Digest] = true
				total += layer.Size
			}
		}
	}
	return total
}

// pinList has the earlier loads' pins too: only prune takes one away.
func (p *plan) pinList() (pinList, error) {
	return p.rt.daemon.pinList(append(p.rt.daemon.ownPins(), p.pins...))
}

// pinFiles returns the drop-in for pins, if it is to change.
func (p *plan) pinFiles() ([]runtime.SettingsFile, error) {
	if len(p.pins) == 0 {
		return nil, nil
	}

	pins, err := p.pinList()
	if err != nil || pins.text() == p.rt.daemon.writtenPins() {
		return nil, err
	}
	return []runtime.SettingsFile{{Path: p.rt.daemon.pinFile(), Purpose: "pins the images"}}, nil
}
