package e2e_test

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/e2e/lab"
)

// The benchmarks time whole commands, and are run once each, with -benchtime 1x. docs/benchmarks.md
// has the method and the figures.

// eight is a request for eight images.
const eight = "--k8s v1.34.3 --runtime containerd@1.6.20"

// rival is one command of a race. prepare, if set, runs before each round and is not timed.
type rival struct {
	name, command string
	prepare       func()
}

// race runs the rivals in turn for some rounds, and reports each one's median time, that time as a
// multiple of the first's, and the first's peak memory.
func race(b *testing.B, sh *lab.Shell, rounds int, rivals ...rival) {
	b.Helper()
	sh, times, peak := sh.In(b), make([][]float64, len(rivals)), 0.0
	for range rounds {
		for i, r := range rivals {
			if sh.Do(0, "rm -rf out*"); r.prepare != nil {
				r.prepare()
			}
			sh.Do(0, "sync")
			// A child of this process would count this process's memory as its own.
			result := sh.Run("time", "-o", "rss", "-f", "%M", "bash", "-ec", r.command).Exits(0)
			kb, err := strconv.ParseFloat(strings.TrimSpace(lab.Read(b, sh.Path("rss"))), 64)
			if lab.Check(b, err); i == 0 {
				peak = max(peak, kb*1024/1e6)
			}
			times[i] = append(times[i], result.Took.Seconds())
		}
	}
	for i, r := range rivals {
		if b.ReportMetric(median(times[i]), r.name+"-s"); i > 0 {
			b.ReportMetric(median(times[i])/median(times[0]), r.name+"-x")
		}
	}
	b.ReportMetric(peak, "MB")
	b.ReportMetric(0, "ns/op")
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// realWorld has stand-ins of the real programs, packed as bundle.tar.
func realWorld(b *testing.B) (*lab.Shell, *lab.Registry) {
	registry := lab.StartRegistry(b)
	registry.Fill("v1.34.3", lab.Runnable(b))
	sh := lab.NewShell(b, imgprep).Mirror(registry.URL)
	b.Log(sh.Do(0, "imgprep pack %s", eight).Line())
	return sh, registry
}

func coldPack(url string) rival {
	return rival{name: "imgprep", command: fmt.Sprintf("imgprep pack %s --mirror %s --cache-dir out-cache -o out.tar", eight, lab.Mirrors(url))}
}

func packRivals(sh *lab.Shell, url string) []rival {
	names := strings.Join(strings.Fields(strings.ReplaceAll(sh.Do(0, "imgprep list %s", eight).Out, "registry.k8s.io", strings.TrimPrefix(url, "http://"))), " ")
	return []rival{
		coldPack(url),
		{name: "crane", command: "crane pull " + names + " out.tar"},
		{name: "crane-oci", command: "crane pull --format oci " + names + " out"},
		{name: "skopeo", command: "for name in " + names + "; do skopeo copy -q --src-tls-verify=false docker://$name oci:out:${name##*/}; done"},
	}
}

func BenchmarkPack(b *testing.B) {
	sh, registry := realWorld(b)
	b.Run("far link", func(b *testing.B) {
		url := registry.Behind(b, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			time.Sleep(50 * time.Millisecond)
			slow(10e6)(w, req, next)
		})
		race(b, sh, 3, packRivals(sh, url)...)
	})
	b.Run("loopback", func(b *testing.B) { race(b, sh, 9, packRivals(sh, registry.URL)...) })
	b.Run("warm", func(b *testing.B) {
		sh.Do(0, "imgprep lock %s -o warm.lock", eight)
		// The mirror leads nowhere, so a request would fail the run.
		race(b, sh, 9, rival{name: "imgprep", command: "imgprep pack --lock warm.lock --mirror registry.k8s.io=127.0.0.1:1 -o out.tar"},
			rival{name: "cp", command: "cp bundle.tar out.tar && sync out.tar"})
	})
	b.Run("dropped at 90%", func(b *testing.B) {
		var sent atomic.Int64
		drops := func() string { return registry.Behind(b, atNinetyPercent(&sent, func(*http.Request) {})) }
		sh.In(b).Do(0, "rm -rf out*; %s && cmp out.tar bundle.tar", coldPack(drops()).command)
		b.ReportMetric(float64(sent.Load())/float64(size(b, sh.Path("bundle.tar"))), "bytes-x")
		b.ReportMetric(float64(sh.Run("bash", "-c", packRivals(sh, drops())[1].command).Code), "crane-exit")
		b.ReportMetric(0, "ns/op")
	})
}

