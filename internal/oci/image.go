package oci

import (
	"encoding/json"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Variant returns the image for one architecture.
func (img Image) Variant(arch string) (Variant, bool) {
	if i := slices.IndexFunc(img.Variants, func(v Variant) bool { return v.Arch == arch }); i >= 0 {
		return img.Variants[i], true
	}
	return Variant{}, false
}

// Documents returns the upstream documents, in the order in which Walk asks for them.
func (img Image) Documents() []Document {
	docs := []Document{img.Top}
	for _, v := range img.Variants {
		docs = append(docs, v.Manifest, v.Config)
	}
	return docs
}

// Index is an OCI index as imgprep writes it. The types are its own so that the bytes, and with
// them the digests, do not change with a library.
type Index struct {
	SchemaVersion int             `json:"schemaVersion"`
	MediaType     types.MediaType `json:"mediaType"`
	Manifests     []Entry         `json:"manifests"`
}

// Entry is one line of an Index.
type Entry struct {
	MediaType   types.MediaType   `json:"mediaType"`
	Digest      v1.Hash           `json:"digest"`
	Size        int64             `json:"size"`
	Platform    *entryPlatform    `json:"platform,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type entryPlatform struct {
	Architecture string `json:"architecture"`
	OS           string `json:"os"`
	Variant      string `json:"variant,omitempty"`
}

// Entry describes the document for an Index.
func (d Document) Entry() Entry {
	e := Entry{MediaType: d.MediaType, Digest: d.Digest, Size: d.Size}
	if p := d.Platform; p != nil {
		e.Platform = &entryPlatform{p.Architecture, p.OS, p.Variant}
	}
	return e
}

// NewIndex writes an index of the entries.
func NewIndex(mediaType types.MediaType, entries []Entry) Document {
	data, err := json.Marshal(Index{2, mediaType, entries})
	if err != nil {
		panic(err) // An Index holds only strings and numbers.
	}
	return NewDocument(mediaType, data)
}

// Whole is a document for the image that reaches only what was packed: upstream's own if that is
// all there, else an index of just the packed platforms.
func (img Image) Whole() Document {
	var upstream Index
	if !img.Top.MediaType.IsIndex() || json.Unmarshal(img.Top.Bytes, &upstream) == nil && len(upstream.Manifests) == len(img.Variants) {
		return img.Top
	}
	var entries []Entry
	for _, v := range img.Variants {
		entries = append(entries, v.Manifest.Entry())
	}
	return NewIndex(img.Top.MediaType, entries)
}

// ChainIDs names each layer together with those below it, as runtimes name unpacked layers.
func ChainIDs(diffIDs []v1.Hash) []v1.Hash {
	chain := slices.Clone(diffIDs)
	for i := 1; i < len(chain); i++ {
		chain[i] = Sum([]byte(chain[i-1].String() + " " + chain[i].String()))
	}
	return chain
}
