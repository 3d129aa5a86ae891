// Package drift compares a node with the images that it should hold. It does no I/O.
package drift

import (
	"cmp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/resolver"
)

// checker judges one node.
type checker struct {
	want  *demand.Set
	state *node.State
	role  resolver.Role
	// sandbox is the node's sandbox image, or empty if that is unknown.
	sandbox string

	findings []finding.Finding
	// unproven and unpinned collect image names, for one finding each.
	unproven, unpinned []string
}

// Check compares a node with the demanded images, and with their digests if they have any. The node is
// judged by its own role and architecture where it tells them.
func Check(want *demand.Set, state *node.State) []finding.Finding {
	c := &checker{
		want:    want,
		state:   state,
		role:    cmp.Or(state.Role, want.Role),
		sandbox: sandboxOf(want, state),
	}

	if state.Arch != "" && !slices.Contains(want.Arch, state.Arch) {
		c.reportNodePlatform() // Any other finding would only follow from this one.
		return c.findings
	}

	c.checkImages()
	c.checkSandbox()
	c.checkContainers()

	c.reportUnproven()
	c.reportUnpinned()
	return c.findings
}

func (c *checker) reportNodePlatform() {
	c.report(finding.Finding{
		Code:     finding.WrongPlatform,
		Severity: finding.Error,
		Message:  "the node is " + c.state.Arch,
		Evidence: "the images are for " + strings.Join(c.want.Arch, " and "),
		Fix:      "add " + c.state.Arch + " to --arch",
	})
}

// report adds a finding, unless it repeats one: many containers may show the same fault.
func (c *checker) report(f finding.Finding) {
	repeats := slices.ContainsFunc(c.findings, func(earlier finding.Finding) bool {
		return earlier.Code == f.Code && earlier.Message == f.Message
	})
	if repeats {
		return
	}

	f.Node = c.state.Name
	c.findings = append(c.findings, f)
}
