package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/e2e/lab"
)

func coldPack(url string) string {
	return fmt.Sprintf("imgprep pack %s --mirror %s --cache-dir out-cache -o out.tar", eightImages, lab.Mirrors(url))
}

// namesAt lists the eight images, for a tool that knows no mirrors.
func namesAt(sh *lab.Shell, url string) string {
	names := strings.Join(listImages(sh, eightImages), " ")
	return strings.ReplaceAll(names, "registry.k8s.io", strings.TrimPrefix(url, "http://"))
}

func packRivals(sh *lab.Shell, url string) []rival {
	const skopeoCopy = "skopeo copy -q --src-tls-verify=false docker://$name oci:out:${name##*/}"
	names := namesAt(sh, url)

	return []rival{
		{name: "imgprep", command: coldPack(url)},
		{name: "crane", command: "crane pull " + names + " out.tar"},
		{name: "crane-oci", command: "crane pull --format oci " + names + " out"},
		{name: "skopeo", command: "for name in " + names + "; do " + skopeoCopy + "; done"},
	}
}

// farLink has a round trip of 50 ms, and 10 MB/s for each connection.
func farLink(w http.ResponseWriter, req *http.Request, next http.Handler) {
	time.Sleep(50 * time.Millisecond)
	slow(10e6)(w, req, next)
}

func BenchmarkPack(b *testing.B) {
	sh, registry := realWorld(b)

	b.Run("far link", func(b *testing.B) {
		race(b, sh, 3, packRivals(sh, registry.Behind(b, farLink))...)
	})

	b.Run("loopback", func(b *testing.B) {
		race(b, sh, 9, packRivals(sh, registry.URL)...)
	})

	b.Run("warm", func(b *testing.B) {
		// The mirror leads nowhere, so a request would fail the run.
		const pack = "imgprep pack --lock warm.lock --mirror registry.k8s.io=127.0.0.1:1 -o out.tar"

		sh.In(b).Do(0, "imgprep lock %s -o warm.lock", eightImages)
		race(b, sh, 9,
			rival{name: "imgprep", command: pack},
			rival{name: "cp", command: "cp bundle.tar out.tar && sync out.tar"},
		)
	})

	b.Run("dropped at 90%", func(b *testing.B) {
		sh := sh.In(b)
		sh.Do(0, "rm -rf out*")

		ownLink := &lateBreak{}
		sh.Do(0, "%s && cmp out.tar bundle.tar", coldPack(registry.Behind(b, ownLink.fault)))
		whole := fileSize(b, sh.Path("bundle.tar"))
		b.ReportMetric(float64(ownLink.sent.Load())/float64(whole), "bytes-x")

		craneLink := &lateBreak{}
		crane := sh.Run("bash", "-c", "crane pull "+namesAt(sh, registry.Behind(b, craneLink.fault))+" out.tar")
		b.ReportMetric(float64(crane.Code), "crane-exit")
		hideTimePerOp(b)
	})
}

// unpackByTar is the floor of a load: two tars at once, the largest layers first, and a sync.
const unpackByTar = `mkdir out && ls -S layers | xargs -P 2 -I {} sh -c 'mkdir out/{} && tar -C out/{} -xzf layers/{}'
	sync -f out`

func BenchmarkLoad(b *testing.B) {
	sh, _ := realWorld(b)
	sh.Do(0, `mkdir layers && tar -C layers --strip-components 2 -xf bundle.tar blobs
		for blob in layers/*; do gzip -t $blob 2>/dev/null || rm $blob; done`)

	for name, binary := range containerds {
		b.Run(name, func(b *testing.B) {
			// The eight images lack containerd 2's sandbox image.
			sh := sh.In(b).Set("IMGPREP_ALIAS_SANDBOX", "true")
			c := start(sh, lab.ContainerdOptions{Binary: binary, Root: lab.Dir(b)})
			ctrImport := "ctr images import --snapshotter " + c.Snapshotter + " bundle.tar"

			race(b, sh, 5,
				rival{name: "imgprep", command: "imgprep load", prepare: c.Wipe},
				rival{name: "again", command: "imgprep load"},
				rival{name: "pipe", command: "cat bundle.tar | imgprep load -", prepare: c.Wipe},
				rival{name: "ctr", command: ctrImport, prepare: c.Wipe},
				rival{name: "tar", command: unpackByTar},
			)
		})
	}
}

