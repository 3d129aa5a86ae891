package containerd

import (
	"context"
	"slices"
	"strings"

	containers "github.com/containerd/containerd/api/services/containers/v1"
	images "github.com/containerd/containerd/api/services/images/v1"
	"github.com/containerd/containerd/api/types"

	"github.com/imgprep/imgprep/internal/node/runtime"
)

// Owned implements runtime.Runtime.
func (rt *Runtime) Owned(ctx context.Context) ([]runtime.OwnedName, error) {
	list, err := rt.images.List(inCRINamespace(ctx), &images.ListImagesRequest{})
	if err != nil {
		return nil, rt.Explain(err)
	}

	inUse, err := rt.imageIDsInUse(ctx)
	if err != nil {
		return nil, err
	}

	var owned []runtime.OwnedName
	for _, stored := range list.GetImages() {
		if !touchedByLoad(stored) || slices.Contains(rt.literalSandbox, stored.GetName()) {
			continue
		}

		variant, _ := rt.readVariant(inCRINamespace(ctx), stored) // An image that has lost its config is in no use.
		id := variant.Config.Digest.Hex
		if !inUse[id] {
			owned = append(owned, runtime.OwnedName{Name: stored.GetName(), ID: id, PinOnly: !madeByLoad(stored)})
		}
	}
	return owned, nil
}

// touchedByLoad reports whether imgprep made or pinned this very name, wherever it points by now.
func touchedByLoad(stored *images.Image) bool {
	name := stored.GetName()
	labels := stored.GetLabels()
	return strings.HasPrefix(labels[loadedLabel], name+" ") || labels[pinOnlyLabel] == name
}

// imageIDsInUse asks CRI, which knows a container's image though its tag has moved, and containerd,
// which also knows sandboxes and the containers that CRI did not make.
func (rt *Runtime) imageIDsInUse(ctx context.Context) (map[string]bool, error) {
	inUse := map[string]bool{}

	ofCRI, err := rt.Containers(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, c := range ofCRI {
		if c.ImageID != "" {
			inUse[c.ImageID] = true
		}
	}

	ofContainerd, err := rt.containers.List(inCRINamespace(ctx), &containers.ListContainersRequest{})
	if err != nil {
		return nil, rt.Explain(err)
	}
	for _, c := range ofContainerd.GetContainers() {
		// A container may have no image, or one that is gone.
		img, err := rt.Lookup(ctx, c.GetImage())
		if err == nil && img != nil {
			inUse[img.ID] = true
		}
	}
	return inUse, nil
}

// Remove implements runtime.Runtime.
func (rt *Runtime) Remove(ctx context.Context, names []runtime.OwnedName) error {
	ctx = inCRINamespace(ctx)

	for i, owned := range names {
		var err error
		if owned.PinOnly {
			err = rt.unpin(ctx, owned.Name)
		} else {
			// The last call waits for the garbage collector, which frees the space of all.
			isLast := i == len(names)-1
			_, err = rt.images.Delete(ctx, &images.DeleteImageRequest{Name: owned.Name, Sync: isLast})
		}

		if err != nil && !isNotFound(err) {
			return rt.Explain(err)
		}
	}
	return nil
}

func (rt *Runtime) unpin(ctx context.Context, name string) error {
	cleared := map[string]string{criPinLabel: "", pinOnlyLabel: "", loadedLabel: ""}
	return rt.setLabels(ctx, name, cleared)
}

func (rt *Runtime) setLabels(ctx context.Context, name string, labels map[string]string) error {
	_, err := rt.images.Update(ctx, &images.UpdateImageRequest{
		// The mask leaves the target alone, but containerd 2 crashes if there is none.
		Image:      &images.Image{Name: name, Labels: labels, Target: &types.Descriptor{}},
		UpdateMask: updateMask(labels),
	})
	return err
}
