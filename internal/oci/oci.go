// Package oci holds the one walk from an image's digest to its layers. A registry, the cache and a
// bundle are each a Source for it.
package oci

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/ref"
)

// Limits on one image.
const (
	MaxDocument = 8 << 20 // an index, a manifest or a config
	MaxLayer    = 1 << 40
	MaxLayers   = 1000
)

// ErrNoPlatform marks an image that is not made for an architecture.
var ErrNoPlatform = errors.New("wrong platform")

// ErrSchema1 marks an image in Docker's first manifest format.
var ErrSchema1 = errors.New("a Docker schema 1 manifest, which current runtimes refuse")

// Source gives the small blobs of an image, verified against their digests.
type Source interface {
	Manifest(ctx context.Context, name ref.Name, digest v1.Hash) ([]byte, error)
	Config(ctx context.Context, name ref.Name, config v1.Descriptor) ([]byte, error)
}

// Document is an index, a manifest or a config, in upstream's bytes.
type Document struct {
	v1.Descriptor
	Bytes []byte
}

// Image is an image with its documents.
type Image struct {
	Ref ref.Name
	// NamedArch is set for a name such as pause-arm64, which is believed before the config.
	NamedArch string
	Top       Document // what the name points at upstream
	Variants  []Variant
}

// Variant is an image for one architecture.
type Variant struct {
	Arch     string
	Manifest Document // with its Platform
	Config   Document
	Layers   []v1.Descriptor
	DiffIDs  []v1.Hash
}

// Sum is the digest of data.
func Sum(data []byte) v1.Hash {
	sum := sha256.Sum256(data)
	return Hash(sum[:])
}

// Hash makes a digest of a finished SHA-256.
func Hash(sum []byte) v1.Hash { return v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(sum)} }

// NewDocument describes data as the given type.
func NewDocument(mediaType types.MediaType, data []byte) Document {
	return Document{v1.Descriptor{MediaType: mediaType, Digest: Sum(data), Size: int64(len(data))}, data}
}

// Identify tells an index from a manifest by its content, so that the answer needs no HTTP header.
func Identify(data []byte) (Document, error) {
	var head struct {
		SchemaVersion     int
		MediaType         types.MediaType
		Manifests, Config json.RawMessage
	}
	err := json.Unmarshal(data, &head)
	isIndex := head.Manifests != nil
	switch {
	case head.SchemaVersion == 1:
		return Document{}, hint.Errorf("it has %w", ErrSchema1).Hint("use a newer tag, or convert it with `skopeo copy --format v2s2`")
	case err != nil || head.SchemaVersion != 2 || isIndex == (head.Config != nil):
		return Document{}, hint.Errorf("its manifest is not an image manifest").Hint("check that the address is a registry's, and that no proxy answers in its place")
	case head.MediaType == "" && isIndex:
		head.MediaType = types.OCIImageIndex
	case head.MediaType == "":
		head.MediaType = types.OCIManifestSchema1
	case isIndex && !head.MediaType.IsIndex() || !isIndex && !head.MediaType.IsImage():
		return Document{}, fmt.Errorf("its manifest has the type %q, which is not that of its content", head.MediaType)
	}
	return NewDocument(head.MediaType, data), nil
}

// Select walks from an image's top document to its variant for one architecture.
func Select(ctx context.Context, src Source, img *Image, arch string) (Variant, error) {
	v := Variant{Arch: arch, Manifest: img.Top}
	if img.Top.MediaType.IsIndex() {
		entry, err := pick(img.Top, arch)
		if err != nil {
			return v, err
		}
		data, err := src.Manifest(ctx, img.Ref, entry.Digest)
		if err != nil {
			return v, err
		}
		if v.Manifest, err = Identify(data); err != nil {
			return v, err
		}
		if v.Manifest.MediaType.IsIndex() || v.Manifest.Size != entry.Size {
			return v, fmt.Errorf("its index misdescribes the manifest %s", entry.Digest)
		}
		v.Manifest.Platform = entry.Platform
	}
	platform, err := v.readManifest(ctx, src, img.Ref)
	if err != nil || v.Manifest.Platform != nil {
		return v, err
	}
	// Upstream's old images say amd64 in every config, so an index or a -ARCH name is believed first.
	if img.NamedArch == arch {
		platform = v1.Platform{OS: "linux", Architecture: arch}
	}
	if v.Manifest.Platform = &platform; rank(platform, arch) < 0 {
		return v, noPlatform(arch, []string{platform.String()})
	}
	return v, nil
}

