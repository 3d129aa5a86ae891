package containerd

import (
	"context"
	"errors"
	"io"

	content "github.com/containerd/containerd/api/services/content/v1"
	images "github.com/containerd/containerd/api/services/images/v1"
	snapshots "github.com/containerd/containerd/api/services/snapshots/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/ref"
)

func (rt *Runtime) hasBlob(ctx context.Context, digest v1.Hash) (bool, error) {
	_, err := rt.content.Info(ctx, &content.InfoRequest{Digest: digest.String()})
	return found(err)
}

func (rt *Runtime) hasSnapshot(ctx context.Context, chainID v1.Hash) (bool, error) {
	_, err := rt.snapshots.Stat(ctx, &snapshots.StatSnapshotRequest{Snapshotter: rt.snapshotter, Key: chainID.String()})
	return found(err)
}

// findRecord returns containerd's record of a name, or nil if it has none.
func (rt *Runtime) findRecord(ctx context.Context, name string) (*images.Image, error) {
	answer, err := rt.images.Get(ctx, &images.GetImageRequest{Name: name})
	if isNotFound(err) {
		return nil, nil
	}
	return answer.GetImage(), err
}

// readVariant walks from a record to its image for the node's architecture.
func (rt *Runtime) readVariant(ctx context.Context, record *images.Image) (oci.Variant, error) {
	digest, err := v1.NewHash(record.GetTarget().GetDigest())
	if err != nil {
		return oci.Variant{}, err
	}

	source := contentSource{client: rt.content}
	img, err := oci.ReadTop(ctx, source, ref.Name{}, digest)
	if err != nil {
		return oci.Variant{}, err
	}
	return oci.Select(ctx, source, &img, rt.Node.Arch)
}

// contentSource is containerd's content store as an oci.Source.
type contentSource struct {
	client content.ContentClient
}

func (s contentSource) Manifest(ctx context.Context, _ ref.Name, digest v1.Hash) ([]byte, error) {
	return s.read(ctx, digest)
}

func (s contentSource) Config(ctx context.Context, _ ref.Name, config v1.Descriptor) ([]byte, error) {
	return s.read(ctx, config.Digest)
}

// read stops early in a blob that is too large for a document, which then does not parse.
func (s contentSource) read(ctx context.Context, digest v1.Hash) ([]byte, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	stream, err := s.client.Read(ctx, &content.ReadContentRequest{Digest: digest.String()})
	if err != nil {
		return nil, err
	}

	var data []byte
	for len(data) <= oci.MaxDocument {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		data = append(data, chunk.GetData()...)
	}
	return data, nil
}
