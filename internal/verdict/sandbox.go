package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

// Sandbox is a node's sandbox image, and how well that is known.
type Sandbox struct {
	// Name is empty if there is not even a guess.
	Name string
	// IsSettled: no other image can turn out to be the one, or none is demanded.
	IsSettled bool
	source    sandboxSource
}

// SandboxOf returns the sandbox image that a node is judged with.
func (d *Demands) SandboxOf(state *node.State) Sandbox {
	sandbox := bestSandbox(d, state)
	// With dockershim, kubeadm sets the sandbox image, and the plan's required images hold it.
	isKubeadms := state.Capabilities().OnDockershim(d.FirstKubernetes())
	sandbox.IsSettled = sandbox.IsProved() || isKubeadms || d.Install == nil
	return sandbox
}

type sandboxSource int

const (
	toldByRuntime sandboxSource = iota
	runByPods
	statedByUser
	changedSetting
	inRequest
	runtimesDefault
	noSource
)

// IsProved reports whether the node itself, or the user, has named the image.
func (s Sandbox) IsProved() bool {
	return s.source == toldByRuntime || s.source == runByPods || s.source == statedByUser
}

// bestSandbox returns a node's sandbox image from the best source that there is.
func bestSandbox(want *Demands, state *node.State) Sandbox {
	running := slices.IndexFunc(state.Containers, func(c node.Container) bool { return c.Sandbox && c.Image != "" })

	switch {
	case state.TellsSandbox():
		return Sandbox{Name: state.Sandbox, source: toldByRuntime}
	case running >= 0:
		return Sandbox{Name: state.Containers[running].Image, source: runByPods}
	case want.StatedSandbox != "":
		return Sandbox{Name: want.StatedSandbox, source: statedByUser}
	case state.SandboxChanged != "":
		return Sandbox{Name: state.Sandbox, source: changedSetting}
	case want.plannedSandbox() != "":
		return Sandbox{Name: want.plannedSandbox(), source: inRequest}
	case state.Sandbox != "":
		return Sandbox{Name: state.Sandbox, source: runtimesDefault}
	default:
		return Sandbox{source: noSource}
	}
}

// sandboxEvidence says how the node's sandbox image is known.
func (c *checker) sandboxEvidence() string {
	switch c.sandbox.source {
	case toldByRuntime:
		return fmt.Sprintf("this node's %s starts every pod with it", c.state.Describe())
	case runByPods:
		return "the node's pods run with it as their sandbox"
	case changedSetting:
		return fmt.Sprintf("the settings of this node's %s name it as the sandbox (pause) image", c.state.Describe())
	case runtimesDefault:
		return "it is assumed to be the sandbox (pause) image, as the default of " + c.state.Describe() +
			"; give --sandbox-image if the node is set otherwise"
	default:
		return "it is given as the runtime's sandbox (pause) image"
	}
}

// podsProveSandbox reports whether a Node's running pods show that it has its sandbox image, whichever that is. They
// do not if its whole list has no planned pause image: a pod outlives the deletion of its sandbox's image.
func (c *checker) podsProveSandbox() bool {
	if c.state.Source != node.NodeObject || !c.state.RunsPods() {
		return false
	}

	return c.state.TruncatedBySize || slices.ContainsFunc(c.byProgram["pause"], func(want *Demand) bool {
		_, listed := c.state.Find(want.Name)
		return listed
	})
}

// usesOtherThanAssumed is true for a node that runs pods, and does not list the default of its runtime.
func (c *checker) usesOtherThanAssumed() bool {
	_, listed := c.state.Find(c.sandbox.Name)
	return c.sandbox.source == runtimesDefault && !listed && c.podsProveSandbox()
}

// isProvedByPods is true for a pause image that a node with running pods need not list.
func (c *checker) isProvedByPods(want Demand, isSandbox bool) bool {
	if !isSandbox && want.Component != resolver.Pause {
		return false
	}
	if _, listed := c.state.Find(want.Name); listed || !c.podsProveSandbox() {
		return false
	}

	// kubeadm asks for its own pause image only to install or upgrade a node.
	isKubeadms := want.Component == resolver.Pause && c.nodeNeeds(want)
	if isKubeadms && !isSandbox {
		return c.state.TruncatedBySize && !c.isBeforePlan(c.state.Kubelet)
	}
	return c.state.TruncatedBySize || (!isKubeadms && c.usesOtherThanAssumed())
}

