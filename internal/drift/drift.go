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
	want    *demand.Set
	state   *node.State
	role    resolver.Role
	sandbox sandbox
	// withContainers: what runs is judged too.
	withContainers bool

	findings []finding.Finding
	// These collect image names, for one finding each.
	unproven, absentCover, unpinned, collectable, pulledAgain []string
}

// Check compares a node with the demanded images, and with their digests if they have any, and looks for
// containers that run others. The node is judged by its own role and architecture where it tells them.
func Check(want *demand.Set, state *node.State) []finding.Finding {
	c := newChecker(want, state)
	c.withContainers = true
	return c.check()
}

// CheckDemands is Check without the containers. It serves a load, after which an old release still runs.
func CheckDemands(want *demand.Set, state *node.State) []finding.Finding {
	return newChecker(want, state).check()
}

func newChecker(want *demand.Set, state *node.State) *checker {
	return &checker{want: want, state: state, role: cmp.Or(state.Role, want.Role), sandbox: sandboxOf(want, state)}
}

func (c *checker) check() []finding.Finding {
	if c.state.Arch != "" && !slices.Contains(c.want.Arch, c.state.Arch) {
		c.reportNodePlatform() // Any other finding would only follow from this one.
		return c.findings
	}

	c.checkImages()
	c.checkSandbox()
	if c.withContainers {
		c.checkContainers()
	}

	c.reportUnproven()
	c.reportAbsentCover()
	c.reportUnpinned()
	c.checkKubelet()
	c.reportDoubts()
	return c.findings
}

// reportDoubts passes on what the connected side could not see, and what the runtime's driver could not.
func (c *checker) reportDoubts() {
	for _, doubt := range c.want.Doubts {
		c.reportDoubt(finding.Finding{
			Code:     finding.PlanIncomplete,
			Message:  doubt.What,
			Evidence: "so the node may ask for an image that is not in the plan",
			Fix:      doubt.Fix,
		})
	}

	for _, doubt := range c.state.Doubts {
		c.reportDoubt(finding.Finding{
			Code:     finding.ImageUnproven,
			Message:  doubt.Message,
			Evidence: doubt.Evidence,
			Fix:      doubt.Fix,
		})
	}
}

// reportDoubt adds a warning that keeps the node from being called ready.
func (c *checker) reportDoubt(f finding.Finding) {
	f.Severity = finding.Warning
	f.Unproven = true
	c.report(f)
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
