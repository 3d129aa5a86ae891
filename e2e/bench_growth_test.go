package e2e_test

import (
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// monthlySteps run in this order. $HALF names half of the images, and $ALL all of them.
var monthlySteps = []rival{
	{name: "pack --images-from", command: "imgprep pack --offline --addons-only --images-from all.tar -o out.tar"},
	{name: "diff", command: "imgprep diff half.tar all.tar"},
	{name: "inspect", command: "imgprep inspect all.tar"},
	{name: "sign", command: "imgprep sign all.tar --key key"},
	{name: "verify", command: "imgprep verify all.tar --lock all.lock --key key.pub"},
	{name: "pack --binary", command: "imgprep pack $ALL --since half.tar --binary -o binary.tar"},
	{name: "rebuild", command: "imgprep rebuild binary.tar --base half.tar -o out.tar"},
	{name: "load", command: "imgprep load half.tar"},
	{name: "receipt", command: "imgprep status -o lock >node.lock"},
	{name: "pack --since", command: "imgprep pack $ALL --since node.lock -o delta.tar"},
	{name: "load of a delta", command: "imgprep load delta.tar"},
	{name: "status", command: "imgprep status"},
	{name: "check", command: "imgprep check"},
	{name: "prune", command: "imgprep prune half.tar"},
	{name: "push of two", command: "imgprep push half.tar delta.tar $TARGET"},
	{name: "check --registry", command: "imgprep check --registry $TARGET --bundle all.tar"},
}

// BenchmarkGrowth times a month's commands with 30 small images, and with ten times as many.
func BenchmarkGrowth(b *testing.B) {
	usual, tenfold := monthWith(b, 30), monthWith(b, 300)

	for _, step := range monthlySteps {
		b.Run(step.name, func(b *testing.B) {
			seconds, _ := step.run(usual.In(b))
			tenfoldSeconds, megabytes := step.run(tenfold.In(b))

			b.ReportMetric(seconds, "usual-s")
			b.ReportMetric(tenfoldSeconds, "tenfold-s")
			b.ReportMetric(tenfoldSeconds/seconds, "tenfold-x")
			b.ReportMetric(megabytes, "MB")
			hideTimePerOp(b)
		})
	}
}

func monthWith(b *testing.B, count int) *lab.Shell {
	sh, registry := world(b, 1e5)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd2, Root: lab.Dir(b)})

	// Each image takes two words.
	images := strings.Fields(putSmallImages(b, registry, count))
	const request = "--k8s v1.34.3 --runtime containerd@2.4.2 "
	sh.Set("HALF", request+strings.Join(images[:count], " ")).Set("ALL", request+strings.Join(images, " "))
	sh.Set("TARGET", strings.TrimPrefix(lab.StartRegistry(b).URL, "http://"))

	sh.Do(0, "ssh-keygen -q -t ed25519 -N '' -f key && imgprep lock $ALL -o all.lock")
	sh.Do(0, "imgprep pack $HALF -o half.tar && imgprep pack $ALL -o all.tar")
	return sh
}
