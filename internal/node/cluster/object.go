package cluster

import (
	"slices"

	"github.com/imgprep/imgprep/internal/kube/podowner"
	"github.com/imgprep/imgprep/resolver"
)

// Object is what imgprep reads of a Node, a Pod or a list of them.
type Object struct {
	Kind     string   `json:"kind" yaml:"kind"`
	Items    []Object `json:"items" yaml:"items"`
	Metadata metadata `json:"metadata" yaml:"metadata"`
	Spec     spec     `json:"spec" yaml:"spec"`
	Status   status   `json:"status" yaml:"status"`
}

type metadata struct {
	Name      string  `json:"name" yaml:"name"`
	Namespace string  `json:"namespace" yaml:"namespace"`
	Labels    labels  `json:"labels" yaml:"labels"`
	Owners    []owner `json:"ownerReferences" yaml:"ownerReferences"`
	Continue  string  `json:"continue" yaml:"continue"`
}

// labels are nil if they are absent. Master is that of clusters from before Kubernetes 1.20.
type labels struct {
	ControlPlane *string `json:"node-role.kubernetes.io/control-plane" yaml:"node-role.kubernetes.io/control-plane"`
	Master       *string `json:"node-role.kubernetes.io/master" yaml:"node-role.kubernetes.io/master"`
}

type owner struct {
	Kind string `json:"kind" yaml:"kind"`
	Name string `json:"name" yaml:"name"`
}

type spec struct {
	NodeName       string      `json:"nodeName" yaml:"nodeName"`
	Containers     []container `json:"containers" yaml:"containers"`
	InitContainers []container `json:"initContainers" yaml:"initContainers"`
	Volumes        []volume    `json:"volumes" yaml:"volumes"`
}

type volume struct {
	Name  string `json:"name" yaml:"name"`
	Image struct {
		Reference  string `json:"reference" yaml:"reference"`
		PullPolicy string `json:"pullPolicy" yaml:"pullPolicy"`
	} `json:"image" yaml:"image"`
}

// imageUsers returns the containers, and the image volumes as if they were such.
func (s *spec) imageUsers() []container {
	users := slices.Concat(s.InitContainers, s.Containers)
	for _, v := range s.Volumes {
		if v.Image.Reference != "" { // No container has a space in its name, so none lends it its status.
			users = append(users,
				container{Name: "volume " + v.Name, Image: v.Image.Reference, PullPolicy: v.Image.PullPolicy})
		}
	}
	return users
}

type container struct {
	Name       string `json:"name" yaml:"name"`
	Image      string `json:"image" yaml:"image"`
	PullPolicy string `json:"imagePullPolicy" yaml:"imagePullPolicy"`
}

type status struct {
	Phase          string            `json:"phase" yaml:"phase"`
	Containers     []containerStatus `json:"containerStatuses" yaml:"containerStatuses"`
	InitContainers []containerStatus `json:"initContainerStatuses" yaml:"initContainerStatuses"`

	Images   []listedImage `json:"images" yaml:"images"`
	NodeInfo nodeInfo      `json:"nodeInfo" yaml:"nodeInfo"`
}

type containerStatus struct {
	Name    string `json:"name" yaml:"name"`
	ImageID string `json:"imageID" yaml:"imageID"`
	State   struct {
		Waiting struct {
			Reason string `json:"reason" yaml:"reason"`
		} `json:"waiting" yaml:"waiting"`
	} `json:"state" yaml:"state"`
}

type listedImage struct {
	Names []string `json:"names" yaml:"names"`
}

type nodeInfo struct {
	Architecture            string `json:"architecture" yaml:"architecture"`
	OperatingSystem         string `json:"operatingSystem" yaml:"operatingSystem"`
	ContainerRuntimeVersion string `json:"containerRuntimeVersion" yaml:"containerRuntimeVersion"`
	KubeletVersion          string `json:"kubeletVersion" yaml:"kubeletVersion"`
}

func (o *Object) role() resolver.Role {
	if labels := o.Metadata.Labels; labels.ControlPlane != nil || labels.Master != nil {
		return resolver.ControlPlane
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

// workload names the object that a user wrote to get this Pod, or is empty.
func (o *Object) workload() string {
	if len(o.Metadata.Owners) == 0 {
		return ""
	}
	return podowner.Workload(o.Metadata.Owners[0].Kind, o.Metadata.Owners[0].Name)
}
