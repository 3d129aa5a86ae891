package containerd

import (
	"context"
	"slices"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/oci"
)

// State is CRI's view, with a mark on the images that CRI lists but could start no container from.
func (rt *Runtime) State(ctx context.Context) (*node.State, error) {
	state, err := rt.Client.State(ctx)
	if err != nil {
		return nil, err
	}

	ctx = inCRINamespace(ctx)
	for i, img := range state.Images {
		if len(img.Names) == 0 {
			continue
		}

		incomplete, err := rt.isIncomplete(ctx, img.Names[0])
		if err != nil {
			return nil, rt.Explain(err)
		}
		state.Images[i].Incomplete = incomplete
	}
	return state, nil
}

func (rt *Runtime) isIncomplete(ctx context.Context, name string) (bool, error) {
	record, err := rt.findRecord(ctx, name)
	if err != nil || record == nil {
		return false, err
	}

	variant, err := rt.readVariant(ctx, record)
	if err != nil {
		// Only a lost document counts. Any other fault is the image's own, and is not judged here.
		return isNotFound(err), nil
	}
	return rt.lacksLayer(ctx, variant)
}

// lacksLayer reports whether containerd could not unpack an image. That takes the blob of each layer
// above the highest one that is unpacked already.
func (rt *Runtime) lacksLayer(ctx context.Context, variant oci.Variant) (bool, error) {
	for i, chainID := range slices.Backward(oci.ChainIDs(variant.DiffIDs)) {
		unpacked, err := rt.hasSnapshot(ctx, chainID)
		if err != nil || unpacked {
			return false, err
		}

		stored, err := rt.hasBlob(ctx, variant.Layers[i].Digest)
		if err != nil {
			return false, err
		}
		if !stored {
			return true, nil
		}
	}
	return false, nil
}