func (v *Variant) readManifest(ctx context.Context, src Source, name ref.Name) (platform v1.Platform, err error) {
	m, err := v1.ParseManifest(bytes.NewReader(v.Manifest.Bytes))
	if err != nil {
		return platform, fmt.Errorf("its manifest is malformed: %w", err)
	}
	if !m.Config.MediaType.IsConfig() {
		return platform, hint.Errorf("it is a %s, not a container image", m.Config.MediaType).Hint("leave it out of the request")
	}
	if !sane(m.Config, MaxDocument) || len(m.Layers) > MaxLayers || slices.ContainsFunc(m.Layers, func(l v1.Descriptor) bool { return !sane(l, MaxLayer) }) {
		return platform, fmt.Errorf("its manifest is beyond the limits: SHA-256 digests, a config of %d MiB, %d layers of 1 TiB", MaxDocument>>20, MaxLayers)
	}
	data, err := src.Config(ctx, name, m.Config)
	if err != nil {
		return platform, err
	}
	var config struct {
		v1.Platform
		RootFS v1.RootFS `json:"rootfs"`
	}
	if err := json.Unmarshal(data, &config); err != nil || int64(len(data)) != m.Config.Size || len(config.RootFS.DiffIDs) != len(m.Layers) {
		return platform, fmt.Errorf("its config %s does not fit its manifest", m.Config.Digest)
	}
	v.Config, v.Layers, v.DiffIDs = NewDocument(m.Config.MediaType, data), m.Layers, config.RootFS.DiffIDs
	return config.Platform, nil
}

func sane(d v1.Descriptor, limit int64) bool {
	return d.Digest.Algorithm == "sha256" && d.Size >= 0 && d.Size <= limit
}

// variants lists the CPU variants that every node of an architecture runs, best first.
var variants = map[string][]string{"amd64": {"", "v1"}, "arm64": {"v8", "", "v8.0"}, "arm": {"v7", "", "v6", "v5"}}

// rank is lower for a better match, and negative for none.
func rank(p v1.Platform, arch string) int {
	if p.OS != "linux" || ref.NormalArch(p.Architecture) != arch {
		return -1
	}
	if order, ok := variants[arch]; ok {
		return slices.Index(order, p.Variant)
	}
	return 0
}

func pick(index Document, arch string) (best v1.Descriptor, err error) {
	m, err := v1.ParseIndexManifest(bytes.NewReader(index.Bytes))
	if err != nil {
		return best, fmt.Errorf("its index is malformed: %w", err)
	}
	var has []string
	for _, entry := range m.Manifests {
		if entry.Platform == nil || entry.Platform.OS == "unknown" { // an attestation
			continue
		}
		has = append(has, entry.Platform.String())
		if r := rank(*entry.Platform, arch); r >= 0 && sane(entry, MaxDocument) && (best.Platform == nil || r < rank(*best.Platform, arch)) {
			best = entry
		}
	}
	if best.Platform == nil {
		return best, noPlatform(arch, has)
	}
	return best, nil
}

func noPlatform(arch string, has []string) error {
	return hint.Errorf("%w: it is for %s, not linux/%s", ErrNoPlatform, strings.Join(has, ", "), arch).
		Hint("check --arch, or use a tag that is built for %s", arch)
}

// ReadTop starts an image with the index or the manifest of the given digest.
func ReadTop(ctx context.Context, src Source, name ref.Name, digest v1.Hash) (Image, error) {
	data, err := src.Manifest(ctx, name, digest)
	if err != nil {
		return Image{}, err
	}

	top, err := Identify(data)
	return Image{Ref: name, Top: top}, err
}
