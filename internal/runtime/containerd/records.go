package containerd

import (
	"context"
	"slices"
	"strings"

	containers "github.com/containerd/containerd/api/services/containers/v1"
	images "github.com/containerd/containerd/api/services/images/v1"
	"github.com/containerd/containerd/api/types"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/imgprep/imgprep/internal/runtime"
)

const (
	pinLabel = "io.cri-containerd.pinned"
	// Without this label, an old CRI rewrites the record and drops the other labels.
	managedLabel = "io.cri-containerd.image"
	// loadedLabel holds the name, and the digest that imgprep pointed it at. So a name that a pull has
	// moved is no longer imgprep's, and nor is one that `ctr images tag` made, labels and all.
	loadedLabel = "imgprep/loaded"
	// pinnedLabel holds a name that was there before, and that imgprep only pinned.
	pinnedLabel = "imgprep/pinned"
)

// record is a name to be made or mended.
type record struct {
	name   string
	target v1.Descriptor
	pin    bool
	// anyTarget: the name is the image's ID, so whatever it points at is this image.
	anyTarget bool
}

// staleRecords returns those of an image's names that are not yet as they should be. They are the
// names that a pull makes, and the platform's own digest; the one that the kubelet asks for is last.
func (rt *Runtime) staleRecords(ctx context.Context, img runtime.Import) (stale []record, err error) {
	all := []record{{name: img.Config.Digest.String(), target: img.Top.Descriptor, anyTarget: true}}
	for _, r := range []record{
		{name: img.Ref.At(img.Manifest.Digest.String()), target: img.Manifest.Descriptor},
		{name: img.Ref.At(img.Top.Digest.String()), target: img.Top.Descriptor},
		{name: img.Ref.Key(), target: img.Top.Descriptor},
	} {
		// A Node reports five names of an image, digests first. So a cover image gets no digest names,
		// which would push out the tag of the same image under another registry.
		if r.pin = img.Pin; r.name != all[len(all)-1].name && (img.Pin || r.name == img.Ref.Key()) {
			all = append(all, r)
		}
	}
	for _, r := range all {
		got, err := rt.images.Get(ctx, &images.GetImageRequest{Name: r.name})
		if _, err := found(err); err != nil {
			return nil, err
		}
		if !r.fits(got.GetImage()) {
			stale = append(stale, r)
		}
	}
	return stale, nil
}

func (r record) fits(old *images.Image) bool {
	return old != nil && (r.anyTarget || old.GetTarget().GetDigest() == r.target.Digest.String()) && (!r.pin || old.GetLabels()[pinLabel] == "pinned")
}

func (rt *Runtime) putRecord(ctx context.Context, r record) error {
	img := &images.Image{Name: r.name, Target: descriptor(r.target), Labels: map[string]string{managedLabel: "managed", loadedLabel: r.name + " " + r.target.Digest.String()}}
	if r.pin {
		img.Labels[pinLabel] = "pinned"
	}
	if _, err := rt.images.Create(ctx, &images.CreateImageRequest{Image: img}); status.Code(err) != codes.AlreadyExists {
		return err
	}
	got, err := rt.images.Get(ctx, &images.GetImageRequest{Name: r.name})
	old := got.GetImage()
	if err != nil || r.fits(old) {
		return err
	}
	if !made(old) {
		delete(img.Labels, loadedLabel)
		if r.pin && old.GetLabels()[pinLabel] == "" {
			img.Labels[pinnedLabel] = r.name
		}
	}
	_, err = rt.images.Update(ctx, &images.UpdateImageRequest{Image: img, UpdateMask: mask(img.Labels, "target")})
	return err
}

func made(record *images.Image) bool {
	return record.GetLabels()[loadedLabel] == record.GetName()+" "+record.GetTarget().GetDigest()
}

// Owned implements runtime.Runtime.
func (rt *Runtime) Owned(ctx context.Context) (loaded []runtime.OwnedName, err error) {
	list, err := rt.images.List(inCRI(ctx), &images.ListImagesRequest{})
	if err != nil {
		return nil, rt.Explain(err)
	}
	used, err := rt.usedIDs(ctx)
	if err != nil {
		return nil, err
	}
	for _, record := range list.GetImages() {
		if labels := record.GetLabels(); !strings.HasPrefix(labels[loadedLabel], record.GetName()+" ") && labels[pinnedLabel] != record.GetName() {
			continue
		}
		v, _ := rt.variant(inCRI(ctx), record) // An image that has lost its config is in no use.
		if !slices.Contains(used, v.Config.Digest.Hex) {
			loaded = append(loaded, runtime.OwnedName{Name: record.GetName(), ID: v.Config.Digest.Hex, PinOnly: !made(record)})
		}
	}
	return loaded, nil
}

// usedIDs asks CRI, which knows a container's image though its tag has moved, and containerd, which
// also knows sandboxes and the containers that CRI did not make.
func (rt *Runtime) usedIDs(ctx context.Context) (ids []string, err error) {
	all, err := rt.Containers(ctx, nil)
	if err != nil {
		return nil, err
	}
	for _, c := range all {
		if c.ImageID != "" {
			ids = append(ids, c.ImageID)
		}
	}
	list, err := rt.containers.List(inCRI(ctx), &containers.ListContainersRequest{})
	for _, c := range list.GetContainers() {
		if img, err := rt.Lookup(ctx, c.GetImage()); err == nil && img != nil {
			ids = append(ids, img.ID)
		}
	}
	return ids, rt.Explain(err)
}

// Remove implements runtime.Runtime.
func (rt *Runtime) Remove(ctx context.Context, names []runtime.OwnedName) error {
	ctx = inCRI(ctx)
	for i, l := range names {
		var err error
		if l.PinOnly {
			labels := map[string]string{pinLabel: "", pinnedLabel: "", loadedLabel: ""}
			// The mask leaves the target alone, but containerd 2 crashes if there is none.
			record := &images.Image{Name: l.Name, Labels: labels, Target: &types.Descriptor{}}
			_, err = rt.images.Update(ctx, &images.UpdateImageRequest{Image: record, UpdateMask: mask(labels)})
		} else {
			_, err = rt.images.Delete(ctx, &images.DeleteImageRequest{Name: l.Name, Sync: i == len(names)-1})
		}
		if _, err := found(err); err != nil {
			return rt.Explain(err)
		}
	}
	return nil
}
