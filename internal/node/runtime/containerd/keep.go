package containerd

import (
	"cmp"
	"context"

	"github.com/containerd/containerd/api/services/images/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/parallel"
)

// PullWith implements runtime.Puller. containerd drops the labels of a name that it pulls again, so this puts back the
// pin, and what prune goes by.
func (rt *Runtime) PullWith(ctx context.Context, spelling string, login kubelet.Login) error {
	before, err := rt.findRecord(inCRINamespace(ctx), ref.Split(ref.Full(spelling)).Key())
	if err != nil {
		return rt.Explain(err)
	}

	err = rt.Client.PullWith(ctx, spelling, login)
	if before == nil {
		return err
	}
	return cmp.Or(err, rt.restoreLabels(inCRINamespace(context.WithoutCancel(ctx)), before))
}

func (rt *Runtime) restoreLabels(ctx context.Context, before *images.Image) error {
	now, err := rt.findRecord(ctx, before.GetName())
	if now == nil {
		return err
	}

	labels := claimLabels(bundlesOf(before))
	digest := now.GetTarget().GetDigest()
	if madeByLoad(before) { // If the name has moved, imgprep has moved it.
		labels[loadedLabel] = loadedValue(now.GetName(), digest)
	}
	for _, label := range []string{criPinLabel, pinOnlyLabel} {
		if value := before.GetLabels()[label]; value != "" && digest == before.GetTarget().GetDigest() {
			labels[label] = value
		}
	}
	if len(labels) == 0 {
		return nil
	}

	now.Labels = labels
	_, err = rt.images.Update(ctx, &images.UpdateImageRequest{Image: now, UpdateMask: updateMask(labels)})
	return err
}

// Keep implements runtime.Puller.
func (rt *Runtime) Keep(ctx context.Context, pulled []runtime.Pulled) error {
	const atOnce = 8

	errs := parallel.Each(ctx, len(pulled), atOnce, func(i int) error {
		return rt.keep(inCRINamespace(ctx), pulled[i])
	})
	if err := cmp.Or(append(errs, ctx.Err())...); err != nil {
		return rt.Explain(err)
	}
	return nil
}

// keep labels the three records that a pull makes. Those that are older than this run are someone else's.
func (rt *Runtime) keep(ctx context.Context, img runtime.Pulled) error {
	named, err := rt.findRecord(ctx, img.Ref.Key())
	if named == nil {
		return err
	}

	id := "sha256:" + img.ID
	for _, name := range []string{id, img.Ref.At(named.GetTarget().GetDigest()), named.GetName()} {
		stored, err := rt.findRecord(ctx, name)
		if err != nil {
			return err
		}
		if stored == nil {
			continue
		}

		isNew := stored.GetCreatedAt().AsTime().After(rt.opened)
		if err := rt.label(ctx, stored, isNew, img.Pin && name != id); err != nil {
			return err
		}
	}
	return nil
}

func (rt *Runtime) label(ctx context.Context, stored *images.Image, isNew, pin bool) error {
	target := stored.GetTarget()
	digest, err := v1.NewHash(target.GetDigest())
	if err != nil {
		return err
	}

	r := record{name: stored.GetName(), pin: pin}
	r.target = v1.Descriptor{MediaType: types.MediaType(target.GetMediaType()), Digest: digest, Size: target.GetSize()}
	if !isNew {
		return rt.updateRecord(ctx, r)
	}

	update := r.message()
	_, err = rt.images.Update(ctx, &images.UpdateImageRequest{Image: update, UpdateMask: updateMask(update.Labels)})
	return err
}
