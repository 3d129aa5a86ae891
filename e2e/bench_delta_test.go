package e2e_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/imgprep/imgprep/e2e/lab"
)

// patchPrograms are those that change with each patch release, with the packages that hold them.
var patchPrograms = map[string]string{
	"kube-apiserver": "server", "kube-controller-manager": "server", "kube-scheduler": "server", "kube-proxy": "node",
}

// A compressor makes a layer with one program.
type compressor func(sh *lab.Shell, path, program string) v1.Layer

func byThisGo(sh *lab.Shell, path, program string) v1.Layer {
	return programLayer(sh.T, path, lab.Read(sh.T, program))
}

func byCommand(command string) compressor {
	return func(sh *lab.Shell, path, program string) v1.Layer {
		sh.Do(0, "install -D %s root/%s && tar -C root -c %[2]s | %s >layer.gz", program, path, command)
		return layerAt(sh, "layer.gz")
	}
}

func layerAt(sh *lab.Shell, name string) v1.Layer {
	layer, err := tarball.LayerFromFile(sh.Path(name))
	lab.Check(sh.T, err)
	return layer
}

func BenchmarkDelta(b *testing.B) {
	b.Run("patch", func(b *testing.B) {
		sh, pack := twoReleases(b, "1.32.2", "1.32.3", byThisGo)
		release := buildRelease(b)

		// That release cannot read today's bundles.
		itsPack := release + strings.TrimPrefix(pack, "imgprep") + " --cache-dir its-cache"
		sh.Do(0, "%s -o its-old.tar", strings.ReplaceAll(itsPack, ":v1.32.3", ":v1.32.2"))
		sh.Do(0, "%s --since its-old.tar -o out.tar", itsPack)
		benchmarkBinary(b, sh, pack, &deltaPeer{
			pack:    itsPack + " --since its-old.tar --binary -o release.tar",
			rebuild: release + " rebuild release.tar --base its-old.tar -o out.tar",
		})
	})

	for _, test := range []struct {
		name, from, to string
		compress       compressor
	}{
		{"Go 1.27", "1.32.2", "1.32.3", byCommand(lab.Tool(b, "gzip-go1.27"))},
		{"GNU gzip", "1.32.2", "1.32.3", byCommand("gzip")},
		{"another compiler", "1.34.0", "1.34.3", byThisGo},
		{"another minor", "1.33.4", "1.34.3", byThisGo},
	} {
		b.Run(test.name, func(b *testing.B) {
			sh, pack := twoReleases(b, test.from, test.to, test.compress)
			benchmarkBinary(b, sh, pack, nil)
		})
	}

	b.Run("2 GB layer", func(b *testing.B) {
		sh, registry := world(b, small)
		sh.Do(0, "mkdir root && for i in {1..100}; do head -c 20M /dev/urandom >root/disk$i.img; done")

		const pack = "imgprep pack --addons-only --image quay.io/a/large:"
		for _, side := range []string{"old", "new"} {
			sh.Do(0, "head -c 20M /dev/urandom >root/disk50.img && tar -C root --sort name -c . | gzip -1 >layer.gz")
			registry.Put("quay.io/a/large:"+side, lab.Image(b, "amd64", v1.Config{}, layerAt(sh, "layer.gz")))
			sh.Do(0, "%s%s -o %[2]s.tar", pack, side)
		}
		sh.Do(0, "rm -r root layer.gz")
		benchmarkBinary(b, sh, pack+"new", nil)
	})
}

func BenchmarkCompact(b *testing.B) {
	sh, _ := realWorld(b)

	b.Run("make", func(b *testing.B) {
		race(b, sh, 1, rival{name: "imgprep", command: "imgprep pack --binary -o binary.tar " + eightImages})
		reportSize(b, sh, "binary.tar", "bundle.tar", "")
	})
	b.Run("rebuild", func(b *testing.B) {
		race(b, sh, 1, rival{name: "imgprep", command: "imgprep rebuild binary.tar -o out.tar"})
		sh.In(b).Do(0, "cmp out.tar bundle.tar")
	})
}

// twoReleases leaves old.tar and new.tar, and returns the command that packs the new programs.
func twoReleases(b *testing.B, from, to string, compress compressor) (sh *lab.Shell, pack string) {
	sh, registry := world(b, small)

	for _, side := range []struct{ name, version string }{{"old", from}, {"new", to}} {
		pack = "imgprep pack --addons-only"
		for _, program := range slices.Sorted(maps.Keys(patchPrograms)) {
			path := lab.Tool(b,
				fmt.Sprintf("conda/kubernetes-%s-%s/bin/%s", patchPrograms[program], side.version, program))
			name := fmt.Sprintf("registry.k8s.io/%s:v%s", program, side.version)
			registry.Put(name, lab.Image(b, "amd64", v1.Config{}, compress(sh, "usr/local/bin/"+program, path)))
			pack += " --image " + name
		}
		sh.Do(0, "%s -o %s.tar", pack, side.name)
	}
	return sh, pack
}

// deltaPeer has the commands with which an earlier imgprep makes release.tar, and rebuilds it.
type deltaPeer struct{ pack, rebuild string }

// benchmarkBinary makes the binary delta from old.tar to new.tar, and rebuilds it. release may be nil.
func benchmarkBinary(b *testing.B, sh *lab.Shell, pack string, release *deltaPeer) {
	const rebuild = "imgprep rebuild binary.tar --base old.tar -o rebuilt.tar"
	sh.Do(0, "%s --since old.tar -o layers.tar", pack)

	makers := []rival{{name: "imgprep", command: pack + " --since old.tar --binary -o binary.tar"}}
	rebuilders := []rival{{name: "imgprep", command: rebuild}}
	if release != nil {
		makers = append(makers, rival{name: "release", command: release.pack})
		rebuilders = append(rebuilders, rival{name: "release", command: release.rebuild})
	}

	b.Run("make", func(b *testing.B) {
		race(b, sh, 1, makers...)
		reportSize(b, sh, "binary.tar", "layers.tar", "")
		if release != nil {
			reportSize(b, sh, "release.tar", "layers.tar", "release-")
		}
	})
	b.Run("rebuild", func(b *testing.B) {
		race(b, sh, 1, rebuilders...)
		sh.In(b).Do(0, "cmp rebuilt.tar new.tar")
	})
}

func reportSize(b *testing.B, sh *lab.Shell, file, plain, prefix string) {
	size := float64(fileSize(b, sh.Path(file)))
	b.ReportMetric(size/1e6, prefix+"size-MB")
	b.ReportMetric(100*size/float64(fileSize(b, sh.Path(plain))), prefix+"%")
}
