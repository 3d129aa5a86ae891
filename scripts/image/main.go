// Command image adds a container image to the files that goreleaser has left in dist, as an OCI archive for amd64 and
// arm64. It needs no daemon and no base image.
package main

import (
	"archive/tar"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// certificates are Debian's, and are copied from the host that builds.
const certificates = "etc/ssl/certs/ca-certificates.crt"

// release and artifact are what is read of goreleaser's metadata.json and artifacts.json.
type release struct {
	Version, Commit string
}

type artifact struct {
	Type, Goos, Goarch, Path string
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	r, errRelease := readJSON[release]("dist/metadata.json")
	artifacts, errArtifacts := readJSON[[]artifact]("dist/artifacts.json")
	if err := cmp.Or(errRelease, errArtifacts); err != nil {
		return err
	}

	var index v1.ImageIndex = empty.Index
	for _, a := range artifacts {
		if a.Type != "Binary" || a.Goos != "linux" {
			continue
		}
		img, err := imageOf(a, r)
		if err != nil {
			return err
		}
		entry := v1.Descriptor{Platform: &v1.Platform{OS: a.Goos, Architecture: a.Goarch}}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: img, Descriptor: entry})
	}

	archive, err := archiveOf(index, "v"+strings.ReplaceAll(r.Version, "+", "_"))
	if err != nil {
		return err
	}
	return addToDist(fmt.Sprintf("imgprep_%s_image.tar", r.Version), archive)
}

func readJSON[T release | []artifact](path string) (value T, err error) {
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	return value, err
}

func imageOf(binary artifact, r release) (v1.Image, error) {
	files, err := rootOf(binary.Path)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}

	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{
		OS: binary.Goos, Architecture: binary.Goarch, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/usr/bin/imgprep"},
			// Any user may write to /tmp, so the cache works whichever --user is given.
			Env:        []string{"PATH=/usr/bin", "HOME=/tmp"},
			User:       "65532:65532",
			WorkingDir: "/work",
			Labels: map[string]string{
				"org.opencontainers.image.version": r.Version, "org.opencontainers.image.revision": r.Commit,
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// rootOf returns the image's one layer.
func rootOf(binary string) ([]byte, error) {
	var root bytes.Buffer
	w := tar.NewWriter(&root)
	add := func(name string, mode int64, content []byte) error {
		header := &tar.Header{Name: name, Mode: mode, Size: int64(len(content)), ModTime: time.Unix(0, 0)}
		err := w.WriteHeader(header) // A name that ends in a slash is a directory.
		if err == nil {
			_, err = w.Write(content)
		}
		return err
	}

	program, errProgram := os.ReadFile(binary)
	trusted, errTrusted := os.ReadFile("/" + certificates)
	err := cmp.Or(errProgram, errTrusted, add("tmp/", 0o1777, nil), add("work/", 0o1777, nil))
	for _, dir := range []string{"etc/", "etc/ssl/", "etc/ssl/certs/", "usr/", "usr/bin/"} {
		err = cmp.Or(err, add(dir, 0o755, nil))
	}
	err = cmp.Or(err, add(certificates, 0o644, trusted), add("usr/bin/imgprep", 0o755, program), w.Close())
	return root.Bytes(), err
}

func archiveOf(index v1.ImageIndex, tag string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "imgprep-image")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return nil, err
	}
	names := layout.WithAnnotations(map[string]string{
		"io.containerd.image.name": "localhost/imgprep:" + tag, "org.opencontainers.image.ref.name": tag,
	})

	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	err = cmp.Or(path.AppendIndex(index, names), w.AddFS(os.DirFS(dir)), w.Close())
	return archive.Bytes(), err
}

func addToDist(name string, content []byte) error {
	const sumsFile = "dist/SHA256SUMS"
	sums, err := os.ReadFile(sumsFile)
	if err != nil {
		return err
	}
	sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	return cmp.Or(os.WriteFile("dist/"+name, content, 0o644), os.WriteFile(sumsFile, sums, 0o644))
}
