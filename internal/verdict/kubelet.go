package verdict

import (
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

// checkPulls looks for what has an image pulled even if the node has it. stored is empty if it does not.
func (c *checker) checkPulls(want Demand, stored node.StoredImage) {
	if len(want.PulledAlwaysBy) > 0 {
		users := phrase.Some(want.PulledAlwaysBy, namesInSummary)
		c.reportPull(finding.Finding{
			Image:    want.Name,
			Message:  fmt.Sprintf("%s is pulled at every start of %s, though it is loaded", want.Name, users),
			Evidence: "the pull policy is Always, which is the default for the tag latest and for no tag",
			Fix:      "set imagePullPolicy: IfNotPresent, and pack again",
		})
	}

	if want.Component != resolver.Sandbox { // The runtime gets that one itself.
		c.checkVerification(want, stored)
	}
}

func (c *checker) verifier() kubelet.Verifier {
	return kubelet.Verifier{
		Settings: c.state.KubeletSettings,
		Pulls:    c.state.KubeletPulls,
		Version:  c.state.KubeletVersion,
		Planned:  c.want.Kubernetes,
	}
}

// checkVerification finds an image that the kubelet pulls to verify a pod's credentials.
func (c *checker) checkVerification(want Demand, stored node.StoredImage) {
	for _, name := range want.written() {
		switch pull, isPulled := c.verifier().Pulled(name, kubelet.Image{ID: stored.ID, Names: stored.Names}); {
		case !isPulled:
			continue
		case pull.Record == "":
			c.pulledAgain = append(c.pulledAgain, want.Name)
		default:
			c.reportPullRecord(want, name, pull)
		}
		return
	}
}

func (c *checker) reportPullRecord(want Demand, name string, pull kubelet.Pull) {
	f := finding.Finding{
		Code:     finding.PullAlways,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  "the kubelet pulls " + name + " even if it is loaded, because of a pull record",
		Evidence: pull.Why,
		Fix:      "delete " + hint.Path(pull.Record) + ", and restart the kubelet",
	}

	switch {
	case pull.IsUnderWay:
		f.Message = "the kubelet is pulling " + name + ", and uses no loaded image of that name until the pull fails"
		f.Fix = "check again later; or " + f.Fix
		c.reportDoubt(f)
	case name == want.Name && len(want.Spellings) > 0:
		f.Message += ", for any pod that writes the name in full"
		c.reportDoubt(f)
	default:
		c.report(f)
	}
}

// reportPull is an error only before an install. A running cluster may have a registry to pull from.
func (c *checker) reportPull(f finding.Finding) {
	f.Code, f.Severity, f.Unproven = finding.PullAlways, finding.Warning, true
	if c.Command == Preflight {
		f.Severity = finding.Error
	}
	c.report(f)
}

// noteIfCollectable records an image that the kubelet's garbage collection is free to delete.
func (c *checker) noteIfCollectable(name string, stored node.StoredImage) {
	inUse := slices.ContainsFunc(c.state.Containers, func(container node.Container) bool {
		return hasAnyDigest(stored, container.ImageID)
	})
	isSafe := inUse || (stored.Pin == node.Pinned && c.kubeletHonoursPins())

	switch {
	case c.state.Source != node.LiveRuntime || isSafe || c.isPulled(name):
	case stored.Pin == node.Pinned && c.want.FirstKubernetes() == "":
		c.doubtPins()
	default:
		c.collectable = append(c.collectable, name)
	}
}

// kubeletHonoursPins goes by the first version of the plan, which the node is taken to run.
func (c *checker) kubeletHonoursPins() bool {
	kubelet, err := release.ParseVersion(c.want.FirstKubernetes())
	return err == nil && release.HonoursPins("kubelet", kubelet)
}

// checkKubelet reports the kubelet's settings that undo a load.
func (c *checker) checkKubelet() {
	settings := c.state.KubeletSettings
	c.doubtKubeletsFiles()

	if len(c.pulledAgain) > 0 {
		names := phrase.Some(c.pulledAgain, namesInSummary)
		c.reportPull(finding.Finding{
			Message:  "the kubelet pulls loaded images again, to verify credentials: " + names,
			Evidence: settings.Source + " has imagePullCredentialsVerificationPolicy: " + settings.VerificationPolicy,
			Fix: "set it to NeverVerifyPreloadedImages, or allowlist each name, " +
				"also as the pods write it, as PREFIX/*",
		})
	}

	if len(c.collectable) > 0 {
		c.checkGarbageCollection(settings)
	}
}

// doubtKubeletsFiles reports the files that may not tell what the kubelet does.
func (c *checker) doubtKubeletsFiles() {
	settings, pulls := c.state.KubeletSettings, c.state.KubeletPulls
	doubt := func(message, evidence, fix string) {
		c.reportDoubt(finding.Finding{Code: finding.ImageUnproven, Message: message, Evidence: evidence, Fix: fix})
	}

	if settings.Unread != "" {
		doubt("the kubelet's settings cannot be read, and some would have it pull or delete loaded images",
			settings.Unread, "correct the file, or run imgprep as root")
	}
	if pulls.Unread != "" {
		doubt("the kubelet's pull records cannot be read, and one may have it pull a loaded image",
			pulls.Unread, "run imgprep as root")
	}
	if settings.Edited != "" {
		doubt("the kubelet may be running with other settings than its files now have",
			settings.Edited+" changed after the kubelet started", "restart the kubelet")
	}
	if pulls.DeletedFrom != "" {
		doubt("the kubelet may remember a pull record that was deleted, and pull a loaded image",
			"a file was removed from "+pulls.DeletedFrom+" after the kubelet started", "restart the kubelet")
	}
}

func (c *checker) checkGarbageCollection(settings kubelet.Settings) {
	names := phrase.Some(c.collectable, namesInSummary)
	used, limit := c.state.StoreUsedPercent, settings.DeletionPercent()

	if used > 0 && settings.DeletesImagesAt(used) {
		c.report(finding.Finding{
			Code:     finding.ImageGC,
			Severity: finding.Error,
			Message:  "the disk is so full that the kubelet will delete images that no pin protects: " + names,
			Evidence: fmt.Sprintf("%s is %d%% full, and the limit is %d%%", c.state.Store, used, limit),
			Fix:      "free some space; the limit is the lower of imageGCHighThresholdPercent and evictionHard's",
		})
	}

	if settings.MaxImageAge > 0 {
		c.reportDoubt(finding.Finding{
			Code:     finding.ImageGC,
			Message:  "in time, the kubelet will delete unused images that no pin protects: " + names,
			Evidence: "imageMaximumGCAge is " + settings.MaxImageAge.String(),
			Fix:      "remove that setting, or load again before a pod needs them",
		})
	}
}
