// Package finding holds what check and preflight report: findings, their codes, and the verdict.
package finding

import "slices"

// Severity is how much a finding matters.
type Severity string

// An error always fails, a warning only in strict mode, and the other two never.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
	Waived  Severity = "waived"
)

// Code names a kind of finding. A code keeps its meaning in every release.
type Code string

// The codes of a node that differs from its plan.
const (
	ImageMissing     Code = "image-missing"
	ImageUnproven    Code = "image-unproven"
	OtherTag         Code = "other-tag"
	OtherName        Code = "other-name"
	DigestDiffers    Code = "digest-differs"
	WrongSandbox     Code = "wrong-sandbox"
	SandboxUnknown   Code = "sandbox-unknown"
	WrongPlatform    Code = "wrong-platform"
	Unpinned         Code = "unpinned"
	UnknownContainer Code = "unknown-container"
)

// The codes of an install that would need a network.
const (
	LoopbackEndpoint   Code = "loopback-endpoint"
	NodeAddress        Code = "node-address"
	DuplicateNodeIP    Code = "duplicate-node-ip"
	SeveralInit        Code = "several-init"
	KubeletNodeSetting Code = "kubelet-node-setting"
	PullAlways         Code = "pull-always"
	VersionLookup      Code = "version-lookup"
	NoDefaultRoute     Code = "no-default-route"
	KubeadmVersion     Code = "kubeadm-version"
	KubeletVersion     Code = "kubelet-version"
)

// Codes lists every code.
var Codes = []Code{ImageMissing, ImageUnproven, OtherTag, OtherName, DigestDiffers, WrongSandbox, SandboxUnknown, WrongPlatform, Unpinned, UnknownContainer,
	LoopbackEndpoint, NodeAddress, DuplicateNodeIP, SeveralInit, KubeletNodeSetting, PullAlways, VersionLookup, NoDefaultRoute, KubeadmVersion, KubeletVersion}

// Finding is one thing that is wrong, or may be.
type Finding struct {
	Code     Code     `json:"code" yaml:"code"`
	Severity Severity `json:"severity" yaml:"severity"`
	Node     string   `json:"node,omitempty" yaml:"node,omitempty"`
	Image    string   `json:"image,omitempty" yaml:"image,omitempty"`
	File     string   `json:"file,omitempty" yaml:"file,omitempty"`
	Line     int      `json:"line,omitempty" yaml:"line,omitempty"`
	Message  string   `json:"message" yaml:"message"`
	Evidence string   `json:"evidence" yaml:"evidence"`
	Fix      string   `json:"fix" yaml:"fix"`
	// Lines are what to write in the file instead.
	Lines string `json:"lines,omitempty" yaml:"lines,omitempty"`
}

// Fails reports whether the finding makes the verdict a no.
func (f Finding) Fails(strict bool) bool {
	return f.Severity == Error || strict && f.Severity == Warning
}

// Waive marks the findings that have one of the codes.
func Waive(findings []Finding, codes []Code) {
	for i := range findings {
		if slices.Contains(codes, findings[i].Code) {
			findings[i].Severity = Waived
		}
	}
}
