package e2e_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// The benchmarks time whole commands, and are run once each, with -benchtime 1x. docs/benchmarks.md
// has the method and the figures. This file has what they share.

// eightImages is the request of most benchmarks.
const eightImages = "--k8s v1.34.3 --runtime containerd@1.6.20"

// realWorld has stand-ins of the real programs, packed as bundle.tar.
func realWorld(b *testing.B) (*lab.Shell, *lab.Registry) {
	registry := lab.StartRegistry(b)
	registry.Fill("v1.34.3", lab.Runnable(b))

	sh := lab.NewShell(b, imgprep).Mirror(registry.URL)
	b.Log(sh.Do(0, "imgprep pack %s", eightImages).Line())
	return sh, registry
}

// rival is one command of a race. It writes to files named out*, which are removed before each run.
type rival struct {
	name, command string
	// prepare, if set, is called before each run and is not timed.
	prepare func()
}

// run runs the command once, and returns its time and its peak memory.
func (r rival) run(sh *lab.Shell) (seconds, megabytes float64) {
	sh.Do(0, "rm -rf out*")
	if r.prepare != nil {
		r.prepare()
	}
	sh.Do(0, "sync")

	// A direct child of this process would count this process's memory as its own.
	result := sh.Run("time", "-o", "rss", "-f", "%M", "bash", "-ec", r.command).Exits(0)
	return result.Took.Seconds(), kibToMB(sh.T, lab.Read(sh.T, sh.Path("rss")))
}

// race runs the rivals in turn for some rounds, and reports each one's median time, that time as a
// multiple of the first's, and the first's peak memory.
func race(b *testing.B, sh *lab.Shell, rounds int, rivals ...rival) {
	b.Helper()
	sh = sh.In(b)

	times := make([][]float64, len(rivals))
	var firstPeak float64
	for range rounds {
		for i, r := range rivals {
			seconds, megabytes := r.run(sh)
			times[i] = append(times[i], seconds)
			if i == 0 {
				firstPeak = max(firstPeak, megabytes)
			}
		}
	}

	for i, r := range rivals {
		b.ReportMetric(median(times[i]), r.name+"-s")
		if i > 0 {
			b.ReportMetric(median(times[i])/median(times[0]), r.name+"-x")
		}
	}
	b.ReportMetric(firstPeak, "MB")
	hideTimePerOp(b)
}

// hideTimePerOp drops the default metric, which would include the setup.
func hideTimePerOp(b *testing.B) {
	b.ReportMetric(0, "ns/op")
}

func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// kibToMB converts a size as the kernel prints it.
func kibToMB(t lab.T, text string) float64 {
	t.Helper()

	kib, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	lab.Check(t, err)
	return kib * 1024 / 1e6
}
