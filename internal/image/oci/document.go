package oci

import (
	"cmp"
	"encoding/json"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Document is an index, a manifest or a config, in upstream's bytes.
type Document struct {
	v1.Descriptor
	Bytes []byte
}

// NewDocument describes data as the given type.
func NewDocument(mediaType types.MediaType, data []byte) Document {
	descriptor := v1.Descriptor{MediaType: mediaType, Digest: Sum(data), Size: int64(len(data))}
	return Document{Descriptor: descriptor, Bytes: data}
}

// Identify tells an index from a manifest by its content, so that the answer needs no HTTP header.
func Identify(data []byte) (Document, error) {
	var fields struct {
		SchemaVersion     int
		MediaType         types.MediaType
		Manifests, Config json.RawMessage
	}
	err := json.Unmarshal(data, &fields)
	if fields.SchemaVersion == 1 {
		return Document{}, hint.Errorf("it has %w", ErrSchema1).
			Hint("use a newer tag, or convert it with `skopeo copy --format v2s2`")
	}

	isIndex := fields.Manifests != nil
	isManifest := fields.Config != nil
	if err != nil || fields.SchemaVersion != 2 || isIndex == isManifest {
		return Document{}, hint.Errorf("its manifest is not an image manifest").
			Hint("check that the address is a registry's, and that no proxy answers in its place")
	}

	// Only OCI's formats may leave their media type out.
	defaultType := types.OCIManifestSchema1
	if isIndex {
		defaultType = types.OCIImageIndex
	}
	mediaType := cmp.Or(fields.MediaType, defaultType)

	typeFitsContent := (isIndex && mediaType.IsIndex()) || (isManifest && mediaType.IsImage())
	if !typeFitsContent {
		return Document{}, fmt.Errorf("its manifest has the type %q, which does not match its content", mediaType)
	}
	return NewDocument(mediaType, data), nil
}
