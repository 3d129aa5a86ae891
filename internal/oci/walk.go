package oci

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/ref"
)

// ReadTop starts an image with the index or the manifest of the given digest.
func ReadTop(ctx context.Context, src Source, name ref.Name, digest v1.Hash) (Image, error) {
	data, err := src.Manifest(ctx, name, digest)
	if err != nil {
		return Image{}, err
	}

	top, err := Identify(data)
	return Image{Ref: name, Top: top}, err
}

// Select walks from an image's top document to its variant for one architecture.
//
// A bundle is read by this walk, and holds only what the walk asked for when it was packed. So for an
// image that it accepts, neither the choice of a manifest nor the order of the requests may change.
func Select(ctx context.Context, src Source, img *Image, arch string) (Variant, error) {
	manifestDoc, err := readManifest(ctx, src, img, arch)
	if err != nil {
		return Variant{}, err
	}
	manifest, err := parseManifest(manifestDoc)
	if err != nil {
		return Variant{}, err
	}

	configData, err := src.Config(ctx, img.Ref, manifest.Config)
	if err != nil {
		return Variant{}, err
	}
	config, err := parseConfig(configData, manifest)
	if err != nil {
		return Variant{}, err
	}

	// The platform that an index gives takes precedence over the config's, which old images have wrong.
	if manifestDoc.Platform == nil {
		manifestDoc.Platform, err = lonePlatform(img, config.Platform, arch)
		if err != nil {
			return Variant{}, err
		}
	}

	return Variant{
		Arch:     arch,
		Manifest: manifestDoc,
		Config:   NewDocument(manifest.Config.MediaType, configData),
		Layers:   manifest.Layers,
		DiffIDs:  config.RootFS.DiffIDs,
	}, nil
}

// readManifest returns the manifest for an architecture. One that comes from an index has its platform set.
func readManifest(ctx context.Context, src Source, img *Image, arch string) (Document, error) {
	if !img.Top.MediaType.IsIndex() {
		return img.Top, nil
	}

	entry, err := bestEntry(img.Top, arch)
	if err != nil {
		return Document{}, err
	}
	data, err := src.Manifest(ctx, img.Ref, entry.Digest)
	if err != nil {
		return Document{}, err
	}

	manifest, err := Identify(data)
	if err != nil {
		return Document{}, err
	}
	if manifest.MediaType.IsIndex() || manifest.Size != entry.Size {
		return Document{}, fmt.Errorf("its index gives the wrong type or size for the manifest %s", entry.Digest)
	}

	manifest.Platform = entry.Platform
	return manifest, nil
}

func parseManifest(doc Document) (*v1.Manifest, error) {
	manifest, err := v1.ParseManifest(bytes.NewReader(doc.Bytes))
	if err != nil {
		return nil, fmt.Errorf("its manifest is malformed: %w", err)
	}

	if !manifest.Config.MediaType.IsConfig() {
		return nil, hint.Errorf("it is a %s, not a container image", manifest.Config.MediaType).
			Hint("leave it out of the request")
	}
	if !withinLimits(manifest) {
		return nil, fmt.Errorf("its manifest is beyond the limits: "+
			"SHA-256 digests, a config of %d MiB, %d layers of 1 TiB", MaxDocument>>20, MaxLayers)
	}
	return manifest, nil
}

func withinLimits(manifest *v1.Manifest) bool {
	for _, layer := range manifest.Layers {
		if !withinLimit(layer, MaxLayer) {
			return false
		}
	}
	return len(manifest.Layers) <= MaxLayers && withinLimit(manifest.Config, MaxDocument)
}

func withinLimit(blob v1.Descriptor, maxSize int64) bool {
	return blob.Digest.Algorithm == algorithm && blob.Size >= 0 && blob.Size <= maxSize
}

// imageConfig is the part of a config that imgprep needs. The other fields vary too much between builders.
type imageConfig struct {
	v1.Platform
	RootFS v1.RootFS `json:"rootfs"`
}

func parseConfig(data []byte, manifest *v1.Manifest) (imageConfig, error) {
	var config imageConfig
	err := json.Unmarshal(data, &config)

	sameSize := int64(len(data)) == manifest.Config.Size
	sameLayerCount := len(config.RootFS.DiffIDs) == len(manifest.Layers)
	if err != nil || !sameSize || !sameLayerCount {
		return imageConfig{}, fmt.Errorf("its config %s does not match its manifest", manifest.Config.Digest)
	}
	return config, nil
}
