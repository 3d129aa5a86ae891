package verdict

import (
	"cmp"
	"fmt"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

func (c *checker) reportOtherName(run running, want Demand) {
	evidence := run.evidence()
	if run.stored.ID != "" && c.hasSameID(want, run.stored) {
		evidence += fmt.Sprintf(", with the same image ID, %.12s", run.stored.ID)
	}

	c.report(finding.Finding{
		Code:     finding.OtherName,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  fmt.Sprintf("%s runs under another name, %s", want.Name, run.names[0]),
		Evidence: evidence,
		Fix: "list the name that the node asks for: " +
			"leave out --as-kubeadm, or give --image-repository or --sandbox-image",
	})
}

func (c *checker) reportRunningSandbox(run running) {
	name := run.names[0]
	c.report(finding.Finding{
		Code:     finding.WrongSandbox,
		Severity: finding.Error,
		Image:    name,
		Message:  fmt.Sprintf("pods run with the sandbox (pause) image %s, which is not in the image list", name),
		Evidence: run.evidence(),
		Fix:      "add --sandbox-image " + name + " to the request",
	})
}

func (c *checker) reportOtherTag(run running, want Demand) {
	got := ref.Split(run.names[0])
	wantName := ref.Split(want.Name)
	f := finding.Finding{
		Code:     finding.OtherTag,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  fmt.Sprintf("%s runs at %s, not %s", wantName.Repo, tagOrDigest(got), tagOrDigest(wantName)),
		Evidence: run.evidence() + ", as " + got.String(),
		Fix:      "correct the versions in your settings, or add the running image with --image",
	}

	if kubelet := c.kubeletToUpgrade(want, got); kubelet != "" {
		f.Severity = finding.Info
		f.Fix = "none: the kubelet is " + kubelet + ", so the upgrade is still to come"
	}
	c.report(f)
}

func tagOrDigest(name ref.Name) string {
	return cmp.Or(name.Tag, name.Digest)
}

func (c *checker) reportUnknownContainer(run running) {
	name := run.names[0]
	c.report(finding.Finding{
		Code:     finding.UnknownContainer,
		Severity: finding.Warning,
		Image:    name,
		Message:  name + " runs in " + cmp.Or(run.Namespace, "a pod") + ", and is not in the image list",
		Evidence: run.evidence(),
		Fix:      "add it with --image, or its YAML with --manifests",
	})
}

func (c *checker) reportNamelessImage(run running) {
	c.report(finding.Finding{
		Code:     finding.UnknownContainer,
		Severity: finding.Warning,
		Message:  run.describe() + " runs an image that has no name any more",
		Evidence: fmt.Sprintf("its image ID is %.12s; the tag has moved since it started", run.ImageID),
		Fix:      "restart the pod, so that it runs the listed image",
	})
}

func (c *checker) reportPullError(run running, want *Demand) {
	c.report(finding.Finding{
		Code:     finding.ImageMissing,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  "the kubelet cannot get " + run.Image,
		Evidence: run.describe() + " waits with " + run.PullError,
		Fix:      "load it, or push it to the node's registry; `kubectl describe pod` has the cause",
	})
}

func (c *checker) reportRunsOtherDigest(run running, want *Demand, got string) {
	f := finding.Finding{
		Code:     finding.DigestDiffers,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  want.Name + " runs a different image than the listed one",
		Evidence: run.describe() + " has " + got,
		Fix:      "load or push the locked image, and restart the pod",
	}

	if got == run.Resolved && node.ID(got) == "" && c.state.Capabilities().OwnDigests {
		doubtOwnDigest(&f)
	}
	c.report(f)
}
