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

// sandbox is the node's sandbox image: by its settings, by what its pods run, by the user's word, or
// else by its runtime's default.
func (c *checker) sandbox() string {
	if c.state.Sandbox != "" && !c.state.SandboxAssumed {
		return c.state.Sandbox
	}
	for _, run := range c.state.Containers {
		if run.Sandbox && run.Image != "" {
			return run.Image
		}
	}
	if given := c.want.SandboxImage; given != "" {
		return ref.Full(given)
	}
	return c.state.Sandbox
}

func (c *checker) sandboxEvidence() string {
	switch {
	case c.sandbox() != c.state.Sandbox && c.sandbox() == ref.Full(c.want.SandboxImage):
		return "it is given as the runtime's sandbox image"
	case c.sandbox() != c.state.Sandbox:
		return "the node's pods run with it as their sandbox"
	case c.state.SandboxAssumed:
		return fmt.Sprintf("it is assumed to be the sandbox image, as the default of %s; give --sandbox-image if the node is set otherwise", c.state.Describe())
	}
	return fmt.Sprintf("this node's %s starts every pod with it", c.state.Describe())
}

func (c *checker) checkSandbox(sandbox string) {
	if sandbox == "" {
		c.checkCover()
		return
	}
	running := slices.ContainsFunc(c.state.Containers, func(run node.Container) bool { return run.Sandbox && run.Image == sandbox })
	if c.planned(sandbox) || running { // The check of the containers reports the second.
		return
	}
	f := finding.Finding{
		Code: finding.WrongSandbox, Severity: finding.Error, Image: sandbox, Message: fmt.Sprintf("the sandbox image %s is missing, and is not in the plan: no pod can start", sandbox),
		Evidence: c.sandboxEvidence(), Fix: fmt.Sprintf("pack with --sandbox-image %s, or load with --alias-sandbox", sandbox),
	}
	if img, there := c.state.Find(sandbox); there && !img.Incomplete {
		f.Severity, f.Message = finding.Warning, fmt.Sprintf("the sandbox image %s is on the node, but not in the plan", sandbox)
		f.Fix = "add --sandbox-image " + sandbox + " to the request, so that the next node gets it too"
	} else if c.state.Partial != "" {
		f.Severity, f.Message = finding.Warning, fmt.Sprintf("the sandbox image %s is not in the plan, and may be missing", sandbox)
	}
	c.report(f)
}

// checkCover judges a node whose sandbox image is unknown: any absent candidate may be the one.
func (c *checker) checkCover() {
	if c.state.Capabilities().OnDockershim(c.want.Kubernetes[0]) {
		return // The plan's required images hold dockershim's.
	}
	var absent []string
	for _, img := range slices.DeleteFunc(slices.Clone(c.want.Images), func(img demand.Demand) bool { return img.Required || img.Component != resolver.Sandbox }) {
		if _, there := c.state.Find(img.Name); !there {
			absent = append(absent, img.Name)
		}
	}
	if len(absent) > 0 {
		c.report(finding.Finding{
			Code: finding.SandboxUnknown, Severity: finding.Warning, Message: "the node's sandbox image is unknown, and these candidates are not listed: " + phrase.Some(absent, 10),
			Evidence: "each is the default of a runtime that can run this Kubernetes version", Fix: "give --runtime NAME@VERSION or --sandbox-image, or run `imgprep check` on the node",
		})
	}
}
