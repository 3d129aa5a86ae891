// Package bundle writes and reads the bundle: one tar that is an OCI layout and a Docker archive.
//
// The lock and the manifests decide every byte's place. So the writer can put layers down in any
// order, and the reader can work out what a bundle must hold, and refuse anything else.
// docs/formats.md describes the format.
package bundle

import (
	"archive/tar"
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/oci"
)

// DefaultName is the bundle that commands use when none is named.
const DefaultName = "bundle.tar"

const (
	layoutName    = "oci-layout"
	indexName     = "index.json"
	dockerName    = "manifest.json"
	sumsName      = "SHA256SUMS"
	signatureName = "SHA256SUMS.sig"

	block   = 512
	trailer = 2 * block
)

// entry is one file of the tar.
type entry struct {
	name   string
	blob   v1.Descriptor // its digest and size
	data   []byte        // nil for a layer
	image  *Member       // for a layer, the first image that has it
	offset int64         // of its content; the header is the block before
}

func (e entry) end() int64 { return e.offset + padded(e.blob.Size) }

func padded(size int64) int64 { return (size + block - 1) / block * block }

func blobName(digest v1.Hash) string { return "blobs/sha256/" + digest.Hex }

func fileEntry(name string, data []byte) entry {
	return entry{name: name, blob: v1.Descriptor{Digest: oci.Sum(data), Size: int64(len(data))}, data: data}
}

// layout is every entry of a bundle, at its place.
type layout struct {
	head, layers []entry
	size         int64
}

// arrange lays out a bundle of the layers that holds accepts. sign may be nil.
func arrange(lockFile []byte, images []Member, holds func(v1.Hash) bool, sign func(sums []byte) ([]byte, error)) (*layout, error) {
	whole := slices.DeleteFunc(slices.Clone(images), func(img Member) bool {
		return slices.ContainsFunc(img.Variants, func(v oci.Variant) bool {
			return slices.ContainsFunc(v.Layers, func(l v1.Descriptor) bool { return !holds(l.Digest) })
		})
	})
	docker, err := dockerManifest(whole, "")
	if err != nil {
		return nil, err
	}
	files := []entry{
		fileEntry(lock.FileName, lockFile), fileEntry(layoutName, []byte(`{"imageLayoutVersion":"1.0.0"}`)),
		fileEntry(indexName, index(whole)), fileEntry(dockerName, docker),
	}
	documents, layers, err := blobs(images, holds)
	if err != nil {
		return nil, err
	}
	var sums []byte
	for _, e := range slices.Concat(files, documents, layers) {
		sums = fmt.Appendf(sums, "%s  %s\n", e.blob.Digest.Hex, e.name)
	}
	files = append(files, fileEntry(sumsName, sums))
	if sign != nil {
		signature, err := sign(sums)
		if err != nil {
			return nil, err
		}
		files = append(files, fileEntry(signatureName, signature))
	}
	l := &layout{head: slices.Concat(files, documents), layers: layers}
	for _, entries := range [][]entry{l.head, l.layers} {
		for i := range entries {
			entries[i].offset = l.size + block
			l.size = entries[i].end()
		}
	}
	l.size += trailer
	return l, nil
}

// blobs lists each blob once: the documents in the order of the walk, and the layers bottom first,
// so that a reader of a pipe can unpack as they come.
func blobs(images []Member, holds func(v1.Hash) bool) (documents, layers []entry, err error) {
	sizes := map[v1.Hash]int64{}
	add := func(to *[]entry, e entry) {
		if size, seen := sizes[e.blob.Digest]; !seen {
			sizes[e.blob.Digest], *to = e.blob.Size, append(*to, e)
		} else if size != e.blob.Size {
			err = fmt.Errorf("two manifests give different sizes for %s", e.blob.Digest)
		}
	}
	for _, img := range images {
		for _, doc := range img.Documents() {
			add(&documents, fileEntry(blobName(doc.Digest), doc.Bytes))
		}
	}
	for _, img := range images {
		doc := named(img)
		add(&documents, fileEntry(blobName(doc.Digest), doc.Bytes))
	}
	for i := range images {
		for _, v := range images[i].Variants {
			for _, layer := range v.Layers {
				if holds(layer.Digest) {
					add(&layers, entry{name: blobName(layer.Digest), blob: layer, image: &images[i]})
				}
			}
		}
	}
	return documents, layers, err
}

// named is what an image's name points at in index.json: its platform's manifest. With several
// platforms it is an index of them, since ctr lets the last entry of a name win, whatever its platform.
func named(img Member) oci.Document {
	if len(img.Variants) == 1 {
		return img.Variants[0].Manifest
	}
	return img.Whole()
}

func index(images []Member) []byte {
	entries, seen := []oci.Entry{}, map[string]bool{}
	for _, img := range images {
		if name := img.Ref.Key(); !seen[name] {
			e := named(img).Entry()
			e.Annotations = map[string]string{"io.containerd.image.name": name, "org.opencontainers.image.ref.name": name}
			entries, seen[name] = append(entries, e), true
		}
	}
	return oci.NewIndex(types.OCIImageIndex, entries).Bytes
}

// dockerManifest writes a Docker archive's manifest.json, which has room for one platform a tag:
// arch, or if that is empty each image's first.
func dockerManifest(images []Member, arch string) ([]byte, error) {
	type dockerImage struct {
		Config           string
		RepoTags, Layers []string
	}
	out, byConfig := []dockerImage{}, map[v1.Hash]int{}
	for _, img := range images {
		v, ok := img.Variant(arch)
		if arch == "" {
			v = img.Variants[0]
		} else if !ok {
			continue
		}
		i, seen := byConfig[v.Config.Digest]
		if !seen {
			i, byConfig[v.Config.Digest] = len(out), len(out)
			out = append(out, dockerImage{blobName(v.Config.Digest), []string{}, []string{}})
			for _, layer := range v.Layers {
				out[i].Layers = append(out[i].Layers, blobName(layer.Digest))
			}
		}
		if img.Ref.Digest == "" {
			out[i].RepoTags = append(out[i].RepoTags, img.Name)
		}
	}
	return json.Marshal(out)
}

func tarHeader(name string, size int64) *tar.Header {
	h := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0), Format: tar.FormatUSTAR}
	if size >= 8<<30 { // beyond USTAR; GNU's form still takes one block
		h.Format = tar.FormatGNU
	}
	return h
}

func (e entry) header() []byte {
	var buf bytes.Buffer
	if err := tar.NewWriter(&buf).WriteHeader(tarHeader(e.name, e.blob.Size)); err != nil || buf.Len() != block {
		panic(fmt.Sprintf("tar header of %s: %v", e.name, err)) // Names are short and ASCII, and sizes are checked.
	}
	return buf.Bytes()
}

// framed is a small entry with its header and padding.
func (e entry) framed() []byte {
	return slices.Concat(e.header(), e.data, make([]byte, padded(e.blob.Size)-e.blob.Size))
}
