package e2e_test

import (
	"fmt"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/e2e/lab"
)

// patchPrograms are those that change with each patch release, with the packages that hold them.
var patchPrograms = map[string]string{
	"kube-apiserver": "server", "kube-controller-manager": "server", "kube-scheduler": "server", "kube-proxy": "node",
}

func BenchmarkDelta(b *testing.B) {
	b.Run("1.32.2 to 1.32.3", func(b *testing.B) {
		sh, pack := benchmarkDeltaSize(b, "1.32.2", "1.32.3")

		b.Run("make", func(b *testing.B) {
			const bsdiff = "for f in new/*; do bsdiff old/${f#*/} $f out-${f#*/}; done; cat out-* >bsdiff"
			race(b, sh, 1,
				rival{name: "imgprep", command: pack + " --since old.tar --binary -o out.tar"},
				rival{name: "bsdiff", command: bsdiff},
			)
			b.ReportMetric(percentOfLayers(b, sh, "bsdiff"), "bsdiff-%")
		})

		b.Run("rebuild", func(b *testing.B) {
			race(b, sh, 3,
				rival{name: "imgprep", command: "imgprep rebuild binary.tar --base old.tar -o out.tar"},
				rival{name: "gzip", command: "for f in new/*; do gzip <$f >out.gz; done"},
			)
		})
	})

	b.Run("1.34.0 to 1.34.3", func(b *testing.B) { benchmarkDeltaSize(b, "1.34.0", "1.34.3") })
}

// benchmarkDeltaSize leaves the programs in old/ and new/, and returns the command that packs the new ones.
func benchmarkDeltaSize(b *testing.B, from, to string) (*lab.Shell, string) {
	sh, registry := world(b, small)

	var pack string
	for _, side := range []struct{ dir, version string }{{"old", from}, {"new", to}} {
		pack = "imgprep pack --addons-only"
		for program, kind := range patchPrograms {
			path := lab.Tool(b, fmt.Sprintf("conda/kubernetes-%s-%s/bin/%s", kind, side.version, program))
			name := fmt.Sprintf("registry.k8s.io/%s:v%s", program, side.version)
			layer := programLayer(b, "usr/local/bin/"+program, lab.Read(b, path))

			registry.Put(name, lab.Image(b, "amd64", v1.Config{}, layer))
			sh.Do(0, "mkdir -p %[1]s && ln -s %[2]s %[1]s/", side.dir, path)
			pack += " --image " + name
		}
		sh.Do(0, "%s -o %s.tar", pack, side.dir)
	}

	sh.Do(0, "%s --since old.tar -o layers.tar", pack)
	sh.Do(0, "%s --since old.tar --binary -o binary.tar", pack)
	sh.Do(0, "imgprep rebuild binary.tar --base old.tar -o - | cmp - new.tar")

	b.Run("size", func(b *testing.B) {
		b.ReportMetric(float64(fileSize(b, sh.Path("binary.tar")))/1e6, "delta-MB")
		b.ReportMetric(percentOfLayers(b, sh, "binary.tar"), "%")
		hideTimePerOp(b)
	})
	return sh, pack
}

func percentOfLayers(b *testing.B, sh *lab.Shell, file string) float64 {
	return 100 * float64(fileSize(b, sh.Path(file))) / float64(fileSize(b, sh.Path("layers.tar")))
}
