package containerd

import (
	"context"
	"maps"

	content "github.com/containerd/containerd/api/services/content/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/runtime"
)

// changes is what the node lacks of a job.
type changes struct {
	writes    map[v1.Hash]*layerWrite // by the layer's digest
	unpacks   map[v1.Hash]*unpackStep // by chain ID
	documents map[v1.Hash]document
	records   []record

	// current holds the names of the images that need no change.
	current map[string]bool
	// bytes is the least that the writes and the unpacked layers take on disk.
	bytes int64
}

// layerWrite is a layer to be written.
type layerWrite struct {
	labels map[string]string
	done   chan struct{} // closed once the blob is committed
}

// surveyor works out the changes, an image at a time.
type surveyor struct {
	rt        *Runtime
	inventory inventory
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
			writes:    map[v1.Hash]*layerWrite{},
			unpacks:   map[v1.Hash]*unpackStep{},
			documents: map[v1.Hash]document{},
			current:   map[string]bool{},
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
	layersUnpacked, err := s.addLayers(ctx, img)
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
	s.changes.current[img.Name()] = layersUnpacked && documentsStored && len(stale) == 0
	return nil
}

// addLayers plans the writes and the unpacking of an image's layers, and reports whether it needs none.
func (s *surveyor) addLayers(ctx context.Context, img runtime.Import) (bool, error) {
	complete := true
	chainIDs := oci.ChainIDs(img.DiffIDs)

	for i, layer := range img.Layers {
		stored, err := s.inventory.hasBlob(ctx, layer.Digest)
		if err != nil {
			return false, err
		}
		unpacked, err := s.inventory.hasSnapshot(ctx, chainIDs[i])
		if err != nil {
			return false, err
		}

		// An unpacked layer needs no blob, and discard_unpacked_layers removes it on purpose.
		if unpacked {
			continue
		}
		complete = false
		if _, planned := s.changes.unpacks[chainIDs[i]]; planned {
			continue
		}

		step := s.planUnpack(img, chainIDs, i)
		switch {
		case stored:
			// It can be unpacked from the blob that the node has.
		case s.blobs.Holds(layer.Digest):
			write := s.planWrite(img, layer)
			step.waitsFor = append(step.waitsFor, write.done)
		default:
			s.missing = append(s.missing, runtime.MissingLayer{Image: img.Name(), Digest: layer.Digest})
		}
	}
	return complete, nil
}

// planUnpack adds the step for an image's layer i, which waits for the layer below if that is to come.
func (s *surveyor) planUnpack(img runtime.Import, chainIDs []v1.Hash, i int) *unpackStep {
	step := &unpackStep{
		image:   img.Name(),
		layer:   img.Layers[i],
		diffID:  img.DiffIDs[i],
		chainID: chainIDs[i],
		done:    make(chan struct{}),
	}

	if i > 0 {
		step.parent = chainIDs[i-1].String()
		if below, planned := s.changes.unpacks[chainIDs[i-1]]; planned {
			step.waitsFor = append(step.waitsFor, below.done)
		}
	}

	s.changes.unpacks[step.chainID] = step
	s.changes.bytes += step.layer.Size
	return step
}

// planWrite adds a layer's write, once for all the images that share it.
func (s *surveyor) planWrite(img runtime.Import, layer v1.Descriptor) *layerWrite {
	if write, planned := s.changes.writes[layer.Digest]; planned {
		return write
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
		stored, err := s.rt.hasDocument(ctx, doc)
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

// hasDocument reports whether a document is stored, with the labels that the garbage collector needs.
func (rt *Runtime) hasDocument(ctx context.Context, doc document) (bool, error) {
	answer, err := rt.content.Info(ctx, &content.InfoRequest{Digest: doc.Digest.String()})
	if isNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return doc.referencesAreIn(answer.GetInfo().GetLabels()), nil
}
