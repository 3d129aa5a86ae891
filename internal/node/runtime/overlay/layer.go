package overlay

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/buffer"
	"github.com/imgprep/imgprep/internal/sys/compressed"
)

// compressions has the usual media types of a layer, each with the compression that its blob must have.
var compressions = map[types.MediaType]string{
	types.DockerLayer:             compressed.Gzip,
	types.DockerUncompressedLayer: "",
	types.OCILayer:                compressed.Gzip,
	types.OCILayerZStd:            compressed.Zstd,
	types.OCIUncompressedLayer:    "",
}

// Knows reports whether a layer of this media type can be unpacked here. An encrypted one cannot.
func Knows(mediaType types.MediaType) bool {
	_, isKnown := compressions[mediaType]
	return isKnown
}

// Layer is a blob that is not yet verified, and the digest of the tar in it.
type Layer struct {
	Blob   oci.Layer
	DiffID v1.Hash
}

// read gives use the layer's tar, and succeeds only if the blob and the tar both have their digests.
func (l Layer) read(use func(tar io.Reader) error) error {
	verified := bufio.NewReaderSize(l.Blob.Verified(), 64<<10)
	start, _ := verified.Peek(compressed.MagicSize) // What is too short is no tar either.
	if kind, isKnown := compressions[l.Blob.MediaType]; !isKnown || kind != compressed.Kind(start) {
		return fmt.Errorf("the layer %s is not compressed as its type %s says", l.Blob.Digest, l.Blob.MediaType)
	}

	plain, err := compressed.NewReader(verified)
	if err != nil {
		return err
	}
	defer plain.Close()

	inflated := readAhead(plain)
	defer inflated.stop()

	hash := sha256.New()
	if err := use(io.TeeReader(inflated, hash)); err != nil {
		return err
	}

	// The digests cover what follows the tar's last entry too.
	if _, err := buffer.Copy(hash, inflated); err != nil {
		return err
	}
	if _, err := buffer.Copy(io.Discard, verified); err != nil {
		return err
	}
	if found := oci.Hash(hash.Sum(nil)); found != l.DiffID {
		return fmt.Errorf("the layer %s unpacks to %s, and not to %s", l.Blob.Digest, found, l.DiffID)
	}
	return nil
}