// BenchmarkLoadSmall loads 300 images, each a layer of 100 kB on a shared base.
func BenchmarkLoadSmall(b *testing.B) {
	sh, registry := world(b, 1e5)
	sh.Do(0, "imgprep pack %s %s", eightImages, putSmallImages(b, registry, 300-8))

	for name, binary := range containerds {
		b.Run(name, func(b *testing.B) {
			sh := sh.In(b).Set("IMGPREP_ALIAS_SANDBOX", "true")
			c := start(sh, lab.ContainerdOptions{Binary: binary, Root: lab.Dir(b)})
			ctrImport := "ctr images import --snapshotter " + c.Snapshotter + " bundle.tar"

			race(b, sh, 3,
				rival{name: "imgprep", command: "imgprep load", prepare: c.Wipe},
				rival{name: "ctr", command: ctrImport, prepare: c.Wipe},
			)
		})
	}
}

// putSmallImages returns the flags that name the images.
func putSmallImages(b *testing.B, registry *lab.Registry, count int) string {
	var flags []string
	for i := range count {
		name := fmt.Sprint("quay.io/a/small:", i)
		layers := []v1.Layer{lab.BaseLayer(b, "amd64"), lab.Noise(b, name, 1e5)}
		registry.Put(name, lab.Image(b, "amd64", v1.Config{}, layers...))
		flags = append(flags, "--image "+name)
	}
	return strings.Join(flags, " ")
}

func BenchmarkFileMemory(b *testing.B) {
	sh, _ := world(b, small)
	sh.Do(0, "head -c 5000000000 <(yes) >large")

	b.Run("pack", func(b *testing.B) {
		race(b, sh, 1, rival{name: "imgprep", command: "imgprep pack --k8s v1.34.3 --file large"})
	})
	b.Run("extract", func(b *testing.B) {
		race(b, sh, 1, rival{name: "imgprep", command: "imgprep extract -o out"})
		sh.Do(0, "cmp large out/large")
	})
}

func BenchmarkMemory(b *testing.B) {
	cases := []struct {
		name       string
		layerSizes []int64
	}{
		{name: "ten times the size", layerSizes: slices.Repeat([]int64{130 << 20}, 9)},
		{name: "one 5 GB layer", layerSizes: []int64{5e9}},
	}
	for _, c := range cases {
		b.Run(c.name, func(b *testing.B) {
			sh, registry := world(b, small)

			var names []string
			for i, size := range c.layerSizes {
				name := fmt.Sprint("quay.io/a/large:", i)
				registry.Put(name, lab.Image(b, "amd64", v1.Config{}, lab.Noise(b, name, size)))
				names = append(names, name)
			}

			b.Run("pack", func(b *testing.B) {
				pack := "imgprep pack --k8s v1.34.3 --cache-dir out --image " + strings.Join(names, ",")
				race(b, sh, 1, rival{name: "imgprep", command: pack})
			})

			b.Run("load", func(b *testing.B) {
				start(sh, lab.ContainerdOptions{Binary: lab.Containerd1, Root: lab.Dir(b)})
				race(b, sh, 1, rival{name: "imgprep", command: "imgprep load"})
			})
		})
	}
}

func BenchmarkList(b *testing.B) {
	sh := lab.NewShell(b, imgprep)

	b.Run("start", func(b *testing.B) {
		milliseconds := func(r lab.Result) float64 { return r.Exits(0).Took.Seconds() * 1000 }

		var own, peer []float64
		for range 101 {
			own = append(own, milliseconds(sh.Run("imgprep", "list", "--k8s", "v1.34.3")))
			peer = append(peer, milliseconds(sh.Run("crane", "version")))
		}

		b.ReportMetric(median(own), "imgprep-ms")
		b.ReportMetric(median(peer), "crane-version-ms")
		hideTimePerOp(b)
	})
}

// BenchmarkCheck repeats the check of a sound node, beside release 3242571, which compared no files.
func BenchmarkCheck(b *testing.B) {
	release := buildRelease(b)

	for _, count := range []int{8, 300} {
		b.Run(fmt.Sprint(count, " images"), func(b *testing.B) {
			sh, registry := realWorld(b)
			names := putSmallImages(b, registry, count-8)

			// Each build packs and loads for itself, and so leaves its own labels.
			var rivals []rival
			for _, build := range []rival{{name: "imgprep", command: "imgprep"}, {name: "release", command: release}} {
				c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd1, Root: lab.Dir(b)})
				sh.Do(0, "%s pack %s %s -o %s.tar", build.command, eightImages, names, build.name)
				sh.Do(0, "%s load %s.tar", build.command, build.name)

				build.command += fmt.Sprintf(" check --socket %s --bundle %s.tar", c.Socket, build.name)
				rivals = append(rivals, build)
			}
			race(b, sh, 15, rivals...)
		})
	}
}
