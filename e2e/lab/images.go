package lab

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"io"
	"math/rand/v2"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/ref"
)

// Noise is a layer with one file of the given size. The seed decides its name and its bytes, which do not compress.
func Noise(t T, seed string, size int64) v1.Layer {
	t.Helper()
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		var head bytes.Buffer
		err := tar.NewWriter(&head).WriteHeader(&tar.Header{Name: filepath.Base(seed), Size: size, Mode: 0o644})
		noise := io.LimitReader(rand.NewChaCha8(sha256.Sum256([]byte(seed))), size)
		return io.NopCloser(io.MultiReader(&head, noise, bytes.NewReader(make([]byte, 1024+(512-size%512)%512)))), err
	}, tarball.WithCompressionLevel(gzip.NoCompression))
	Check(t, err)
	return layer
}

// Image makes a Docker image for an architecture.
func Image(t T, arch string, config v1.Config, layers ...v1.Layer) v1.Image {
	t.Helper()
	config.Env = []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	Check(t, err)
	img, err = mutate.AppendLayers(img, layers...)
	Check(t, err)
	return img
}

// Index lists images as upstream does: with arm64 as arm64/v8.
func Index(t T, images ...v1.Image) v1.ImageIndex {
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, img := range images {
		config, err := img.ConfigFile()
		Check(t, err)
		platform := config.Platform()
		if platform.Architecture == "arm64" {
			platform.Variant = "v8"
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: img, Descriptor: v1.Descriptor{Platform: platform}})
	}
	return index
}

// Synthetic returns stand-ins for amd64, arm64 and s390x that cannot run. All but pause share a base
// layer, and have a layer of their own that for amd64 has the given size.
func Synthetic(t T, size int64) func(ref.Name) v1.ImageIndex {
	return func(name ref.Name) v1.ImageIndex {
		var images []v1.Image
		for _, arch := range []string{"amd64", "arm64", "s390x"} {
			own, layers := int64(2000), []v1.Layer{}
			if name.Program() != "pause" {
				if layers = append(layers, Noise(t, "base-"+arch, 50_000)); arch == "amd64" {
					own = size
				}
			}
			images = append(images, Image(t, arch, v1.Config{}, append(layers, Noise(t, name.Program()+"-"+name.Tag+"-"+arch, own))...))
		}
		return Index(t, images...)
	}
}

// Runnable returns stand-ins that hold the real programs, from the layers that e2e/guest/layers
// wrote. Each index also has a platform that is never packed, as upstream's have.
func Runnable(t T) func(ref.Name) v1.ImageIndex {
	dir, layers := Tool(t, "layers"), map[string]v1.Layer{}
	layer := func(name string) v1.Layer {
		if layers[name] == nil {
			l, err := tarball.LayerFromFile(filepath.Join(dir, name+".tar.gz"))
			Check(t, err)
			layers[name] = l
		}
		return layers[name]
	}
	return func(name ref.Name) v1.ImageIndex {
		program, config := name.Program(), v1.Config{Labels: map[string]string{"stand-in": name.Program() + ":" + name.Tag}}
		stack := []v1.Layer{layer("base"), layer(program)}
		switch program {
		case "pause":
			stack, config.Entrypoint = stack[1:], []string{"/pause"}
		case "coredns":
			config.Entrypoint = []string{"/coredns"}
		case "kube-proxy":
			stack = []v1.Layer{layer("base"), layer("net"), layer(program)}
		}
		return Index(t, Image(t, "amd64", config, stack...), Image(t, "arm64", config, Noise(t, program, 100)))
	}
}
