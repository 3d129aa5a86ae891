package verdict

// This file has what differs for a plan of add-ons alone, which says nothing of Kubernetes' own images.

import (
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

// isKubernetesOwn reports whether a container is a sandbox or one of kubeadm's, and no add-on has taken its job.
func (c *checker) isKubernetesOwn(run running) bool {
	if run.Sandbox {
		return true
	}
	if !run.inSystemNamespace() && run.Namespace != "" {
		return false
	}
	if len(run.names) == 0 { // kubeadm names a container after its program.
		return resolver.ComponentOf(run.Name) != resolver.Extra
	}

	for _, want := range c.byProgram[ref.Split(run.names[0]).Program()] {
		for _, workload := range want.Workloads {
			mayBeHere := workload.Namespace == "" || workload.Namespace == run.Namespace
			if mayBeHere && isOfWorkload(run.Container, workload.Name) {
				return false
			}
		}
	}
	return resolver.ComponentOf(run.names[0]) != resolver.Extra
}

// doubtPins is for a pinned image under a kubelet of unknown version. That matters only if it is set to delete images.
func (c *checker) doubtPins() {
	settings, used := c.state.KubeletSettings, c.state.StoreUsedPercent
	isDiskFull := used > 0 && settings.DeletesImagesAt(used)
	if !isDiskFull && settings.MaxImageAge == 0 {
		return
	}

	c.reportDoubt(finding.Finding{
		Code:    finding.ImageGC,
		Message: "the kubelet will delete unused images, and an old one ignores their pins",
		Evidence: "the disk is over the kubelet's limit, or imageMaximumGCAge is set; " +
			"and the image list has no Kubernetes version",
		Fix: "pack with --k8s, or free some space",
	})
}

// checkSandboxOfAddOns is for preflight alone: an install needs the node's sandbox image, whatever the plan holds.
func (c *checker) checkSandboxOfAddOns() {
	switch {
	case c.Command != Preflight:
	case !c.sandbox.IsProved():
		c.reportUnreadSandbox()
	case !c.isPlanned(c.sandbox.Name):
		c.checkImage(Demand{Entry: lock.Entry{Name: c.sandbox.Name, Component: resolver.Sandbox}}, c.sandboxEvidence())
	}
}