func BenchmarkLoad(b *testing.B) {
	sh, _ := realWorld(b)
	for name, binary := range containerds {
		b.Run(name, func(b *testing.B) {
			sh := sh.In(b).Set("IMGPREP_ALIAS_SANDBOX", "true")
			c := start(sh, lab.ContainerdOptions{Binary: binary})
			race(b, sh, 5, rival{"imgprep", "imgprep load", c.Wipe}, rival{"again", "imgprep load", nil},
				rival{"pipe", "cat bundle.tar | imgprep load -", c.Wipe}, rival{"ctr", "ctr images import --snapshotter " + c.Snapshotter + " bundle.tar", c.Wipe})
		})
	}
}

func BenchmarkMemory(b *testing.B) {
	for name, layers := range map[string][]int64{"ten times the size": slices.Repeat([]int64{130 << 20}, 9), "one 5 GB layer": {5e9}} {
		b.Run(name, func(b *testing.B) {
			sh, registry := world(b, small)
			var names []string
			for i, layerSize := range layers {
				names = append(names, fmt.Sprint("quay.io/a/large:", i))
				registry.Put(names[i], lab.Image(b, "amd64", v1.Config{}, lab.Noise(b, names[i], layerSize)))
			}
			b.Run("pack", func(b *testing.B) {
				race(b, sh, 1, rival{name: "imgprep", command: "imgprep pack --k8s v1.34.3 --cache-dir out --image " + strings.Join(names, ",")})
			})
			b.Run("load", func(b *testing.B) {
				start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
				race(b, sh, 1, rival{name: "imgprep", command: "imgprep load"})
			})
		})
	}
}

func BenchmarkList(b *testing.B) {
	sh := lab.NewShell(b, imgprep)
	b.Run("start", func(b *testing.B) {
		var own, peer []float64
		for range 101 {
			own = append(own, sh.Run("imgprep", "list", "--k8s", "v1.34.3").Exits(0).Took.Seconds()*1000)
			peer = append(peer, sh.Run("crane", "version").Exits(0).Took.Seconds()*1000)
		}
		b.ReportMetric(median(own), "imgprep-ms")
		b.ReportMetric(median(peer), "crane-version-ms")
		b.ReportMetric(0, "ns/op")
	})
	const object = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: app-%d\n  labels: {app: web, tier: front}\nspec:\n  template:\n    spec:\n      containers:\n" +
		"      - name: main\n        image: example.com/team/app-%[1]d:v1\n        args: [--port=8080, --log=/var/log/app]\n        env:\n        - {name: MODE, value: production}\n"
	for shape, write := range map[string]func(i int) string{
		"documents": func(i int) string { return "---\n" + fmt.Sprintf(object, i) },
		"one List": func(i int) string {
			head := map[bool]string{true: "apiVersion: v1\nkind: List\nitems:\n"}[i == 0]
			return head + "- " + strings.ReplaceAll(strings.TrimSpace(fmt.Sprintf(object, i)), "\n", "\n  ") + "\n"
		},
	} {
		b.Run(shape, func(b *testing.B) {
			var rivals []rival
			for _, megabytes := range []int{100, 10} {
				var text strings.Builder
				for i := 0; text.Len() < megabytes*1e6; i++ {
					text.WriteString(write(i))
				}
				file := lab.Write(b, sh.Path(fmt.Sprint(megabytes, ".yaml")), text.String())
				rivals = append(rivals, rival{name: fmt.Sprint(megabytes, "MB"), command: "imgprep list --k8s v1.34.3 --manifests " + file + " >/dev/null"})
			}
			race(b, sh, 1, rivals...)
		})
	}
}
