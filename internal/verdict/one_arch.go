package verdict

// This file judges a node that does not tell its architecture. Whichever it is, one must suit all its images.

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

// ruleOutArches notes the planned architectures on which the node could not run an image that it holds.
// held are those that the image may be for, and none if the source does not say.
func (c *checker) ruleOutArches(want Demand, held []string) {
	if c.state.Arch != "" || len(held) == 0 {
		return
	}

	for _, arch := range c.want.Arch {
		if c.ruledOut[arch] == "" && !slices.Contains(held, arch) && mustBeBuiltFor(want, arch) {
			c.ruledOut[arch] = want.Name + " is for " + strings.Join(held, " and ")
		}
	}
}

// mustBeBuiltFor reports whether a node of an architecture needs that architecture's build of an image.
func mustBeBuiltFor(want Demand, arch string) bool {
	_, isLocked := want.For(arch)
	isNotBuilt := len(want.Platforms) > 0 && !isLocked
	isExcused := want.Component == resolver.Extra && !want.IsFor(arch)
	return want.Arch == "" && !isNotBuilt && !isExcused
}

func (c *checker) reportMixedArches() {
	if len(c.ruledOut) == 0 || len(c.ruledOut) < len(c.want.Arch) {
		return
	}

	var reasons []string
	for _, arch := range c.want.Arch {
		reasons = set.Add(reasons, c.ruledOut[arch])
	}

	c.report(finding.Finding{
		Code:     finding.WrongPlatform,
		Severity: finding.Error,
		Message:  "no single architecture runs all the node's images",
		Evidence: strings.Join(reasons, "; "),
		Fix:      "pack with the node's --arch, and load again",
	})
}
