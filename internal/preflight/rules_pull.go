package preflight

import (
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/addon"
	"github.com/imgprep/imgprep/internal/finding"
)

const admissionPluginsFlag = "enable-admission-plugins"

// podsAlwaysPull finds the pods that pull an image even if the node has it.
func podsAlwaysPull(in *Input) []finding.Finding {
	var findings []finding.Finding
	for _, use := range in.Pods.Uses {
		switch {
		case use.PullPolicy == "Always":
			findings = append(findings, at(use.PolicyPos, podPulls(use, "its pull policy is Always")))
		case use.AlwaysPulls():
			const evidence = "with the tag latest, or no tag, the pull policy defaults to Always"
			findings = append(findings, at(use.Pos, podPulls(use, evidence)))
		}
	}
	return findings
}

func podPulls(use addon.Use, evidence string) finding.Finding {
	object := strings.TrimSpace(use.Object)
	return finding.Finding{
		Severity: finding.Error,
		Image:    use.Name,
		Message:  fmt.Sprintf("%s pulls %s at every start, so a loaded image does not help", object, use.Name),
		Evidence: evidence,
		Fix:      "set the policy, so that the loaded image is used",
		Lines:    use.PolicyKey + ": IfNotPresent",
	}
}

// configsAlwaysPull finds the kubeadm settings that have every image pulled even if the node has it.
func configsAlwaysPull(in *Input) []finding.Finding {
	var findings []finding.Finding
	for _, m := range in.Machines {
		findings = append(findings, kubeadmPulls(m)...)
		findings = append(findings, admissionPluginPulls(m)...)
	}
	return findings
}

func kubeadmPulls(m *Machine) []finding.Finding {
	var findings []finding.Finding
	for _, policy := range m.pullPolicies() {
		if policy.Text() != "Always" {
			continue
		}

		findings = append(findings, at(policy.Pos(), finding.Finding{
			Severity: finding.Error,
			Message:  "kubeadm would pull every image, even those that are loaded",
			Evidence: "imagePullPolicy is Always",
			Fix:      "set the policy, so that the loaded images are used",
			Lines:    m.pullPolicyLines(),
		}))
	}
	return findings
}

func admissionPluginPulls(m *Machine) []finding.Finding {
	arg := m.apiServerArg(admissionPluginsFlag)
	plugins := strings.Split(strings.ReplaceAll(arg.Text(), " ", ""), ",")
	i := slices.Index(plugins, "AlwaysPullImages")
	if i < 0 {
		return nil
	}

	others := slices.Delete(plugins, i, i+1)
	return []finding.Finding{at(arg.Pos(), finding.Finding{
		Severity: finding.Error,
		Message:  "the API server would make every pod pull, kube-proxy and CoreDNS included",
		Evidence: "the admission plugin AlwaysPullImages is enabled",
		Fix:      "remove it, unless the nodes can reach a registry",
		Lines:    m.extraArgLines(admissionPluginsFlag, strings.Join(others, ",")),
	})}
}
