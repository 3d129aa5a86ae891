package release

import "slices"

// The runtimes of the release data.
const (
	Containerd = "containerd"
	CRIO       = "cri-o"
	CRIDockerd = "cri-dockerd"
	Dockershim = "dockershim"
)

// Sandbox is the default sandbox image of a run of runtime releases. An empty Image is a hole.
type Sandbox struct {
	Runtime string `yaml:"runtime"`
	Span    `yaml:",inline"`
	Image   string `yaml:"image"`
	Source  `yaml:",inline"`
}

type support struct {
	Runtime    string `yaml:"runtime"`
	Versions   Range  `yaml:"versions"`
	Kubernetes Range  `yaml:"kubernetes"`
	SameMinor  bool   `yaml:"sameMinor"`
	Evidence   string `yaml:"evidence"`
}

var (
	// Sandboxes returns every row of the sandbox table.
	Sandboxes = table[Sandbox]("sandbox.yaml")
	supports  = table[support]("runtimes.yaml")
)

// Runs reports whether any of these runtime releases can run the Kubernetes version.
func (s Sandbox) Runs(k8s Version) bool {
	return slices.ContainsFunc(supports(), func(r support) bool {
		if r.Runtime != s.Runtime || !r.Versions.Holds(s.First) || !r.Kubernetes.Holds(k8s) {
			return false
		}
		return !r.SameMinor || s.Touches(k8s.Major(), k8s.Minor())
	})
}

// FindSandbox returns the default sandbox image of one runtime release. Distributions add their own
// suffixes to a release's version, so v's pre-release is ignored.
func FindSandbox(runtime string, v Version) (Sandbox, bool) {
	for _, row := range Sandboxes() {
		if row.Runtime == runtime && row.Holds(v.Core()) {
			return row, row.Image != ""
		}
	}
	return Sandbox{}, false
}

// HasDockershim reports whether this kubelet talks to Docker by itself.
func HasDockershim(k8s Version) bool {
	return slices.ContainsFunc(supports(), func(r support) bool {
		return r.Runtime == Dockershim && r.Kubernetes.Holds(k8s)
	})
}

type pinning struct {
	Program  string `yaml:"program"`
	Versions Range  `yaml:"versions"`
}

var pinnings = table[pinning]("pinning.yaml")

// HonoursPins reports whether a release of containerd or of the kubelet is known to keep pinned images.
func HonoursPins(program string, v Version) bool {
	return slices.ContainsFunc(pinnings(), func(p pinning) bool { return p.Program == program && p.Versions.Holds(v) })
}
