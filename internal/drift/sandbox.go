package drift

import (
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/phrase"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
)

// sandboxOf returns a node's sandbox image from the best source that there is: its settings, what its
// pods run, what the user gave, or its runtime's default. With none of them, it returns "".
func sandboxOf(want *demand.Set, state *node.State) string {
	if state.Sandbox != "" && !state.SandboxAssumed {
		return state.Sandbox
	}

	for _, container := range state.Containers {
		if container.Sandbox && container.Image != "" {
			return container.Image
		}
	}

	if want.SandboxImage != "" {
		return ref.Full(want.SandboxImage)
	}
	return state.Sandbox
}

// sandboxEvidence says how the node's sandbox image is known.
func (c *checker) sandboxEvidence() string {
	fromRuntime := c.sandbox == c.state.Sandbox

	switch {
	case fromRuntime && c.state.SandboxAssumed:
		return "it is assumed to be the sandbox image, as the default of " + c.state.Describe() +
			"; give --sandbox-image if the node is set otherwise"
	case fromRuntime:
		return fmt.Sprintf("this node's %s starts every pod with it", c.state.Describe())
	case c.sandbox == ref.Full(c.want.SandboxImage):
		return "it is given as the runtime's sandbox image"
	default:
		return "the node's pods run with it as their sandbox"
	}
}

// checkSandbox reports a sandbox image that is unknown, or is not in the plan.
func (c *checker) checkSandbox() {
	switch {
	case c.sandbox == "":
		c.checkSandboxCandidates()
	case c.isPlanned(c.sandbox): // checkImages judges it.
	case c.podsRunSandbox(): // checkContainers reports it.
	default:
		c.reportUnplannedSandbox()
	}
}

func (c *checker) podsRunSandbox() bool {
	return slices.ContainsFunc(c.state.Containers, func(container node.Container) bool {
		return container.Sandbox && container.Image == c.sandbox
	})
}

func (c *checker) reportUnplannedSandbox() {
	f := finding.Finding{
		Code:     finding.WrongSandbox,
		Image:    c.sandbox,
		Evidence: c.sandboxEvidence(),
		Fix:      fmt.Sprintf("pack with --sandbox-image %s, or load with --alias-sandbox", c.sandbox),
	}

	stored, listed := c.state.Find(c.sandbox)
	switch {
	case listed && !stored.Incomplete:
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("the sandbox image %s is on the node, but not in the plan", c.sandbox)
		f.Fix = "add --sandbox-image " + c.sandbox + " to the request, so that the next node gets it too"
	case c.state.Partial != "":
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("the sandbox image %s is not in the plan, and may be missing", c.sandbox)
	default:
		f.Severity = finding.Error
		f.Message = fmt.Sprintf("the sandbox image %s is missing, and is not in the plan: no pod can start", c.sandbox)
	}
	c.report(f)
}

// checkSandboxCandidates judges a node whose sandbox image is unknown: any absent candidate may be the one.
func (c *checker) checkSandboxCandidates() {
	if c.state.Capabilities().OnDockershim(c.want.Kubernetes[0]) {
		return // The plan's required images hold dockershim's.
	}

	var absent []string
	for _, want := range c.want.Images {
		isCandidate := want.Component == resolver.Sandbox && !want.Required
		if !isCandidate {
			continue
		}

		if _, listed := c.state.Find(want.Name); !listed {
			absent = append(absent, want.Name)
		}
	}
	if len(absent) == 0 {
		return
	}

	names := phrase.Some(absent, 10)
	c.report(finding.Finding{
		Code:     finding.SandboxUnknown,
		Severity: finding.Warning,
		Message:  "the node's sandbox image is unknown, and these candidates are not listed: " + names,
		Evidence: "each is the default of a runtime that can run this Kubernetes version",
		Fix:      "give --runtime NAME@VERSION or --sandbox-image, or run `imgprep check` on the node",
	})
}
