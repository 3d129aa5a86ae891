// Package dockerarchive serves the drivers of runtimes that load images from a Docker archive.
package dockerarchive

import (
	"context"
	"errors"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/runtime"
)

// Prepare is Prepare for a runtime that loads a Docker archive. take gets the images that
// are not there yet, and their archive.
func Prepare(ctx context.Context, rt runtime.Runtime, job runtime.Job, take func(ctx context.Context, images []runtime.Import, archive io.Reader) error) (*runtime.Work, error) {
	work, counted := &runtime.Work{Current: map[string]bool{}}, map[v1.Hash]bool{}
	var todo []runtime.Import
	for _, img := range job.Imports {
		there, err := rt.Lookup(ctx, img.Name())
		if err != nil {
			return nil, err
		}
		if work.Current[img.Name()] = img.Is(there); work.Current[img.Name()] {
			continue
		}
		todo = append(todo, img)
		for _, layer := range img.Layers {
			if job.Blobs.Holds(layer.Digest) && !counted[layer.Digest] {
				counted[layer.Digest] = true
				work.Bytes += 2 * layer.Size // The runtime keeps a copy of the archive while it unpacks.
			}
		}
	}
	work.Run = func(ctx context.Context) error {
		write := func(w io.Writer) error {
			return writeArchive(ctx, w, todo, job)
		}
		if len(todo) == 0 {
			return write(io.Discard) // A pipe is read to its end, for its writer's sake.
		}
		r, w := io.Pipe()
		written := make(chan error, 1)
		go func() {
			err := write(w)
			w.CloseWithError(err)
			written <- err
		}()
		err := take(ctx, todo, r)
		_ = r.Close()
		// A fault in the bundle is the cause of whatever the runtime then says.
		if cause := <-written; cause != nil && !errors.Is(cause, io.ErrClosedPipe) {
			return cause
		}
		return err
	}
	return work, nil
}
