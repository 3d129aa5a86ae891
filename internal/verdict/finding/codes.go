package finding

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
	SandboxChanged   Code = "sandbox-changed"
	ImageGC          Code = "image-gc"
	PlanIncomplete   Code = "plan-incomplete"
	PullFailed       Code = "pull-failed"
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
	ClusterWideAddress Code = "cluster-wide-address"
	ResolvConf         Code = "resolv-conf"
	CoreDNSPath        Code = "coredns-path"
	ConfigRefused      Code = "config-refused"
	KubeletFlag        Code = "kubelet-flag"
	CgroupV1           Code = "cgroup-v1"
	Proxy              Code = "proxy"
	EndpointName       Code = "endpoint-name"
)

// Codes lists every code, and so what --waive accepts. Tests compare it with the constants above, and
// with the tables in docs/verdict.md.
var Codes = []Code{
	ImageMissing, ImageUnproven, OtherTag, OtherName, DigestDiffers,
	WrongSandbox, SandboxUnknown, WrongPlatform, Unpinned, UnknownContainer,
	SandboxChanged, ImageGC, PlanIncomplete, PullFailed,

	LoopbackEndpoint, NodeAddress, DuplicateNodeIP, SeveralInit, KubeletNodeSetting,
	PullAlways, VersionLookup, NoDefaultRoute, KubeadmVersion, KubeletVersion,
	ClusterWideAddress, ResolvConf, CoreDNSPath,
	ConfigRefused, KubeletFlag, CgroupV1, Proxy, EndpointName,
}

// refutesDemand reports whether an error of this code means that the node lacks something that it will ask for.
func (c Code) refutesDemand() bool {
	switch c {
	case ImageMissing, OtherName, DigestDiffers, WrongSandbox, WrongPlatform, SandboxChanged, ImageGC,
		PullAlways, PullFailed:
		return true
	default:
		return false
	}
}
