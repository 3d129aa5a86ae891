package verdict

import (
	"cmp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

// checker judges one node.
type checker struct {
	*fleet
	state   *node.State
	role    resolver.Role
	sandbox Sandbox

	findings []finding.Finding
	// differing has the locked digests for which the node holds another image.
	differing map[v1.Hash]bool
	// ruledOut says, by architecture, which image shows that the node cannot be of it.
	ruledOut map[string]string
	// These collect image names, for one finding each.
	unproven, absentOptional, unpinned, collectable, pulledAgain []string
}

// checkNodes compares the nodes of one cluster with the demanded images, and with their digests if they have any, and
// looks for containers that run others. A node is judged by its own role and architecture where it tells them.
func checkNodes(want *Demands, states []*node.State, o Options) []finding.Finding {
	all := newFleet(want, states, o)
	showsContainers := slices.ContainsFunc(states, func(s *node.State) bool { return len(s.Containers) > 0 })

	var findings []finding.Finding
	for _, state := range states {
		c := all.newChecker(state)
		if o.OnDemand && (!showsContainers || (!c.state.RunsPods() && !state.ListsPause())) {
			c.reportNothingRuns()
		}
		findings = append(findings, c.check()...)
	}
	return findings
}

func (f *fleet) newChecker(state *node.State) *checker {
	return &checker{
		fleet:     f,
		state:     state,
		role:      cmp.Or(state.Role, f.want.Role),
		sandbox:   f.want.SandboxOf(state),
		differing: map[v1.Hash]bool{},
		ruledOut:  map[string]string{},
	}
}

func (c *checker) check() []finding.Finding {
	if c.state.Arch != "" && !slices.Contains(c.want.Arch, c.state.Arch) {
		c.reportNodePlatform() // Any other finding would only follow from this one.
		return c.findings
	}

	if c.OnDemand {
		c.checkHeldImages()
	} else {
		c.checkImages()
	}
	c.reportMixedArches()
	c.checkSandbox()
	if c.Command != Load {
		c.checkContainers()
	}

	if !c.OnDemand {
		c.reportUnproven()
		c.reportAbsentOptional()
		c.reportUnpinned()
		c.checkKubelet()
	}
	c.reportDoubts()
	return c.findings
}

func (c *checker) reportNothingRuns() {
	c.reportDoubt(finding.Finding{
		Code:    finding.ImageUnproven,
		Message: "no running container is shown, and --on-demand checks only what runs",
		Evidence: "no pod has started, perhaps because the sandbox (pause) image is missing; " +
			"or the source lists only images",
		Fix: "give the pods too, as from `kubectl get nodes,pods -A -o json`; or use `imgprep check --registry`",
	})
}

// reportDoubts passes on what the connected side could not see, and what the runtime's driver could not.
func (c *checker) reportDoubts() {
	for _, doubt := range c.want.Doubts {
		c.report(planIncomplete(doubt))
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
	isSame := func(other finding.Finding) bool { return other.Code == f.Code && other.Message == f.Message }
	if !slices.ContainsFunc(c.findings, isSame) {
		f.Node = c.state.Name
		c.findings = append(c.findings, f)
	}
}

func planIncomplete(doubt lock.Doubt) finding.Finding {
	return finding.Finding{
		Code: finding.PlanIncomplete, Severity: finding.Warning, Unproven: true,
		Message: doubt.What, Evidence: "so a node may ask for an image that is not in " +
			"the image list", Fix: doubt.Advice(),
	}
}
