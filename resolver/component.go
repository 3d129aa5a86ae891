package resolver

import (
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
)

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

// RunsOn reports whether nodes of a role need the component. Every node needs kubeadm's pause image,
// since the health check of `kubeadm upgrade` runs it as a Job, on any node.
func (c Component) RunsOn(role Role) bool {
	switch c {
	case APIServer, ControllerManager, Scheduler, Etcd:
		return role != Worker
	default:
		return true
	}
}

// IsVersioned reports whether the component's tag is the Kubernetes version.
func (c Component) IsVersioned() bool {
	return slices.Contains([]Component{APIServer, ControllerManager, Scheduler, Proxy, Hyperkube}, c)
}

// kubeDNSPrograms name the three images of kube-dns, in kubeadm's order.
var kubeDNSPrograms = []string{"k8s-dns-kube-dns", "k8s-dns-sidecar", "k8s-dns-dnsmasq-nanny"}

// ComponentOf tells from an image's name which of kubeadm's components it is, or else Extra.
func ComponentOf(image string) Component {
	program := ref.Split(image).Program()
	if slices.Contains(kubeDNSPrograms, program) {
		return KubeDNS
	}

	switch Component(program) {
	case APIServer, ControllerManager, Scheduler, Proxy, Hyperkube, Etcd, CoreDNS, Pause:
		return Component(program)
	default:
		return Extra
	}
}
