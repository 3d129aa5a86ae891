package crio

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/node"
)

// State implements runtime.Runtime. From here on, Prove reads a layer only once for all the images that share it.
func (rt *Runtime) State(ctx context.Context) (*node.State, error) {
	clear(rt.examined)
	return rt.Client.State(ctx)
}

// Prove implements runtime.Runtime. CRI-O answers from its list of images, and only when it creates a container
// does it look at the layers and at the signature policy.
func (rt *Runtime) Prove(ctx context.Context, spelling string) (node.Answer, error) {
	answer, err := rt.Client.Prove(ctx, spelling)
	if err != nil || answer.Image == nil {
		return answer, err
	}

	img, stored := answer.Image, rt.store.read()
	if refusal := rt.policyRefusal(spelling, stored.images[img.ID]); refusal != "" {
		return node.Answer{Refusal: refusal}, nil
	}

	layers, unrecorded := stored.chain(img.ID)
	for _, layer := range layers {
		if err := rt.examineLayer(img, layer); err != nil {
			answer.Doubts = []node.Doubt{{
				Message:  "the files of CRI-O's layers cannot be examined",
				Evidence: err.Error(),
				Fix:      "run imgprep as root on the node itself",
			}}
		}
		if img.Damage != "" {
			img.Incomplete, img.Repair = true, repairFor(stored, layer)
			return answer, nil
		}
	}

	for _, layer := range slices.Backward(layers) {
		if diffID, err := v1.NewHash(layer.DiffID); err == nil && unrecorded == "" {
			img.DiffIDs = append(img.DiffIDs, diffID)
		}
	}

	if unrecorded != "" && rt.hasOneStore(ctx, stored) {
		img.Incomplete = true
		img.Damage = fmt.Sprintf("%s has no record of the layer %.12s", rt.store.root(), unrecorded)
	}
	return answer, nil
}

// examineLayer sets the image's Damage, if the layer has any.
func (rt *Runtime) examineLayer(img *node.StoredImage, layer layerRecord) (err error) {
	if dir := rt.store.lostFiles(layer); dir != "" {
		img.Damage = dir + " is missing or empty"
		return nil
	}

	dir, split, isPlain := rt.store.plainFiles(layer)
	if !isPlain {
		return nil
	}
	if img.Damage, err = rt.examined.Damage(dir, split); img.Damage != "" {
		img.Fault = node.DamagedLayer
	}
	return err
}

// repairFor names every image that holds a layer. A pull reuses a layer that is on record, whatever is left of it.
func repairFor(stored records, lost layerRecord) string {
	var holders []string
	for _, id := range slices.Sorted(maps.Keys(stored.images)) {
		if layers, _ := stored.chain(id); slices.Contains(layers, lost) {
			holders = append(holders, fmt.Sprintf("%.13s", id))
		}
	}

	const format = "remove the images that share the layer, with their containers and all their names: " +
		"`crictl rmi %s`; then `imgprep load`"
	return fmt.Sprintf(format, strings.Join(holders, " "))
}

// hasOneStore reports whether the records are all that CRI-O has. It may also use read-only stores.
func (rt *Runtime) hasOneStore(ctx context.Context, stored records) bool {
	if stored.images == nil {
		return false
	}

	// A store whose images cannot be listed is no reason to hope for another.
	state, err := rt.Client.State(ctx)
	if err != nil {
		return true
	}

	return !slices.ContainsFunc(state.Images, func(img node.StoredImage) bool {
		_, isRecorded := stored.images[img.ID]
		return !isRecorded
	})
}
