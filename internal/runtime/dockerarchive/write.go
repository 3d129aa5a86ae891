package dockerarchive

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/runtime"
)

// manifestEntry is one image in manifest.json.
type manifestEntry struct {
	Config           string
	RepoTags, Layers []string
}

func blobName(digest v1.Hash) string { return "blobs/sha256/" + digest.Hex }

// writeArchive puts manifest.json last, so that a reader can make no image of an archive that broke
// off at a damaged layer.
func writeArchive(ctx context.Context, w io.Writer, images []runtime.Import, job runtime.Job) error {
	archive, wanted := tar.NewWriter(w), map[v1.Hash]bool{}
	put := func(name string, size int64, r io.Reader) error {
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0)}); err != nil {
			return err
		}
		_, err := io.Copy(archive, r)
		return err
	}
	entries, byConfig := []manifestEntry{}, map[v1.Hash]int{}
	for _, img := range images {
		i, seen := byConfig[img.Config.Digest]
		if !seen {
			i, byConfig[img.Config.Digest] = len(entries), len(entries)
			entries = append(entries, manifestEntry{blobName(img.Config.Digest), []string{}, []string{}})
			for _, layer := range img.Layers {
				wanted[layer.Digest] = true
				entries[i].Layers = append(entries[i].Layers, blobName(layer.Digest))
			}
			if err := put(blobName(img.Config.Digest), img.Config.Size, bytes.NewReader(img.Config.Bytes)); err != nil {
				return err
			}
		}
		if img.Ref.Digest == "" {
			entries[i].RepoTags = append(entries[i].RepoTags, img.Name())
		}
	}
	err := job.Blobs.Layers(ctx, 1, job.Progress, func(l oci.Layer) error {
		if !wanted[l.Digest] {
			return nil
		}
		return put(blobName(l.Digest), l.Size, l.Verified())
	})
	if err != nil {
		return err
	}
	manifest, err := json.Marshal(entries)
	if err == nil {
		err = put("manifest.json", int64(len(manifest)), bytes.NewReader(manifest))
	}
	return cmp.Or(err, archive.Close())
}
