package preflight

import (
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
)

func pullAlways(in *Input) (findings []finding.Finding) {
	for _, use := range in.Pods.Uses {
		f := finding.Finding{
			Code: finding.PullAlways, Severity: finding.Error, Image: use.Name, File: use.PolicyPos.File, Line: use.PolicyPos.Line,
			Message:  fmt.Sprintf("%s pulls %s at every start, so a loaded image does not help", strings.TrimSpace(use.Object), use.Name),
			Evidence: "its pull policy is Always", Fix: "set the policy, so that the loaded image is used", Lines: use.PolicyKey + ": IfNotPresent",
		}
		switch {
		case use.PullPolicy == "Always":
		case use.PullPolicy == "" && ref.Split(use.Name).Tag == "latest":
			f.File, f.Line, f.Evidence = use.Pos.File, use.Pos.Line, "with the tag latest, or no tag, the pull policy defaults to Always"
		default:
			continue
		}
		findings = append(findings, f)
	}
	return findings
}

func kubeadmPulls(in *Input) (findings []finding.Finding) {
	for _, m := range in.Machines {
		for _, doc := range m.nodes() {
			if policy := first(doc.Get("nodeRegistration", "imagePullPolicy"), doc.Get("imagePullPolicy")); policy.Text() == "Always" {
				lines := "imagePullPolicy: IfNotPresent"
				if m.API != "v1alpha1" {
					lines = "nodeRegistration:\n  " + lines
				}
				findings = append(findings, at(policy, finding.Finding{
					Code: finding.PullAlways, Severity: finding.Error, Message: "kubeadm would pull every image, even those that are loaded",
					Evidence: "imagePullPolicy is Always", Fix: "set the policy, so that the loaded images are used", Lines: lines,
				}))
			}
		}
		const flag = "enable-admission-plugins"
		plugins := kubeadm.Arg(first(m.Cluster.Get("apiServer", "extraArgs"), m.Cluster.Get("apiServerExtraArgs")), flag)
		all := strings.Split(strings.ReplaceAll(plugins.Text(), " ", ""), ",")
		if i := slices.Index(all, "AlwaysPullImages"); i >= 0 {
			key := flag
			if kubeadm.Since(m.API, "v1beta4") {
				key = "- name: " + flag + "\n  value"
			}
			findings = append(findings, at(plugins, finding.Finding{
				Code: finding.PullAlways, Severity: finding.Error, Message: "the API server would make every pod pull, kube-proxy and CoreDNS included",
				Evidence: "the admission plugin AlwaysPullImages is enabled", Fix: "take it out, unless the nodes can reach a registry",
				Lines: fmt.Sprintf("%s: %q", key, strings.Join(slices.Delete(all, i, i+1), ",")),
			}))
		}
	}
	return findings
}

func versionLookup(in *Input) (findings []finding.Finding) {
	version := "vMAJOR.MINOR.PATCH"
	if in.Want != nil {
		version = in.Want.Kubernetes[0]
	}
	const evidence = "kubeadm asks the internet which release that is; offline it waits, and then fails or falls back on its own version"
	for _, m := range in.Machines {
		// Cluster API writes the version itself, and a node that joins is told it.
		if m.Config == nil || !m.Cluster.Exists() && !m.Init.Exists() || kubeadm.IsExact(m.Config.KubernetesVersion.Text()) {
			continue
		}
		f := finding.Finding{
			Code: finding.VersionLookup, Severity: finding.Error, Message: "kubernetesVersion is not set, and defaults to a label", Evidence: evidence,
			Fix: "name the exact version", Lines: "kubernetesVersion: " + version,
		}
		if label := m.Config.KubernetesVersion; label.Exists() {
			f.Message = fmt.Sprintf("kubernetesVersion is %s, which is no exact version", label.Text())
		} else if !m.Cluster.Exists() {
			f.Lines = "---\n" + m.document("ClusterConfiguration", f.Lines)
		}
		findings = append(findings, at(first(m.Config.KubernetesVersion, m.Cluster, m.Init), f))
	}
	if in.Host != nil && len(in.Machines) == 0 {
		findings = append(findings, finding.Finding{
			Code: finding.VersionLookup, Severity: finding.Info, Message: "no kubeadm config is given, and without one the version defaults to a label",
			Evidence: evidence, Fix: "run `kubeadm init --kubernetes-version " + version + "`",
		})
	}
	return findings
}

func kubeadmVersion(in *Input) []finding.Finding {
	f := toolFinding("kubeadm", finding.KubeadmVersion, in.Host.Kubeadm, in.Want.Kubeadm)
	if len(f) > 0 && in.Host.Kubeadm != "" {
		f[0].Evidence = "CoreDNS, etcd and pause follow the kubeadm binary, not the Kubernetes version"
		f[0].Fix += ", or pack with --kubeadm " + in.Host.Kubeadm
		if !in.Covered { // Else the check of the images says whether it matters.
			f[0].Severity = finding.Error
		}
	}
	return f
}

func kubeletVersion(in *Input) []finding.Finding {
	f := toolFinding("kubelet", finding.KubeletVersion, in.Host.Kubelet, in.Want.Kubernetes)
	kubelet, err := release.ParseVersion(in.Host.Kubelet)
	if len(f) > 0 && err == nil {
		f[0].Evidence = "a kubelet may be older than its control plane, and never of a newer minor"
		if newest, err := release.ParseVersion(in.Want.Kubernetes[len(in.Want.Kubernetes)-1]); err == nil && kubelet.Minor() < newest.Minor() {
			f[0].Severity = finding.Warning
		}
	}
	return f
}

// toolFinding is an error for a program that is missing or of another minor, and a warning for another patch.
func toolFinding(program string, code finding.Code, has string, wanted []string) []finding.Finding {
	f := finding.Finding{Code: code, Severity: finding.Error, Fix: "install " + program + " " + wanted[0]}
	if has == "" {
		f.Message, f.Evidence = "there is no working "+program+" on PATH", "a bundle holds images, and not the node's programs"
		return []finding.Finding{f}
	}
	f.Message = fmt.Sprintf("%s is %s, and the images are for %s", program, has, strings.Join(wanted, " and "))
	v, _ := release.ParseVersion(has) // Host holds only what parses.
	for _, s := range wanted {
		if want, err := release.ParseVersion(s); err == nil && want.Cmp(v) == 0 {
			return nil
		} else if err == nil && want.SameMinor(v) {
			f.Severity = finding.Warning
		}
	}
	return []finding.Finding{f}
}
