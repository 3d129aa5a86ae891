// Package resolver works out, offline, the container images that a kubeadm node will run.
//
// kubeadm's own list knows the Kubernetes version, kubeadm's version and its config. A node also
// needs its runtime's sandbox image and the user's add-ons. What is known is listed exactly, as
// required; what is unknown is covered with every image that could be right; and a release that
// the embedded data does not hold is an error.
//
// Resolve is a pure function: it touches no file, process or network.
package resolver

// Role is the part that a node plays.
type Role string

// A control-plane node needs a worker's images too.
const (
	ControlPlane Role = "control-plane"
	Worker       Role = "worker"
)

// Request describes the nodes to resolve for. Only a Kubernetes version is needed, from any of
// Kubernetes, Config and Kubeadm.
type Request struct {
	// Kubernetes holds one version, or several for an upgrade path. "1.34" is the newest known patch.
	Kubernetes []string
	// Kubeadm is kubeadm's version. It defaults to each Kubernetes version.
	Kubeadm string
	// Config is the content of a kubeadm config file, and ConfigName what errors call it. Other
	// fields may add what it leaves out, but not contradict it.
	Config     []byte
	ConfigName string
	// ImageRepository is kubeadm's setting of that name.
	ImageRepository string

	// Runtime is containerd, cri-o, docker or cri-dockerd, with an optional @VERSION.
	Runtime string
	// SandboxImage is the runtime's sandbox image, where its configuration names one.
	SandboxImage string
	// Arch lists the architectures. It defaults to the one that this program was built for.
	Arch []string
	// Role defaults to ControlPlane.
	Role Role
	// AddOns are further images that the nodes need.
	AddOns []AddOn

	// NoCover leaves out the cover images. The sandbox image must then be known.
	NoCover bool
	// AsKubeadm yields just what `kubeadm config images list` prints, in its order and spelling.
	AsKubeadm bool

	// Ask, if set, is offered each release before the embedded data is. It may return the lines
	// that a real kubeadm prints, or nil to leave the answer to the data.
	Ask func(Question) ([]string, error)
}

// AddOn is an image that the user brings.
type AddOn struct {
	Name string
	// Source says where it was named, and becomes its reason.
	Source string
}

// Question is one run of `kubeadm config images list`.
type Question struct {
	// Kubeadm is the version of the binary to run.
	Kubeadm string
	// Known is false if Resolve will fail without an answer.
	Known bool
	// Kubernetes and ImageRepository are the values of kubeadm's flags; the second may be empty.
	Kubernetes, ImageRepository string
	// Config, if not nil, is a file to give to --config instead of those flags. It holds both.
	Config []byte
}

// Plan is the answer to a Request.
type Plan struct {
	// Kubernetes and Kubeadm are the full versions that were resolved, in pairs.
	Kubernetes []string `json:"kubernetes" yaml:"kubernetes"`
	Kubeadm    []string `json:"kubeadm" yaml:"kubeadm"`
	Arch       []string `json:"arch" yaml:"arch"`
	Role       Role     `json:"role" yaml:"role"`
	// Images holds kubeadm's images in its order, then the sandbox images, then the add-ons.
	Images []Image `json:"images" yaml:"images"`
	// Notes say what was assumed, for the user to read.
	Notes []string `json:"notes,omitempty" yaml:"notes,omitempty"`
}

// Image is one image of a Plan.
type Image struct {
	// Name is the full name that the node will ask for.
	Name      string    `json:"name" yaml:"name"`
	Component Component `json:"component" yaml:"component"`
	// Required is true if the node will ask for the image, and false for cover: it may.
	Required bool `json:"required" yaml:"required"`
	// Arch is set if the name is for one architecture alone, as in pause-arm64.
	Arch    string   `json:"arch,omitempty" yaml:"arch,omitempty"`
	Reasons []Reason `json:"reasons" yaml:"reasons"`
}

// Reason says why an image is in the plan, and how that is known.
type Reason struct {
	Text     string `json:"text" yaml:"text"`
	Evidence string `json:"evidence,omitempty" yaml:"evidence,omitempty"`
}

// Component is the part of a cluster that an image runs. Later releases may add more.
type Component string

// The components.
const (
	APIServer         Component = "kube-apiserver"
	ControllerManager Component = "kube-controller-manager"
	Scheduler         Component = "kube-scheduler"
	Proxy             Component = "kube-proxy"
	Hyperkube         Component = "hyperkube" // the four above in one image
	Etcd              Component = "etcd"
	CoreDNS           Component = "coredns"
	KubeDNS           Component = "kube-dns"
	Pause             Component = "pause"   // kubeadm demands it, whether or not the runtime uses it
	Sandbox           Component = "sandbox" // a pause image that only the runtime asks for
	Extra             Component = "add-on"
)

// RunsOn reports whether nodes of a role need the component.
func (c Component) RunsOn(role Role) bool {
	switch c {
	case APIServer, ControllerManager, Scheduler, Etcd, Pause:
		return role != Worker
	default:
		return true
	}
}
