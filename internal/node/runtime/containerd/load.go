package containerd

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

const (
	// maxWriters bounds the blobs in flight, and with them the memory.
	maxWriters = 4
	// unpacksPerCPU and maxUnpacks bound the layers that are unpacked at once. Each has its buffers.
	unpacksPerCPU = 2
	maxUnpacks    = 16
)

// Prepare implements runtime.Runtime.
func (rt *Runtime) Prepare(ctx context.Context, job runtime.Job) (*runtime.Work, error) {
	if err := refuseOtherVariants(job); err != nil {
		return nil, err
	}

	needed, err := rt.survey(inCRINamespace(ctx), job, nil)
	if err != nil {
		return nil, rt.Explain(err)
	}

	remaining := withoutCurrent(job, needed.current)
	run := func(ctx context.Context) error {
		// A pipe is read to its end even if nothing in it is needed, for its writer's sake.
		if len(remaining.Imports) == 0 && remaining.Blobs.Seekable() {
			return nil
		}

		rt.examined = nil
		return rt.explainLoad(rt.load(inCRINamespace(ctx), remaining))
	}
	return &runtime.Work{Current: needed.current, Bytes: needed.bytes, Store: rt.storeDir, Run: run}, nil
}

// refuseOtherVariants finds an image of which containerd would look for another manifest than the packed one.
func refuseOtherVariants(job runtime.Job) error {
	for _, img := range job.Imports {
		if !img.IsContainerdChoice(img.Top) {
			return hint.Errorf("%s was packed for %s, and containerd would not take that entry of its index",
				img.Name(), img.Manifest.Platform).
				Hint("run `imgprep lock` and `imgprep pack` again, with this version of imgprep").
				Hint("if that changes nothing, name the image by the digest %s", img.Manifest.Digest).
				No()
		}
	}
	return nil
}

func withoutCurrent(job runtime.Job, current map[string]bool) runtime.Job {
	var imports []runtime.Import
	for _, img := range job.Imports {
		if !current[img.Name()] {
			imports = append(imports, img)
		}
	}

	job.Imports = imports
	return job
}

func (rt *Runtime) load(ctx context.Context, job runtime.Job) (err error) {
	lease, err := newLease(ctx, rt.leases)
	if err != nil {
		return err
	}
	defer func() { lease.release(ctx, err) }()

	return loader{rt: rt, lease: lease}.run(lease.attach(ctx), job)
}

// loader is one load, under its lease.
type loader struct {
	rt    *Runtime
	lease *lease
}

func (l loader) run(ctx context.Context, job runtime.Job) error {
	// Nothing held what Prepare found, so some of it may be gone.
	needed, err := l.rt.survey(ctx, job, l.lease)
	if err != nil {
		return err
	}

	if err := l.dropDeadRecords(ctx, needed); err != nil {
		return err
	}
	if err := l.storeContent(ctx, job, needed); err != nil {
		return err
	}

	// The names come last, so that the kubelet never finds an image that is not whole.
	for _, r := range needed.records {
		if err := l.rt.putRecord(ctx, r); err != nil {
			return err
		}
	}
	return nil
}

// storeContent writes the blobs, and unpacks each layer as soon as it is there.
func (l loader) storeContent(ctx context.Context, job runtime.Job, needed changes) error {
	u := l.newUnpacker(ctx)
	defer u.closeStagingArea(ctx)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.writeLayers(ctx, job, needed) })
	group.Go(func() error { return l.writeDocuments(ctx, needed) })

	for _, step := range needed.unpacks {
		group.Go(func() error { return u.unpack(ctx, step) })
	}
	return group.Wait()
}

func (l loader) writeLayers(ctx context.Context, job runtime.Job, needed changes) error {
	return job.Blobs.Layers(ctx, maxWriters, job.Progress, func(layer oci.Layer) error {
		planned, wanted := needed.writes[layer.Digest]
		if !wanted {
			return nil
		}

		if err := l.write(ctx, blob{Descriptor: layer.Descriptor, data: layer, labels: planned.labels}); err != nil {
			return err
		}
		if planned.isUnpacked && needed.damagedBlobs[layer.Digest] {
			if err := l.requireReplaced(ctx, layer.Digest); err != nil {
				return err
			}
		}

		close(planned.done)
		return nil
	})
}

func (l loader) writeDocuments(ctx context.Context, needed changes) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxWriters)

	for _, doc := range needed.documents {
		group.Go(func() error {
			if err := l.write(ctx, doc.blob()); err != nil || !needed.damagedBlobs[doc.Digest] {
				return err
			}
			return l.requireReplaced(ctx, doc.Digest)
		})
	}
	return group.Wait()
}
