package containerd

import (
	"context"
	"maps"
	"slices"

	images "github.com/containerd/containerd/api/services/images/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/node/runtime"
)

// CRI's labels on an image record.
const (
	criPinLabel = "io.cri-containerd.pinned"
	criPinValue = "pinned"
	// Without this label, an old CRI rewrites the record and drops the other labels.
	criManagedLabel = "io.cri-containerd.image"
	criManagedValue = "managed"
)

// imgprep's own labels on an image record.
const (
	// loadedLabel holds the name, and the digest that imgprep pointed it at. So a name that a pull has
	// moved is not imgprep's any more, and nor is one that `ctr images tag` made, labels and all.
	loadedLabel = "imgprep/loaded"
	// pinOnlyLabel holds a name that was there before, and that imgprep only pinned.
	pinOnlyLabel = "imgprep/pinned"
)

func loadedValue(name, digest string) string { return name + " " + digest }

// record is a name as it should be.
type record struct {
	name   string
	target v1.Descriptor
	pin    bool
	// anyTarget: the name is the image's ID, so whatever it points at is this image.
	anyTarget bool
	// rewrite: the stored record does not serve, though it looks right.
	rewrite bool
	bundles map[string]int
}

// recordsOf returns the names that a pull makes, and the platform's own digest. The one that the
// kubelet asks for is last.
func recordsOf(img runtime.Import) []record {
	requested := img.Ref.Key()
	named := []record{
		{name: img.Ref.At(img.Manifest.Digest.String()), target: img.Manifest.Descriptor, pin: img.Pin},
		{name: img.Ref.At(img.Top.Digest.String()), target: img.Top.Descriptor, pin: img.Pin},
		{name: requested, target: img.Top.Descriptor, pin: img.Pin},
	}

	// A Node reports five names of an image, digests first. So a cover image gets no digest names,
	// which would push out the tag of the same image under another registry.
	if !img.Pin {
		named = slices.DeleteFunc(named, func(r record) bool { return r.name != requested })
	}

	// Without an index, or under a name with a digest, some of the three are the same.
	named = slices.CompactFunc(named, func(a, b record) bool { return a.name == b.name })

	byID := record{name: img.Config.Digest.String(), target: img.Top.Descriptor, anyTarget: true}
	all := append([]record{byID}, named...)
	for i := range all {
		all[i].bundles = img.Bundles
	}
	return all
}

// staleRecords returns those of an image's names that are absent, or not as they should be.
func (rt *Runtime) staleRecords(ctx context.Context, img runtime.Import) ([]record, error) {
	var stale []record
	for _, r := range append(recordsOf(img), rt.literalRecords(img)...) {
		stored, err := rt.findRecord(ctx, r.name)
		if err != nil {
			return nil, err
		}

		if stored == nil || !r.isMetBy(stored) {
			stale = append(stale, r)
			continue
		}

		usable, err := rt.isUsable(ctx, stored, img)
		if err != nil {
			return nil, err
		}
		if !usable {
			r.rewrite = true
			stale = append(stale, r)
		}
	}
	return stale, nil
}

// isUsable reports whether CRI could use a record once the image's own content is whole. At its start CRI
// passes over an image that has lost a document, and looks again only when the record is written.
func (rt *Runtime) isUsable(ctx context.Context, stored *images.Image, img runtime.Import) (bool, error) {
	known, err := rt.Lookup(ctx, stored.GetName())
	if err != nil || !img.Is(known) {
		return false, err
	}

	target := stored.GetTarget().GetDigest()
	if target == img.Top.Digest.String() || target == img.Manifest.Digest.String() {
		return true, nil
	}

	// The ID points at another index of the same image, which this load does not restore.
	_, err = rt.readVariant(ctx, stored)
	if isRPCError(err) && !isNotFound(err) {
		return false, err
	}
	return err == nil, nil
}

func (r record) isMetBy(stored *images.Image) bool {
	rightTarget := r.anyTarget || stored.GetTarget().GetDigest() == r.target.Digest.String()
	lacksPin := r.pin && stored.GetLabels()[criPinLabel] != criPinValue
	return rightTarget && !lacksPin
}

// message is the record as imgprep makes it where there was none.
func (r record) message() *images.Image {
	labels := map[string]string{
		criManagedLabel: criManagedValue,
		loadedLabel:     loadedValue(r.name, r.target.Digest.String()),
	}
	if r.pin {
		labels[criPinLabel] = criPinValue
	}
	maps.Copy(labels, claimLabels(r.bundles))
	return &images.Image{Name: r.name, Target: apiDescriptor(r.target), Labels: labels}
}

func (rt *Runtime) putRecord(ctx context.Context, r record) error {
	_, err := rt.images.Create(ctx, &images.CreateImageRequest{Image: r.message()})
	if isAlreadyExists(err) {
		return rt.updateRecord(ctx, r)
	}
	return err
}

func (rt *Runtime) updateRecord(ctx context.Context, r record) error {
	answer, err := rt.images.Get(ctx, &images.GetImageRequest{Name: r.name})
	if err != nil {
		return err
	}
	stored := answer.GetImage()
	if r.isMetBy(stored) && !r.rewrite {
		return nil
	}

	// A name that someone else made stays theirs, and so does a pin that they set.
	update := r.message()
	if !madeByLoad(stored) {
		delete(update.Labels, loadedLabel)
		if r.pin && stored.GetLabels()[criPinLabel] == "" {
			update.Labels[pinOnlyLabel] = r.name
		}
	}

	_, err = rt.images.Update(ctx, &images.UpdateImageRequest{
		Image:      update,
		UpdateMask: updateMask(update.Labels, "target"),
	})
	return err
}

// madeByLoad reports whether imgprep made a name, and nothing has moved it since.
func madeByLoad(stored *images.Image) bool {
	return stored.GetLabels()[loadedLabel] == loadedValue(stored.GetName(), stored.GetTarget().GetDigest())
}
