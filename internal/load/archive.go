package load

import (
	"context"
	"errors"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/oci"
)

// PrepareArchive is Prepare for a runtime that loads a Docker archive. take gets the images that
// are not there yet, and their archive.
func PrepareArchive(ctx context.Context, rt Runtime, job Job, take func(ctx context.Context, images []Image, archive io.Reader) error) (*Work, error) {
	work, counted := &Work{Current: map[string]bool{}}, map[v1.Hash]bool{}
	var todo []Image
	var plain []oci.Image
	for _, img := range job.Images {
		there, err := rt.Lookup(ctx, img.Name)
		if err != nil {
			return nil, err
		}
		if work.Current[img.Name] = img.Is(there); work.Current[img.Name] {
			continue
		}
		todo, plain = append(todo, img), append(plain, img.Image)
		for _, layer := range img.Layers {
			if job.Bundle.Holds(layer.Digest) && !counted[layer.Digest] {
				counted[layer.Digest] = true
				work.Bytes += 2 * layer.Size // The runtime keeps a copy of the archive while it unpacks.
			}
		}
	}
	work.Run = func(ctx context.Context) error {
		write := func(w io.Writer) error {
			return job.Bundle.WriteDockerArchive(ctx, w, plain, rt.Info().Arch, job.Progress)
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
