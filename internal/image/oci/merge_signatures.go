package oci

// Each layer of the manifest under one of cosign's tags is one signature or attestation. Two signatures of the same
// payload are the same layer, with other annotations.

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// HasSignaturesOf reports whether one of cosign's manifests has all the signatures of another.
func (d Document) HasSignaturesOf(other Document) bool {
	own, ownErr := parseSignatures(d)
	others, othersErr := parseSignatures(other)
	return ownErr == nil && othersErr == nil && len(signaturesLacking(own, others)) == 0
}

// MergeSignatures returns a new manifest, with the signatures of first and then the others of second, and its config.
func MergeSignatures(first, second Document) (manifest, config Document, err error) {
	merged, err := parseSignatures(first)
	if err != nil {
		return Document{}, Document{}, err
	}
	more, err := parseSignatures(second)
	if err != nil {
		return Document{}, Document{}, err
	}
	merged.Layers = append(merged.Layers, signaturesLacking(merged, more)...)

	// cosign needs the config to list the layers when it adds another.
	file := v1.ConfigFile{RootFS: v1.RootFS{Type: "layers"}, History: make([]v1.History, len(merged.Layers))}
	for _, layer := range merged.Layers {
		file.RootFS.DiffIDs = append(file.RootFS.DiffIDs, layer.Digest)
	}

	config = NewDocument(types.OCIConfigJSON, marshal(file))
	if first.MediaType == types.DockerManifestSchema2 {
		config.MediaType = types.DockerConfigJSON
	}
	merged.Config = config.Descriptor
	return NewDocument(first.MediaType, marshal(merged)), config, nil
}

func parseSignatures(doc Document) (*v1.Manifest, error) {
	if doc.MediaType.IsIndex() {
		return nil, errors.New("it points at an index, not at signatures")
	}
	return v1.ParseManifest(bytes.NewReader(doc.Bytes))
}

// signaturesLacking returns those of other that manifest does not have.
func signaturesLacking(manifest, other *v1.Manifest) []v1.Descriptor {
	return slices.DeleteFunc(slices.Clone(other.Layers), func(wanted v1.Descriptor) bool {
		return slices.ContainsFunc(manifest.Layers, func(layer v1.Descriptor) bool {
			return layer.Digest == wanted.Digest && maps.Equal(layer.Annotations, wanted.Annotations)
		})
	})
}
