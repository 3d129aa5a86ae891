package node

import (
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
)

// The labels that the kubelet puts on each of its containers.
const (
	ContainerNameLabel = "io.kubernetes.container.name"
	PodNameLabel       = "io.kubernetes.pod.name"
	PodNamespaceLabel  = "io.kubernetes.pod.namespace"
)

// SystemNamespace is that of Kubernetes' own pods.
const SystemNamespace = "kube-system"

// Container is a running container.
type Container struct {
	Name, Pod, Namespace string // each may be unknown
	Image                string // a full name, or empty if only the ID is known
	ImageID              string
	// Spelling is Image as the pod writes it, and PullsAlways its imagePullPolicy, if the source tells.
	Spelling    string
	PullsAlways bool
	// Owner is the workload that made the pod, such as a Deployment, if the source tells.
	Owner string
	// Resolved is what Image meant when the container started, if the source tells: a name by digest, or an ID.
	Resolved string
	// PullError is the kubelet's word for why it cannot get the image.
	PullError string
	Sandbox   bool
	// Waiting: it is meant to run, and so does not prove that its image is there.
	Waiting bool
	// Foreign: it is known not to be Kubernetes'.
	Foreign bool
}

// SetImage records what a runtime gives as a container's image: a name or an ID. It ignores anything else.
func (c *Container) SetImage(s string) {
	if id := ID(s); id != "" {
		c.ImageID = id
		return
	}

	if name, err := ref.Parse(s); err == nil {
		c.Image = name.String()
	}
}

// KubeletContainer reads the name that dockershim, cri-dockerd and CRI-O give a container:
// k8s_NAME_POD_NAMESPACE_UID_ATTEMPT. A sandbox's NAME is POD.
func KubeletContainer(name string) Container {
	parts := strings.Split(strings.Trim(name, "/ "), "_")
	if len(parts) < 4 || parts[0] != "k8s" {
		return Container{Name: name, Foreign: true}
	}
	return Container{Name: parts[1], Pod: parts[2], Namespace: parts[3], Sandbox: parts[1] == "POD"}
}
