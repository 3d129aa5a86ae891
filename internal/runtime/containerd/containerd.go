// Package containerd loads images through containerd's own API, where its CRI will find them.
package containerd

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	containers "github.com/containerd/containerd/api/services/containers/v1"
	content "github.com/containerd/containerd/api/services/content/v1"
	diff "github.com/containerd/containerd/api/services/diff/v1"
	images "github.com/containerd/containerd/api/services/images/v1"
	leases "github.com/containerd/containerd/api/services/leases/v1"
	snapshots "github.com/containerd/containerd/api/services/snapshots/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/runtime/cri"
)

// Runtime is a containerd with its CRI plugin.
type Runtime struct {
	*cri.Client
	store, snapshotter string

	content    content.ContentClient
	images     images.ImagesClient
	leases     leases.LeasesClient
	snapshots  snapshots.SnapshotsClient
	diff       diff.DiffClient
	containers containers.ContainersClient
}

// New takes over a CRI connection to containerd.
func New(ctx context.Context, c *cri.Client) (rt *Runtime, err error) {
	rt = &Runtime{
		Client: c, content: content.NewContentClient(c.Conn), images: images.NewImagesClient(c.Conn), leases: leases.NewLeasesClient(c.Conn),
		snapshots: snapshots.NewSnapshotsClient(c.Conn), diff: diff.NewDiffClient(c.Conn), containers: containers.NewContainersClient(c.Conn),
	}
	if rt.store, err = c.Store(ctx); err != nil {
		return nil, err
	}
	// The folder's name is the one place where every containerd tells CRI's snapshotter.
	var named bool
	if rt.snapshotter, named = strings.CutPrefix(filepath.Base(rt.store), "io.containerd.snapshotter.v1."); !named {
		if rt.snapshotter = readConfig(ctx, c.Socket).snapshotter; rt.snapshotter == "" {
			return nil, hint.Errorf("cannot tell which snapshotter containerd's CRI uses for %s", rt.store).Hint("run imgprep as root, on the node itself")
		}
	}
	if c.Node.Sandbox, err = c.Sandbox(ctx); err == nil && c.Node.Sandbox == "" {
		config := readConfig(ctx, c.Socket)
		if c.Node.Sandbox, c.Node.SandboxAssumed = config.sandbox, config.changed; config.sandbox == "" {
			c.Node.AssumeSandbox(release.Containerd, c.Node.RuntimeVersion)
		}
	}
	return rt, err
}

// Info implements runtime.Runtime.
func (rt *Runtime) Info() node.Info { return rt.Node }

// Capabilities implements runtime.Runtime.
func (rt *Runtime) Capabilities() node.Capabilities { return rt.Info().Capabilities() }

// inCRI puts calls in the namespace that CRI looks in.
func inCRI(ctx context.Context) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "containerd-namespace", "k8s.io")
}

// found turns a NotFound into false.
func found(err error) (bool, error) {
	if status.Code(err) == codes.NotFound {
		return false, nil
	}
	return err == nil, err
}

func (rt *Runtime) hasBlob(ctx context.Context, digest v1.Hash) (bool, error) {
	_, err := rt.content.Info(ctx, &content.InfoRequest{Digest: digest.String()})
	return found(err)
}

func (rt *Runtime) hasSnapshot(ctx context.Context, chainID v1.Hash) (bool, error) {
	_, err := rt.snapshots.Stat(ctx, &snapshots.StatSnapshotRequest{Snapshotter: rt.snapshotter, Key: chainID.String()})
	return found(err)
}

// State adds to CRI's view the images that it lists, but could start no container from.
func (rt *Runtime) State(ctx context.Context) (*node.State, error) {
	state, err := rt.Client.State(ctx)
	if err != nil {
		return nil, err
	}
	ctx = inCRI(ctx)
	for i, img := range state.Images {
		if len(img.Names) > 0 {
			if state.Images[i].Incomplete, err = rt.incomplete(ctx, img.Names[0]); err != nil {
				return nil, rt.Explain(err)
			}
		}
	}
	return state, nil
}

func (rt *Runtime) incomplete(ctx context.Context, name string) (bool, error) {
	record, err := rt.images.Get(ctx, &images.GetImageRequest{Name: name})
	if there, err := found(err); !there {
		return false, err
	}
	v, err := rt.variant(ctx, record.GetImage())
	if err != nil {
		return status.Code(err) == codes.NotFound, nil // Any other fault is the image's, and not for this to judge.
	}
	for i, chainID := range slices.Backward(oci.ChainIDs(v.DiffIDs)) {
		if unpacked, err := rt.hasSnapshot(ctx, chainID); unpacked || err != nil {
			return false, err
		}
		if stored, err := rt.hasBlob(ctx, v.Layers[i].Digest); !stored {
			return true, err
		}
	}
	return false, nil
}

// variant walks an image record in containerd's store.
func (rt *Runtime) variant(ctx context.Context, record *images.Image) (v oci.Variant, err error) {
	digest, err := v1.NewHash(record.GetTarget().GetDigest())
	if err != nil {
		return v, err
	}
	src := store{rt.content}
	img, err := oci.ReadTop(ctx, src, ref.Name{}, digest)
	if err != nil {
		return v, err
	}
	return oci.Select(ctx, src, &img, rt.Node.Arch)
}

// store is containerd's content store as an oci.Source.
type store struct{ content.ContentClient }

func (s store) Manifest(ctx context.Context, _ ref.Name, digest v1.Hash) (data []byte, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := s.Read(ctx, &content.ReadContentRequest{Digest: digest.String()})
	for err == nil && len(data) <= oci.MaxDocument {
		var chunk *content.ReadContentResponse
		chunk, err = stream.Recv()
		data = append(data, chunk.GetData()...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data, err
}

func (s store) Config(ctx context.Context, name ref.Name, config v1.Descriptor) ([]byte, error) {
	return s.Manifest(ctx, name, config.Digest)
}
