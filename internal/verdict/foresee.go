package verdict

import (
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

// This file says, while there is still a network, what a verdict behind the gap would say.

// ForeseePlan returns the warnings that follow from a plan.
func ForeseePlan(plan *resolver.Plan) []string {
	warnings := slices.Clone(plan.Warnings)
	for _, img := range plan.Images {
		if what, repository, isMisplaced := kubeadm.MisplacedCoreDNS(img.Name); isMisplaced && img.From == "" {
			warnings = append(warnings, fmt.Sprintf("%s: %s; set dns.imageRepository to %s, or give --from-upstream",
				finding.CoreDNSPath, what, repository))
		}
	}

	for _, doubt := range plan.Doubts {
		advice := lock.NewDoubt(doubt).Advice()
		if doubt.File != "" {
			doubt.What = yamldoc.Pos{File: doubt.File, Line: doubt.Line}.String() + ": " + doubt.What
		}
		warnings = append(warnings, fmt.Sprintf("%s: %s; %s", finding.PlanIncomplete, doubt.What, advice))
	}
	return warnings
}

// ForeseeLock returns the warnings of images that are left out, that a node will pull though they are loaded, or that
// cosign cannot verify.
func ForeseeLock(l *lock.Lock) []string {
	const imagesNamed = 6
	var warnings []string
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }

	for _, doubt := range l.Doubts { // The others are the plan's, and have been printed.
		if slices.ContainsFunc(l.LeftOut, func(left lock.LeftOut) bool { return left.Name == doubt.Subject }) {
			warn("%s: %s; %s", finding.PlanIncomplete, doubt.What, doubt.Advice())
		}
	}

	runtime := searchingRuntime(l.Request.Runtimes)
	for _, entry := range l.Images {
		if len(entry.PulledAlwaysBy) > 0 {
			warn("%s: %s is pulled at every start of %s; set imagePullPolicy: IfNotPresent",
				finding.PullAlways, entry.Name, phrase.Some(entry.PulledAlwaysBy, namesInSummary))
		}
		if short := slices.IndexFunc(entry.Spellings, ref.IsShort); runtime != "" && short >= 0 {
			warn("%s is a short name, which %s completes by each node's registries.conf; write %s",
				entry.Spellings[short], runtime, entry.Name)
		}
	}

	if unsigned := l.Unsigned(); len(unsigned) > 0 {
		warn("upstream has no signature or attestation for %s: %s",
			phrase.Count(len(unsigned), "image"), phrase.Some(unsigned, imagesNamed))
	}
	if names := publish.UnverifiableAfterPush(l); len(names) > 0 {
		warn("upstream's signatures or attestations of %s are for the whole index, and only some platforms "+
			"are packed; cosign finds them by tag from `serve`, but after `push` only if you pack with --arch all "+
			"or --image-arch PATTERN=all", phrase.Some(names, imagesNamed))
	}
	return warnings
}

// searchingRuntime returns one of the runtimes that completes short names by the node's own settings, or "".
func searchingRuntime(runtimes []string) string {
	for _, requested := range runtimes {
		runtime, _ := release.SplitRuntime(requested)
		if (node.Info{Runtime: runtime}).Capabilities().SearchesShortNames {
			return runtime
		}
	}
	return ""
}