// checkSandbox reports a sandbox image that is in doubt, or is not in the plan.
func (c *checker) checkSandbox() {
	if c.want.Install == nil {
		c.checkSandboxOfAddOns()
		return
	}

	c.checkSandboxSource()

	switch {
	case c.sandbox.Name == "", c.hasFailedPull(c.sandbox.Name):
	case c.OnDemand && !c.sandbox.IsProved(): // The pods show whether the node gets whichever it uses.
	case c.usesOtherThanAssumed():
	case c.isPlanned(c.sandbox.Name): // checkImages judges it.
	case c.Command != Load && c.podsRunSandbox(): // checkContainers reports it.
	default:
		c.reportUnplannedSandbox()
	}
}

func (c *checker) checkSandboxSource() {

	switch {
	case c.sandbox.IsSettled || c.OnDemand:
	case c.sandbox.source == changedSetting:
		c.reportChangedSandbox()
	case c.state.Source == node.LiveRuntime:
		c.reportUnreadSandbox()
	case c.sandbox.source == noSource && !c.podsProveSandbox():
		c.checkSandboxCandidates()
	}
}

func (c *checker) reportChangedSandbox() {
	c.report(finding.Finding{
		Code:     finding.SandboxChanged,
		Severity: finding.Error,
		Message:  c.state.Runtime + " may be running with another sandbox (pause) image than its settings now name",
		Evidence: c.state.SandboxChanged + " changed after " + c.state.Runtime + " started",
		Fix:      "restart " + c.state.Runtime + ", or give --sandbox-image with the one that it runs with",
	})
}

func (c *checker) reportUnreadSandbox() {
	evidence := "it does not report one, and its settings cannot be read"
	if c.sandbox.Name != "" {
		evidence += ", so the node is checked with " + c.sandbox.Name
	}

	c.reportDoubt(finding.Finding{
		Code:     finding.SandboxUnknown,
		Message:  "the sandbox image of " + c.state.Describe() + " is unknown",
		Evidence: evidence,
		Fix:      "run imgprep as root on the node itself, or give --sandbox-image",
	})
}

func (c *checker) podsRunSandbox() bool {
	return slices.ContainsFunc(c.state.Containers, func(container node.Container) bool {
		return container.Sandbox && container.Image == c.sandbox.Name
	})
}

func (c *checker) reportUnplannedSandbox() {
	name := c.sandbox.Name
	f := finding.Finding{
		Code:     finding.WrongSandbox,
		Severity: finding.Error,
		Image:    name,
		Evidence: c.sandboxEvidence(),
		Fix:      fmt.Sprintf("pack with --sandbox-image %s, or load with --alias-sandbox", name),
	}

	if ref.Split(name).Digest != "" { // A digest names its content, so no other image can be its alias.
		f.Fix = "pack with --sandbox-image " + name
	}

	stored, found := c.state.Find(name)
	switch {
	case found && stored.Incomplete:
		f.Message = fmt.Sprintf("the sandbox (pause) image %s %s, "+
			"and is not in the image list", name, faultOfStored(stored))
		f.Fix = cmp.Or(stored.Repair, f.Fix)
	case found && c.isWrongArch(Demand{}, stored.Arch) && stored.Arch != "amd64":
		// The config of upstream's old images says amd64 on every architecture, so only another value counts.
		f.Message = fmt.Sprintf("the sandbox (pause) image %s is for %s, "+
			"and is not in the image list", name, stored.Arch)
	case found:
		f.Severity = finding.Warning
		f.Message = fmt.Sprintf("the sandbox (pause) image %s is on the node, but not in the image list", name)
		f.Fix = "add --sandbox-image " + name + " to your settings, so that the next node gets it too"
		c.noteIfCollectable(name, stored)
	case c.state.Partial != "":
		f.Severity = finding.Warning
		f.Unproven = true
		f.Message = fmt.Sprintf("the sandbox (pause) image %s is not in the image list, and may be missing", name)
	default:
		f.Message = fmt.Sprintf("the sandbox (pause) image %s is missing, and is not in the image list: "+
			"no pod can start", name)
	}
	c.report(f)
}

// checkSandboxCandidates judges a node whose sandbox image is unknown: any absent candidate may be the one.
func (c *checker) checkSandboxCandidates() {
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
	c.reportDoubt(finding.Finding{
		Code:     finding.SandboxUnknown,
		Message:  "the node's sandbox (pause) image is unknown, and these candidates are not listed: " + names,
		Evidence: "each is the default of a runtime that can run this Kubernetes version",
		Fix:      "give --runtime NAME@VERSION or --sandbox-image, or run `imgprep check` on the node",
	})
}
