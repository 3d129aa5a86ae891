package crio

import (
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/status"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

const (
	// pullsAtOnce is more than one because CRI-O looks up the registry's name for each pull, wherever that then
	// goes, and behind an air gap the name server may be slow to fail.
	pullsAtOnce = 4

	// A pull is given up after basePullTimeout, and a second more for each slowestRate bytes.
	basePullTimeout = 5 * time.Minute
	slowestRate     = 256 << 10
)

// pullAll returns only when no pull is running, so that none can outlive the route.
func (rt *Runtime) pullAll(ctx context.Context, server *server, images []runtime.Import) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(pullsAtOnce)

	for _, names := range groupByID(images) {
		group.Go(func() error {
			for _, img := range names {
				if err := rt.pull(ctx, server, img); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// groupByID keeps the names of one image together, so that its layers are sent once.
func groupByID(images []runtime.Import) [][]runtime.Import {
	var groups [][]runtime.Import
	for _, img := range images {
		i := slices.IndexFunc(groups, func(group []runtime.Import) bool {
			return group[0].Config.Digest == img.Config.Digest
		})
		if i < 0 {
			groups = append(groups, []runtime.Import{img})
		} else {
			groups[i] = append(groups[i], img)
		}
	}
	return groups
}

func (rt *Runtime) pull(ctx context.Context, server *server, img runtime.Import) error {
	timeout := basePullTimeout
	for _, layer := range img.Layers {
		timeout += time.Duration(layer.Size/slowestRate) * time.Second
	}

	err := rt.Pull(ctx, img.Name(), timeout)
	if err != nil && img.Ref.Digest == "" && wantsOtherEntry(server, img, err) {
		// The tag can do without the index, and only the index's digest is lost.
		server.repository(img).SetTag(img.Ref.Tag, img.Manifest)
		err = rt.Pull(ctx, img.Name(), timeout)
	}

	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return rt.explainPull(server, img, err)
	}
}

// wantsOtherEntry reports whether CRI-O chose another entry of the index than the bundled one, or none. It
// prefers zstd to gzip, and the variant of its own CPU.
func wantsOtherEntry(server *server, img runtime.Import, failure error) bool {
	entries, _ := oci.Successors(img.Top) // It was parsed before, to choose the variant.
	choseNone := strings.Contains(failure.Error(), "no image found in")
	return img.Top.MediaType.IsIndex() && (choseNone || slices.ContainsFunc(entries, server.hasMissed))
}

func (rt *Runtime) explainPull(server *server, img runtime.Import, failure error) error {
	var missing []runtime.MissingLayer
	for _, layer := range img.Layers {
		if server.hasMissed(layer) {
			missing = append(missing, runtime.MissingLayer{Image: img.Name(), Digest: layer.Digest})
		}
	}

	message := status.Convert(failure).Message()
	switch {
	case len(missing) > 0:
		return &runtime.MissingLayersError{Layers: missing}
	case strings.Contains(message, "Source image rejected"):
		return hint.Errorf("CRI-O's signature policy rejects %s: %s", img.Name(), message).
			Hint("a load gives CRI-O no signatures, so policy.json must accept %s without one", img.Ref.Repo).
			Hint("that file is in /etc/crio or /etc/containers, or where signature_policy in crio.conf says")
	case img.Ref.Digest != "" && wantsOtherEntry(server, img, failure):
		return hint.Errorf("CRI-O wants another entry of the index %s than the bundle has", img.Name()).
			Hint("name the image by its tag, or as %s", img.Ref.At(img.Manifest.Digest.String()))
	default:
		return hint.Errorf("cannot load %s: %w", img.Name(), rt.Explain(failure))
	}
}
