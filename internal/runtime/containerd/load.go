package containerd

import (
	"bytes"
	"context"
	"maps"
	goruntime "runtime"
	"slices"

	content "github.com/containerd/containerd/api/services/content/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/runtime"
)

// maxWriters bounds the blobs in flight, and with them the memory.
const maxWriters = 4

// survey is what the node lacks of a job.
type survey struct {
	layers    map[v1.Hash]*arrival
	steps     map[v1.Hash]*step // by chain ID
	documents map[v1.Hash]document
	records   []record
	current   map[string]bool
	bytes     int64
}

// arrival is a layer to be written.
type arrival struct {
	labels map[string]string
	done   chan struct{}
}

// Prepare implements runtime.Runtime.
func (rt *Runtime) Prepare(ctx context.Context, job runtime.Job) (*runtime.Work, error) {
	s, err := rt.survey(inCRI(ctx), job, nil)
	if err != nil {
		return nil, rt.Explain(err)
	}
	return &runtime.Work{Current: s.current, Bytes: s.bytes, Store: rt.store, Run: func(ctx context.Context) error {
		job.Imports = slices.DeleteFunc(slices.Clone(job.Imports), func(img runtime.Import) bool { return s.current[img.Name()] })
		if len(job.Imports) == 0 && job.Blobs.Seekable() { // A pipe is read to its end, for its writer's sake.
			return nil
		}
		return rt.Explain(rt.run(inCRI(ctx), job))
	}}, nil
}

// survey compares a job with the node. With a lease, whatever it finds there is held, so that it
// is still there when the names are made.
func (rt *Runtime) survey(ctx context.Context, job runtime.Job, l *lease) (*survey, error) {
	s := &survey{layers: map[v1.Hash]*arrival{}, steps: map[v1.Hash]*step{}, documents: map[v1.Hash]document{}, current: map[string]bool{}}
	has := rt.prober(ctx, l)
	var lacking []runtime.MissingLayer
	for _, img := range job.Imports {
		whole, lost, err := s.addLayers(job.Blobs, img, has)
		if err != nil {
			return nil, err
		}
		lacking = append(lacking, lost...)
		for _, doc := range rt.documents(img) {
			info, err := rt.content.Info(ctx, &content.InfoRequest{Digest: doc.Digest.String()})
			if _, err := found(err); err != nil {
				return nil, err
			}
			whole = whole && info != nil && refersAs(info.GetInfo().GetLabels(), doc.labels)
			maps.Copy(doc.labels, s.documents[doc.Digest].labels)
			s.documents[doc.Digest] = doc
		}
		records, err := rt.staleRecords(ctx, img)
		if err != nil {
			return nil, err
		}
		s.records, s.current[img.Name()] = append(s.records, records...), whole && len(records) == 0
	}
	if len(lacking) > 0 {
		return nil, &runtime.MissingLayersError{Layers: lacking}
	}
	return s, nil
}

// prober returns a function that says whether a blob or a snapshot is on the node.
func (rt *Runtime) prober(ctx context.Context, l *lease) func(digest v1.Hash, snapshot bool) (bool, error) {
	known := map[string]bool{}
	return func(digest v1.Hash, snapshot bool) (there bool, err error) {
		kind, ask := "content", rt.hasBlob
		if snapshot {
			kind, ask = "snapshots/"+rt.snapshotter, rt.hasSnapshot
		}
		if there, asked := known[kind+digest.Hex]; asked {
			return there, nil
		}
		if there, err = ask(ctx, digest); there && l != nil {
			if err = l.hold(ctx, kind, digest.String()); err == nil {
				there, err = ask(ctx, digest) // It may have gone just before the hold.
			}
		}
		known[kind+digest.Hex] = there
		return there, err
	}
}

func (s *survey) addLayers(b runtime.Blobs, img runtime.Import, has func(v1.Hash, bool) (bool, error)) (whole bool, lost []runtime.MissingLayer, err error) {
	whole = true
	chain := oci.ChainIDs(img.DiffIDs)
	for i, layer := range img.Layers {
		stored, err := has(layer.Digest, false)
		if err != nil {
			return false, nil, err
		}
		unpacked, err := has(chain[i], true)
		if err != nil {
			return false, nil, err
		}
		// An unpacked layer needs no blob, and discard_unpacked_layers removes it on purpose.
		if whole = whole && unpacked; unpacked || s.steps[chain[i]] != nil {
			continue
		}
		next := &step{image: img.Name(), layer: layer, diffID: img.DiffIDs[i], chainID: chain[i], done: make(chan struct{})}
		if !stored && !b.Holds(layer.Digest) {
			lost = append(lost, runtime.MissingLayer{Image: img.Name(), Digest: layer.Digest})
		} else if !stored {
			if s.layers[layer.Digest] == nil {
				s.layers[layer.Digest] = &arrival{sourceLabel(img), make(chan struct{})}
				s.bytes += layer.Size
			}
			next.after = append(next.after, s.layers[layer.Digest].done)
		}
		if i > 0 {
			if next.parent = chain[i-1].String(); s.steps[chain[i-1]] != nil {
				next.after = append(next.after, s.steps[chain[i-1]].done)
			}
		}
		s.steps[chain[i]] = next
		s.bytes += layer.Size
	}
	return whole, lost, nil
}

func (rt *Runtime) run(ctx context.Context, job runtime.Job) (err error) {
	leased, l, err := rt.lease(ctx)
	if err != nil {
		return err
	}
	defer func() { l.release(ctx, err != nil) }()
	s, err := rt.survey(leased, job, &l)
	if err != nil {
		return err
	}
	if err := l.fill(leased, job, s); err != nil {
		return err
	}
	for _, r := range s.records {
		if err := rt.putRecord(leased, r); err != nil {
			return err
		}
	}
	return nil
}

// fill writes the blobs, and unpacks each layer as soon as it and those below it are there.
func (l lease) fill(ctx context.Context, job runtime.Job, s *survey) error {
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return job.Blobs.Layers(ctx, maxWriters, job.Progress, func(layer oci.Layer) error {
			a := s.layers[layer.Digest]
			if a == nil {
				return nil
			}
			err := l.write(ctx, layer.Descriptor, layer, a.labels)
			if err == nil {
				close(a.done)
			}
			return err
		})
	})
	group.Go(func() error {
		for _, doc := range s.documents {
			if err := l.write(ctx, doc.Descriptor, bytes.NewReader(doc.Bytes), doc.labels); err != nil {
				return err
			}
		}
		return nil
	})
	turns := make(chan struct{}, 2*goruntime.NumCPU())
	for _, next := range s.steps {
		group.Go(func() error {
			for _, ready := range next.after {
				select {
				case <-ready:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
			turns <- struct{}{}
			defer func() { <-turns }()
			err := l.unpack(ctx, next)
			if err == nil {
				close(next.done)
			}
			return err
		})
	}
	return group.Wait()
}
