package cluster

import "github.com/imgprep/imgprep/resolver"

// Object is what imgprep reads of a Node, a Pod or a list of them.
type Object struct {
	Kind     string   `yaml:"kind"`
	Items    []Object `yaml:"items"`
	Metadata struct {
		Name      string            `yaml:"name"`
		Namespace string            `yaml:"namespace"`
		Labels    map[string]string `yaml:"labels"`
		Continue  string            `yaml:"continue"`
	} `yaml:"metadata"`
	Spec struct {
		NodeName       string      `yaml:"nodeName"`
		Containers     []container `yaml:"containers"`
		InitContainers []container `yaml:"initContainers"`
	} `yaml:"spec"`
	Status struct {
		Phase    string        `yaml:"phase"`
		Images   []listedImage `yaml:"images"`
		NodeInfo struct {
			Architecture            string `yaml:"architecture"`
			OperatingSystem         string `yaml:"operatingSystem"`
			ContainerRuntimeVersion string `yaml:"containerRuntimeVersion"`
			KubeletVersion          string `yaml:"kubeletVersion"`
		} `yaml:"nodeInfo"`
	} `yaml:"status"`
}

type container struct {
	Name  string `yaml:"name"`
	Image string `yaml:"image"`
}

type listedImage struct {
	Names []string `yaml:"names"`
}

// role reads a Node's labels. The second is that of clusters from before Kubernetes 1.20.
func (o *Object) role() resolver.Role {
	for _, label := range []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"} {
		if _, has := o.Metadata.Labels[label]; has {
			return resolver.ControlPlane
		}
	}
	return resolver.Worker
}

// mayRunLinux is true for a Node that does not tell its system.
func (o *Object) mayRunLinux() bool {
	system := o.Status.NodeInfo.OperatingSystem
	return system == "" || system == "linux"
}

// isActivePod reports whether a Pod has a node, and has not ended.
func (o *Object) isActivePod() bool {
	ended := o.Status.Phase == "Succeeded" || o.Status.Phase == "Failed"
	return o.Spec.NodeName != "" && !ended
}
