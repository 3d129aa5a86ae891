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

func BenchmarkLoad(b *testing.B) {
	sh, _ := realWorld(b)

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
			)
		})
	}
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

// deployment takes a number.
const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-%d
  labels: {app: web, tier: front}
spec:
  template:
    spec:
      containers:
      - name: main
        image: example.com/team/app-%[1]d:v1
        args: [--port=8080, --log=/var/log/app]
        env:
        - {name: MODE, value: production}
`

// manifestShape is a way to put many objects into one YAML file.
type manifestShape struct {
	name, head string
	entry      func(object string) string
}

func asDocument(object string) string {
	return "---\n" + object
}

func asListItem(object string) string {
	return "- " + strings.ReplaceAll(strings.TrimSpace(object), "\n", "\n  ") + "\n"
}

// generate returns Deployments of at least size bytes in all.
func (s manifestShape) generate(size int) string {
	var text strings.Builder
	text.WriteString(s.head)
	for i := 0; text.Len() < size; i++ {
		text.WriteString(s.entry(fmt.Sprintf(deployment, i)))
	}
	return text.String()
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

	shapes := []manifestShape{
		{name: "documents", entry: asDocument},
		{name: "one List", head: "apiVersion: v1\nkind: List\nitems:\n", entry: asListItem},
	}
	for _, shape := range shapes {
		b.Run(shape.name, func(b *testing.B) {
			var rivals []rival
			for _, megabytes := range []int{100, 10} {
				file := lab.Write(b, sh.Path(fmt.Sprint(megabytes, ".yaml")), shape.generate(megabytes*1e6))
				rivals = append(rivals, rival{
					name:    fmt.Sprint(megabytes, "MB"),
					command: "imgprep list --k8s v1.34.3 --manifests " + file + " >/dev/null",
				})
			}

			race(b, sh, 1, rivals...)
		})
	}
}
