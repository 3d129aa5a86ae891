// Package preflight finds what would make `kubeadm init` or `join` fail without a network. Each
// cause is one rule. It repeats none of kubeadm's own checks.
package preflight

import (
	"slices"

	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Input is all that the rules see.
type Input struct {
	Files
	// Host is nil if only the files are judged. Own is then nil too; else it is this host's machine,
	// which is empty if no file is for it.
	Host *Host
	Own  *Machine
	// Want is what the node should hold. Covered: it includes what this host's kubeadm will ask for.
	Want    *demand.Set
	Covered bool
}

type rule func(*Input) []finding.Finding

var (
	fileRules = []rule{loopbackEndpoint, loopbackClusterObject, duplicateNodeIP, severalInit, kubeletNodeSetting, pullAlways, kubeadmPulls, versionLookup}
	hostRules = []rule{foreignNodeIP, nodeAddress, noDefaultRoute, kubeadmVersion, kubeletVersion}
)

// Check applies the rules.
func Check(in *Input) (findings []finding.Finding) {
	rules := fileRules
	if in.Host != nil {
		rules = slices.Concat(fileRules, hostRules)
	}
	for _, apply := range rules {
		findings = append(findings, apply(in)...)
	}
	return findings
}

// at gives a finding its place in a file.
func at(n yamldoc.Node, f finding.Finding) finding.Finding {
	f.File, f.Line = n.Pos().File, n.Pos().Line
	return f
}
