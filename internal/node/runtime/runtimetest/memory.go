// Package runtimetest has a runtime in memory, and the conformance suite that it and every driver pass.
package runtimetest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
)

// Memory is a runtime that keeps its images in memory. It is safe for concurrent use.
type Memory struct {
	// Socket is where it claims to serve. Set it before use.
	Socket string
	info   node.Info

	mu      sync.Mutex
	images  map[string]content // by ID
	names   map[string]record
	running []node.Container
	stopped []node.Container
}

// content is an image without its names.
type content struct {
	arch       string
	chainIDs   []v1.Hash
	incomplete bool
}

// record is what one name points at.
type record struct {
	id      string
	pinned  bool
	owner   owner
	bundles map[string]int
}

// owner says how much of a name is imgprep's.
type owner int

const (
	foreign owner = iota
	pinnedByImgprep
	madeByImgprep
)

// NewMemory returns an empty runtime with the capabilities of the runtime and version that info names.
func NewMemory(info node.Info) *Memory {
	return &Memory{info: info, images: map[string]content{}, names: map[string]record{}}
}

// AddImage adds an image that imgprep did not load. It needs an ID, and its names are in full form.
func (m *Memory) AddImage(img node.StoredImage) {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.images[img.ID] = content{arch: img.Arch, incomplete: img.Incomplete}
	for _, name := range img.Names {
		m.names[name] = record{id: img.ID, pinned: img.Pin == node.Pinned}
	}
}

// AddContainer adds a running container. Its ImageID defaults to that of its Image.
func (m *Memory) AddContainer(c node.Container) {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.running = append(m.running, m.withImageID(c))
}

// AddStoppedContainer adds a container that State does not list, and that still keeps its image in use.
func (m *Memory) AddStoppedContainer(c node.Container) {
	m.mu.Lock()
	defer m.mu.Unlock()

	m.stopped = append(m.stopped, m.withImageID(c))
}

func (m *Memory) withImageID(c node.Container) node.Container {
	if c.ImageID == "" {
		c.ImageID = m.names[ref.Split(c.Image).Key()].id
	}
	return c
}

// Tag gives an image one more name, as a user would.
func (m *Memory) Tag(existing, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()

	old, ok := m.names[existing]
	if !ok {
		return fmt.Errorf("there is no image %s", existing)
	}
	m.names[name] = record{id: old.id}
	return nil
}

// Names returns the names of all images, sorted.
func (m *Memory) Names() []string {
	m.mu.Lock()
	defer m.mu.Unlock()

	return slices.Sorted(maps.Keys(m.names))
}

// Info implements runtime.Runtime.
func (m *Memory) Info() node.Info { return m.info }

// Capabilities implements runtime.Runtime.
func (m *Memory) Capabilities() node.Capabilities { return m.info.Capabilities() }

// Close implements runtime.Runtime. The images stay, as a daemon's do, so a test may go on using it.
func (m *Memory) Close() error { return nil }

// State implements runtime.Runtime.
func (m *Memory) State(context.Context) (*node.State, error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	state := &node.State{Info: m.info, Socket: m.Socket, Containers: slices.Clone(m.running)}
	for _, id := range slices.Sorted(maps.Keys(m.images)) {
		state.Images = append(state.Images, m.describe(id))
	}
	return state, nil
}

// Lookup implements runtime.Runtime.
func (m *Memory) Lookup(_ context.Context, name string) (*node.StoredImage, error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	found, ok := m.names[ref.Split(name).Key()]
	if !ok {
		return nil, nil
	}
	img := m.describe(found.id)
	return &img, nil
}

// Prove implements runtime.Runtime. A runtime that searches for short names has no registry to search here.
func (m *Memory) Prove(ctx context.Context, spelling string) (node.Answer, error) {
	if m.Capabilities().SearchesShortNames && ref.IsShort(spelling) {
		return node.Answer{Refusal: fmt.Sprintf("short-name %q did not resolve to an alias", spelling)}, nil
	}

	img, err := m.Lookup(ctx, ref.Full(spelling))
	return node.Answer{Image: img}, err
}

func (m *Memory) describe(id string) node.StoredImage {
	img := node.StoredImage{ID: id, Arch: m.images[id].arch, Pin: node.Unpinned, Incomplete: m.images[id].incomplete}
	for name, rec := range m.names {
		if rec.id != id {
			continue
		}
		img.Names = append(img.Names, name)
		if rec.pinned {
			img.Pin = node.Pinned
		}
	}

	slices.Sort(img.Names)
	return img
}

// Owned implements runtime.Runtime.
func (m *Memory) Owned(context.Context) ([]runtime.OwnedName, error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	inUse := map[string]bool{}
	for _, c := range slices.Concat(m.running, m.stopped) {
		inUse[c.ImageID] = true
	}

	var owned []runtime.OwnedName
	for name, rec := range m.names {
		if rec.owner != foreign && !inUse[rec.id] {
			owned = append(owned, runtime.OwnedName{Name: name, ID: rec.id, PinOnly: rec.owner == pinnedByImgprep})
		}
	}
	return owned, nil
}

// Remove implements runtime.Runtime. An image goes with its last name.
func (m *Memory) Remove(_ context.Context, names []runtime.OwnedName) error {
	m.mu.Lock()
	defer m.mu.Unlock()

	for _, owned := range names {
		if owned.PinOnly {
			m.names[owned.Name] = record{id: owned.ID}
			continue
		}

		delete(m.names, owned.Name)
		if len(m.describe(owned.ID).Names) == 0 {
			delete(m.images, owned.ID)
		}
	}
	return nil
}

// Claims implements runtime.Runtime.
func (m *Memory) Claims(context.Context) (claims []runtime.Claim, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()

	for _, name := range slices.Sorted(maps.Keys(m.names)) {
		if rec := m.names[name]; rec.owner != foreign {
			claims = append(claims, runtime.Claim{Name: name, Bundles: rec.bundles})
		}
	}
	return claims, nil
}

// Reclaim implements runtime.Runtime.
func (m *Memory) Reclaim(_ context.Context, changes []runtime.Claim) error {
	m.mu.Lock()
	defer m.mu.Unlock()

	for _, change := range changes {
		rec := m.names[change.Name]
		rec.bundles = change.Onto(rec.bundles)
		m.names[change.Name] = rec
	}
	return nil
}

// Home implements runtime.Runtime.
func (m *Memory) Home() string { return m.info.Runtime }
