package containerd

import (
	"context"
	"slices"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/ref"
)

// Prove is CRI's answer, with a mark on an image that CRI finds but could start no container from.
func (rt *Runtime) Prove(ctx context.Context, spelling string) (node.Answer, error) {
	answer, err := rt.Client.Prove(ctx, spelling)
	if err != nil || answer.Image == nil {
		return answer, err
	}

	name := ref.Split(ref.Full(spelling)).Key()
	answer.Image.Incomplete, err = rt.isIncomplete(inCRINamespace(ctx), name)
	return answer, rt.Explain(err)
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
