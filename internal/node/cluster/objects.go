package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/phrase"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
)

// What a kubelet reports at most, unless nodeStatusMaxImages says otherwise.
const (
	maxImages = 50
	maxNames  = 5
)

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
		Phase  string `yaml:"phase"`
		Images []struct {
			Names []string `yaml:"names"`
		} `yaml:"images"`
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

// Nodes gathers objects into the states of their nodes.
type Nodes struct {
	states  map[string]*node.State
	skipped map[string]bool
	// names holds each distinct name once, parsed once: a cluster's nodes mostly have the same images.
	names map[string][]string
}

// Add takes in a Node, a Pod or a list, and counts the Nodes and Pods.
func (n *Nodes) Add(o *Object) (count int) {
	if n.states == nil {
		n.states, n.skipped, n.names = map[string]*node.State{}, map[string]bool{}, map[string][]string{}
	}
	switch o.Kind {
	case "Node":
		n.addNode(o)
		return 1
	case "Pod":
		n.addPod(o)
		return 1
	}
	for i := range o.Items {
		if o.Items[i].Kind == "" { // as the API serves them
			o.Items[i].Kind = strings.TrimSuffix(o.Kind, "List")
		}
		count += n.Add(&o.Items[i])
	}
	return count
}

func (n *Nodes) state(name string) *node.State {
	if n.states[name] == nil {
		n.states[name] = &node.State{Info: node.Info{Name: name}, Partial: "only the node's pods are given, and not its images"}
	}
	return n.states[name]
}

func (n *Nodes) parse(name string) []string {
	parsed, known := n.names[name]
	if !known {
		var img node.StoredImage
		img.AddName(name)
		parsed, n.names[name] = img.Names, img.Names
	}
	return parsed
}

func (n *Nodes) addNode(o *Object) {
	info := o.Status.NodeInfo
	if info.OperatingSystem != "" && info.OperatingSystem != "linux" {
		n.skipped[o.Metadata.Name] = true
		return
	}
	s := n.state(o.Metadata.Name)
	s.Arch, s.Kubelet, s.Role, s.Partial, s.Images = ref.NormalArch(info.Architecture), info.KubeletVersion, resolver.Worker, "", nil
	for _, label := range []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"} {
		if _, has := o.Metadata.Labels[label]; has {
			s.Role = resolver.ControlPlane
		}
	}
	if s.Runtime, s.RuntimeVersion, _ = strings.Cut(info.ContainerRuntimeVersion, "://"); s.Capabilities().DefaultSandbox {
		s.AssumeSandbox(s.Runtime, s.RuntimeVersion)
	}
	s.Images = make([]node.StoredImage, len(o.Status.Images))
	for i, listed := range o.Status.Images {
		s.Images[i].MoreNames = len(listed.Names) == maxNames
		for _, name := range listed.Names {
			s.Images[i].Names = append(s.Images[i].Names, n.parse(name)...)
		}
	}
	switch len(s.Images) {
	case maxImages:
		s.Partial = fmt.Sprintf("a node reports at most %d images by default, the largest first, and this one's list is full", maxImages)
	case 0:
		s.Partial = "the node reports no images"
	}
}

func (n *Nodes) addPod(o *Object) {
	if o.Spec.NodeName == "" || o.Status.Phase == "Succeeded" || o.Status.Phase == "Failed" {
		return
	}
	s := n.state(o.Spec.NodeName)
	for _, in := range slices.Concat(o.Spec.InitContainers, o.Spec.Containers) {
		if names := n.parse(in.Image); len(names) > 0 {
			s.Containers = append(s.Containers, node.Container{
				Name: in.Name, Pod: o.Metadata.Name, Namespace: o.Metadata.Namespace, Image: names[0], Waiting: o.Status.Phase == "Pending",
			})
		}
	}
}

// States returns the Linux nodes in the order of their names, and a note on the others.
func (n *Nodes) States() (states []*node.State, notes []string) {
	for _, name := range slices.Sorted(maps.Keys(n.states)) {
		if !n.skipped[name] {
			states = append(states, n.states[name])
		}
	}
	if len(n.skipped) > 0 {
		notes = []string{"skipped the nodes that do not run Linux: " + phrase.Some(slices.Sorted(maps.Keys(n.skipped)), 5)}
	}
	return states, notes
}
