// Package ocitest makes small, valid images in memory, for tests.
package ocitest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
)

// Spec describes an image. Equal specs give equal digests.
type Spec struct {
	// Name is a full name with a tag.
	Name string
	// Arches defaults to amd64 and arm64.
	Arches []string
	// Layers has the content of one file for each layer, bottom first. It defaults to the name.
	// Equal content, for one architecture, gives the same layer in every image.
	Layers []string
	// Archives, if set, returns the tar files of more layers, which lie on top of those.
	Archives func(arch string) [][]byte
	// NoIndex makes the name point at the first architecture's manifest.
	NoIndex bool
}

// Store holds blobs by digest. It is an oci.Source with ranges.
type Store map[v1.Hash][]byte

// Add puts an image in the store, and returns it with a variant for each architecture.
func (s Store) Add(t testing.TB, spec Spec) oci.Image {
	t.Helper()
	if spec.Arches == nil {
		spec.Arches = []string{"amd64", "arm64"}
	}
	if spec.Layers == nil {
		spec.Layers = []string{spec.Name}
	}
	if spec.NoIndex {
		spec.Arches = spec.Arches[:1]
	}

	img := oci.Image{Ref: ref.Split(spec.Name)}
	var entries []oci.Entry
	for _, arch := range spec.Arches {
		variant := s.addVariant(t, arch, spec)
		img.Variants = append(img.Variants, variant)
		entries = append(entries, variant.Manifest.Entry())
	}

	img.Top = img.Variants[0].Manifest
	if !spec.NoIndex {
		img.Top = s.put(types.OCIImageIndex, oci.NewIndex(types.OCIImageIndex, entries).Bytes)
	}
	return img
}

func (s Store) addVariant(t testing.TB, arch string, spec Spec) oci.Variant {
	var archives [][]byte
	for _, content := range spec.Layers {
		archives = append(archives, tarOf(t, arch, content))
	}
	if spec.Archives != nil {
		archives = append(archives, spec.Archives(arch)...)
	}

	variant := oci.Variant{Arch: arch}
	for _, plain := range archives {
		variant.DiffIDs = append(variant.DiffIDs, oci.Sum(plain))
		variant.Layers = append(variant.Layers, s.put(types.OCILayer, gzipOf(t, plain)).Descriptor)
	}

	config, err := json.Marshal(v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers", DiffIDs: variant.DiffIDs},
	})
	check(t, err)
	variant.Config = s.put(types.OCIConfigJSON, config)

	manifest, err := json.Marshal(v1.Manifest{
		SchemaVersion: 2,
		MediaType:     types.OCIManifestSchema1,
		Config:        variant.Config.Descriptor,
		Layers:        variant.Layers,
	})
	check(t, err)
	variant.Manifest = s.put(types.OCIManifestSchema1, manifest)
	variant.Manifest.Platform = &v1.Platform{OS: "linux", Architecture: arch}
	return variant
}

func (s Store) put(mediaType types.MediaType, data []byte) oci.Document {
	doc := oci.NewDocument(mediaType, data)
	s[doc.Digest] = data
	return doc
}

func tarOf(t testing.TB, arch, content string) []byte {
	var buf bytes.Buffer
	w := tar.NewWriter(&buf)
	name := fmt.Sprintf("%s-%.8s", arch, oci.Sum([]byte(content)).Hex)
	check(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}))

	_, err := io.WriteString(w, content)
	check(t, errors.Join(err, w.Close()))
	return buf.Bytes()
}

// gzipOf does not compress, so that a test knows the size of its layers.
func gzipOf(t testing.TB, data []byte) []byte {
	var buf bytes.Buffer
	w, err := gzip.NewWriterLevel(&buf, gzip.NoCompression)
	check(t, err)

	_, err = w.Write(data)
	check(t, errors.Join(err, w.Close()))
	return buf.Bytes()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Resolve implements oci.Source. A store has no names.
func (Store) Resolve(context.Context, ref.Name) (v1.Hash, error) { return v1.Hash{}, oci.ErrNotFound }

// Open implements oci.Source.
func (s Store) Open(_ context.Context, _ ref.Name, blob v1.Descriptor) (io.ReadCloser, error) {
	section, held := s.Section(blob.Digest)
	if !held {
		return nil, fmt.Errorf("the store lacks %s: %w", blob.Digest, oci.ErrNotFound)
	}
	return io.NopCloser(section), nil
}

// Section implements oci.Ranges.
func (s Store) Section(digest v1.Hash) (*io.SectionReader, bool) {
	data, held := s[digest]
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), held
}

// Image starts an image with the top document that src has for a digest.
func Image(t testing.TB, src oci.Opener, name ref.Name, digest v1.Hash) oci.Image {
	t.Helper()
	top, err := oci.Walker{Source: src, Name: name}.Manifest(t.Context(), digest)
	check(t, err)
	return oci.Image{Ref: name, Top: top}
}

// RandomLayer returns bytes that need no image around them.
func RandomLayer(size int) (v1.Descriptor, []byte) {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return v1.Descriptor{Digest: oci.Sum(data), Size: int64(size)}, data
}
