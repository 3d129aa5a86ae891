package preflight

import (
	"slices"

	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

const imagesInSummary = 3

// kubeletPullsAgain finds a kubelet that pulls loaded images, to verify a pod's credentials for them.
func kubeletPullsAgain(c *checker) {
	var judged []string
	for i, config := range c.Kubelets {
		policy := config.Fields[kubelet.PolicyField]
		f, pulls := c.judgeVerification(config)
		if !pulls || slices.Contains(judged, policy.Pos().String()) {
			continue
		}
		judged = append(judged, policy.Pos().String())

		// A host's first config is judged with its images, as load and check judge it.
		if c.Host == nil || i > 0 {
			f.Evidence = kubelet.PolicyField + " is " + policy.Text()
			f.Fix = "set the policy, and remove any " + kubelet.AllowlistField +
				"; or list every image there as PREFIX/*"
			f.Lines = kubelet.PolicyField + ": NeverVerifyPreloadedImages"
			c.report(policy.Pos(), f)
		}
	}
}

func (in *Input) judgeVerification(config machine.KubeletConfig) (f finding.Finding, pulls bool) {
	const message = "the kubelet would pull loaded images again, to verify credentials"

	settings := settingsOf(config, kubelet.Settings{})
	if !settings.PullsAgain("") { // No allowlist has an image without a name.
		return f, false
	}
	if settings.VerificationPolicy == "AlwaysVerify" || len(settings.Allowlist) == 0 {
		return finding.Finding{Severity: finding.Error, Message: message}, true
	}

	images, areAll := in.imagesOf(config.Machine)
	pulled := slices.DeleteFunc(images, func(name string) bool { return !settings.PullsAgain(name) })
	if len(pulled) > 0 {
		names := phrase.Some(pulled, imagesInSummary)
		return finding.Finding{Severity: finding.Error, Message: message + ": " + names}, true
	}

	return finding.Finding{
		Severity: finding.Warning,
		Unproven: true,
		Message: "the kubelet pulls each image that its allowlist lacks, and the files do not say which " +
			"images kubeadm needs",
	}, !areAll
}

// imagesOf returns the images that a machine's kubelet will start. areAll is false if kubeadm's are not known.
func (in *Input) imagesOf(m *machine.Machine) (names []string, areAll bool) {
	if in.Host != nil {
		for _, img := range in.Want.Images {
			if img.Required && img.Component != resolver.Sandbox && img.Component.RunsOn(in.Want.Role) {
				names = append(names, img.Asked()...)
			}
		}
		return names, true
	}

	names, err := ownImages(in.Founder(m), m.Role())
	for _, use := range in.allPods() {
		if use.Name != "" {
			names = set.Add(names, use.Name, use.Spelling)
		}
	}
	return names, err == nil
}
