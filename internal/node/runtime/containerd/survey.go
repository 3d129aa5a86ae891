package containerd

import (
	"context"
	"maps"
	"slices"

	content "github.com/containerd/containerd/api/services/content/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/node/runtime"
)

// changes is what the node lacks of a job.
type changes struct {
	writes    map[v1.Hash]*layerWrite // by the layer's digest
	unpacks   map[v1.Hash]*unpackStep // by chain ID
	documents map[v1.Hash]document
	records   []record

	// damagedBlobs are among the writes and the documents, and have a record that must go first.
	damagedBlobs map[v1.Hash]bool
	// onForgotten has the configs of the images that have a forgotten snapshot, whose record must go too.
	onForgotten []v1.Hash

	// current holds the names of the images that need no change.
	current map[string]bool
	// bytes is the least that the writes and the unpacked layers take on disk.
	bytes int64
}

// layerWrite is a layer to be written.
type layerWrite struct {
	labels map[string]string
	done   chan struct{} // closed once the blob is committed
	// isUnpacked: a step of this load reads the blob.
	isUnpacked bool
}

// surveyor works out the changes, an image at a time.
type surveyor struct {
	rt        *Runtime
	inventory *inventory
	blobs     runtime.Blobs

	changes changes
	missing []runtime.MissingLayer
}

// survey compares a job with the node. The lease, which may be nil, holds the layers that are found.
func (rt *Runtime) survey(ctx context.Context, job runtime.Job, lease *lease) (changes, error) {
	s := &surveyor{
		rt:        rt,
		inventory: newInventory(rt, lease),
		blobs:     job.Blobs,
		changes: changes{
			writes:       map[v1.Hash]*layerWrite{},
			unpacks:      map[v1.Hash]*unpackStep{},
			documents:    map[v1.Hash]document{},
			damagedBlobs: map[v1.Hash]bool{},
			current:      map[string]bool{},
		},
	}

	for _, img := range job.Imports {
		if err := s.addImage(ctx, img); err != nil {
			return changes{}, err
		}
	}

	if len(s.missing) > 0 {
		return changes{}, &runtime.MissingLayersError{Layers: s.missing}
	}
	return s.changes, nil
}

func (s *surveyor) addImage(ctx context.Context, img runtime.Import) error {
	layersStored, err := s.addLayers(ctx, img)
	if err != nil {
		return err
	}

	documentsStored, err := s.addDocuments(ctx, img)
	if err != nil {
		return err
	}

	stale, err := s.rt.staleRecords(ctx, img)
	if err != nil {
		return err
	}

	s.changes.records = append(s.changes.records, stale...)
	s.changes.current[img.Name()] = layersStored && documentsStored && len(stale) == 0
	return nil
}

// addLayers plans the writes and the unpacking of an image's layers, and reports whether it needs none.
func (s *surveyor) addLayers(ctx context.Context, img runtime.Import) (bool, error) {
	chainIDs := oci.ChainIDs(img.DiffIDs)
	chain, err := s.inventory.chain(ctx, s.rt.snapshotter, img.Variant)
	if err != nil {
		return false, err
	}

	if slices.ContainsFunc(chain, func(found snapshot) bool { return found.condition == forgotten }) {
		s.changes.onForgotten = append(s.changes.onForgotten, img.Config.Digest)
	}

	complete := true
	for i, layer := range img.Layers {
		blob, err := s.inventory.blob(ctx, layer)
		if err != nil {
			return false, err
		}

		// An unpacked layer starts containers without its blob. That is written all the same where it can
		// be, since a delta or another snapshotter may have to unpack it again.
		if blob != sound && s.blobs.Holds(layer.Digest) {
			s.planWrite(img, layer, blob)
			complete = false
		}
		if chain[i].isUnread && s.blobs.Holds(layer.Digest) { // A repair leaves whole files as they are.
			chain[i].condition = damaged
		}
		if chain[i].condition == sound {
			continue
		}

		complete = false
		if _, planned := s.changes.unpacks[chainIDs[i]]; planned {
			continue
		}
		if err := s.supply(ctx, img, s.planUnpack(img, chainIDs, i, chain[i]), blob); err != nil {
			return false, err
		}
	}
	return complete, nil
}

// planUnpack adds the step for an image's layer i, which waits for the layers below that are to come.
func (s *surveyor) planUnpack(img runtime.Import, chainIDs []v1.Hash, i int, found snapshot) *unpackStep {
	step := &unpackStep{
		image:   img.Name(),
		layer:   img.Layers[i],
		diffID:  img.DiffIDs[i],
		chainID: chainIDs[i],
		found:   found,
		done:    make(chan struct{}),
	}
	if i > 0 {
		step.parent = chainIDs[i-1].String()
	}

	for _, chainID := range slices.Backward(chainIDs[:i]) {
		if below, planned := s.changes.unpacks[chainID]; planned {
			step.below = below.done
			break
		}
	}

	s.changes.unpacks[step.chainID] = step
	s.changes.bytes += step.layer.Size
	return step
}

// supply finds a step its blob, on the node or in the job.
func (s *surveyor) supply(ctx context.Context, img runtime.Import, step *unpackStep, blob condition) error {
	// The load is about to read all of this blob, so it can afford to hash it. A dry run cannot.
	if blob == sound && s.inventory.lease != nil {
		intact, err := s.rt.isIntact(ctx, step.layer.Digest)
		if err != nil {
			return err
		}
		if !intact {
			blob = damaged
		}
	}

	switch {
	case blob == sound:
	case s.blobs.Holds(step.layer.Digest):
		write := s.planWrite(img, step.layer, blob)
		write.isUnpacked = true
		step.written = write.done
	default:
		s.missing = append(s.missing, runtime.MissingLayer{Image: img.Name(), Digest: step.layer.Digest})
	}
	return nil
}

// planWrite adds a layer's write, once for all the images that share it.
func (s *surveyor) planWrite(img runtime.Import, layer v1.Descriptor, found condition) *layerWrite {
	if write, planned := s.changes.writes[layer.Digest]; planned {
		return write
	}

	if found == damaged {
		s.changes.damagedBlobs[layer.Digest] = true
	}

	write := &layerWrite{labels: sourceLabels(img), done: make(chan struct{})}
	s.changes.writes[layer.Digest] = write
	s.changes.bytes += layer.Size
	return write
}

// addDocuments plans the writes of an image's documents, and reports whether the node has them all as
// they should be. Those that it has are written too, since that is what leases and labels them.
func (s *surveyor) addDocuments(ctx context.Context, img runtime.Import) (bool, error) {
	complete := true

	for _, doc := range documentsOf(img, s.rt.snapshotter) {
		stored, err := s.hasDocument(ctx, doc)
		if err != nil {
			return false, err
		}
		if !stored {
			complete = false
		}

		// Under a second name, a document keeps the source label of the first.
		if earlier, planned := s.changes.documents[doc.Digest]; planned {
			maps.Copy(doc.labels, earlier.labels)
		}
		s.changes.documents[doc.Digest] = doc
	}
	return complete, nil
}

// hasDocument reports whether a document is stored whole, with the labels that the garbage collector needs.
func (s *surveyor) hasDocument(ctx context.Context, doc document) (bool, error) {
	answer, err := s.rt.content.Info(ctx, &content.InfoRequest{Digest: doc.Digest.String()})
	if isNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}

	intact, err := s.rt.isIntact(ctx, doc.Digest)
	if err != nil {
		return false, err
	}
	if !intact {
		s.changes.damagedBlobs[doc.Digest] = true
	}
	return intact && doc.referencesAreIn(answer.GetInfo().GetLabels()), nil
}
