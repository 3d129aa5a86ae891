package overlay

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/image/oci"
)

func TestALayerIsReadOnlyWithBothDigestsRight(t *testing.T) {
	plain := bytes.Repeat([]byte("several chunks "), 100_000)
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	if _, err := writer.Write(plain); errors.Join(err, writer.Close()) != nil {
		t.Fatal("cannot compress")
	}

	layerOf := func(blob []byte) Layer {
		digest, size, _ := v1.SHA256(bytes.NewReader(blob))
		diffID, _, _ := v1.SHA256(bytes.NewReader(plain))
		described := v1.Descriptor{MediaType: types.OCILayer, Digest: digest, Size: size}
		return Layer{Blob: oci.Layer{Descriptor: described, Reader: bytes.NewReader(blob)}, DiffID: diffID}
	}
	readsNothing := func(io.Reader) error { return nil }

	if err := layerOf(packed.Bytes()).read(readsNothing); err != nil {
		t.Fatal(err)
	}
	if err := layerOf(packed.Bytes()).read(func(io.Reader) error { return io.ErrShortWrite }); err == nil {
		t.Error("a failed write passed")
	}

	for name, spoil := range map[string]func(*Layer){
		"another blob digest": func(l *Layer) { l.Blob.Digest = l.DiffID },
		"another diff ID":     func(l *Layer) { l.DiffID = l.Blob.Digest },
		"another size":        func(l *Layer) { l.Blob.Size++ },
		"another compression": func(l *Layer) { l.Blob.MediaType = types.OCIUncompressedLayer },
		"an encrypted type":   func(l *Layer) { l.Blob.MediaType += "+encrypted" },
		"no gzip trailer":     func(l *Layer) { *l = layerOf(packed.Bytes()[:packed.Len()-4]) },
	} {
		layer := layerOf(packed.Bytes())
		spoil(&layer)
		if layer.read(readsNothing) == nil {
			t.Errorf("a layer with %s passed", name)
		}
	}
}
