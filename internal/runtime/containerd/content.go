package containerd

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	content "github.com/containerd/containerd/api/services/content/v1"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/runtime"
)

// A message, with its few bytes of framing, just fits one of gRPC's pooled buffers.
const chunkSize = 1<<20 - 1024

var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// write stores a blob. containerd hashes it, and commits it only if the digest is right.
func (l lease) write(ctx context.Context, blob v1.Descriptor, r io.Reader, labels map[string]string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := l.rt.content.Write(ctx)
	if err != nil {
		return err
	}
	// A failed Send means that the server has ended the stream, and Recv tells why.
	_ = stream.Send(&content.WriteContentRequest{Action: content.WriteAction_STAT, Ref: l.id + "-" + blob.Digest.Hex, Total: blob.Size, Expected: blob.Digest.String()})
	state, err := stream.Recv()
	if err == nil {
		answer := make(chan error, 1)
		go func() { answer <- awaitCommit(stream) }()
		// The offset is at the end already if another namespace has the blob.
		if err := send(stream, blob, r, state.GetOffset(), labels); err != nil {
			return err
		}
		err = <-answer
	}
	switch {
	case status.Code(err) == codes.AlreadyExists:
		if err := l.hold(ctx, "content", blob.Digest.String()); err != nil {
			return err
		}
		return l.rt.label(ctx, blob.Digest, labels)
	case status.Code(err) == codes.FailedPrecondition && strings.Contains(err.Error(), "unexpected commit digest"):
		return oci.ErrMismatch
	}
	return err
}

func awaitCommit(stream content.Content_WriteClient) error {
	for {
		if state, err := stream.Recv(); err != nil || state.GetAction() == content.WriteAction_COMMIT {
			return err
		}
	}
}

func send(stream content.Content_WriteClient, blob v1.Descriptor, r io.Reader, offset int64, labels map[string]string) error {
	buf, _ := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(buf)
	if _, err := io.CopyN(io.Discard, r, offset); err != nil {
		return err
	}
	for {
		n, err := io.ReadFull(r, buf[:min(chunkSize, blob.Size-offset)])
		if err != nil {
			return err
		}
		req := &content.WriteContentRequest{Action: content.WriteAction_WRITE, Offset: offset, Data: buf[:n]}
		if offset += int64(n); offset == blob.Size {
			req.Action, req.Total, req.Expected, req.Labels = content.WriteAction_COMMIT, blob.Size, blob.Digest.String(), labels
		}
		if err := stream.Send(req); errors.Is(err, io.EOF) || err == nil && offset == blob.Size {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// label adds labels to a blob, and leaves its others.
func (rt *Runtime) label(ctx context.Context, digest v1.Hash, labels map[string]string) error {
	_, err := rt.content.Update(ctx, &content.UpdateRequest{Info: &content.Info{Digest: digest.String(), Labels: labels}, UpdateMask: mask(labels)})
	return err
}

func mask(labels map[string]string, fields ...string) *fieldmaskpb.FieldMask {
	for key := range labels {
		fields = append(fields, "labels."+key)
	}
	return &fieldmaskpb.FieldMask{Paths: fields}
}

func sourceLabel(img runtime.Import) map[string]string {
	return map[string]string{"containerd.io/distribution.source." + img.Ref.Host(): img.Ref.Path()}
}

const refer = "containerd.io/gc.ref."

// document is a small blob, with the labels by which the garbage collector finds what it refers to.
type document struct {
	oci.Document
	labels map[string]string
}

func (rt *Runtime) documents(img runtime.Import) []document {
	config, manifest := document{img.Config, sourceLabel(img)}, document{img.Manifest, sourceLabel(img)}
	if chain := oci.ChainIDs(img.DiffIDs); len(chain) > 0 {
		config.labels[refer+"snapshot."+rt.snapshotter] = chain[len(chain)-1].String()
	}
	manifest.labels[refer+"content.config"] = img.Config.Digest.String()
	for i, layer := range img.Layers {
		manifest.labels[fmt.Sprintf("%scontent.l.%d", refer, i)] = layer.Digest.String()
	}
	if !img.Top.MediaType.IsIndex() {
		return []document{config, manifest}
	}
	// Each entry gets the label that a pull gives it, so that this one displaces none of a pull's.
	index := document{img.Top, sourceLabel(img)}
	if m, err := v1.ParseIndexManifest(bytes.NewReader(img.Top.Bytes)); err == nil { // The walk has parsed it.
		for i, entry := range m.Manifests {
			index.labels[fmt.Sprintf("%scontent.m.%d", refer, i)] = entry.Digest.String()
		}
	}
	return []document{config, manifest, index}
}

// refersAs reports whether a blob's labels keep its config, manifest or snapshot alive as want would.
// Layers do not count, as they may be discarded once unpacked.
func refersAs(has, want map[string]string) bool {
	for key, value := range want {
		if strings.HasPrefix(key, refer) && !strings.HasPrefix(key, refer+"content.l.") && has[key] != value {
			return false
		}
	}
	return true
}
