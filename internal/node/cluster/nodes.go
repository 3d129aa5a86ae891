package cluster

import (
	"maps"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// maxNames is how many names a kubelet reports of each image.
const maxNames = 5

// Nodes gathers objects into the states of their nodes. The zero Nodes is ready for use.
type Nodes struct {
	states   map[string]*node.State
	notLinux map[string]bool
	idle     map[node.Container]bool
	// parsedNames holds each distinct image name, parsed once: a cluster's nodes mostly have the same images.
	parsedNames map[string][]string
	askedNames  map[string]string
}

// Add takes in a Node, a Pod or a list, and counts the Nodes and Pods.
func (n *Nodes) Add(o *Object) int {
	if n.states == nil {
		n.states = map[string]*node.State{}
		n.notLinux = map[string]bool{}
		n.idle = map[node.Container]bool{}
		n.askedNames = map[string]string{}
		n.parsedNames = map[string][]string{}
	}

	switch o.Kind {
	case "Node":
		n.addNode(o)
		return 1
	case "Pod":
		n.addPod(o)
		return 1
	default:
		return n.addItems(o)
	}
}

func (n *Nodes) addItems(list *Object) int {
	count := 0
	for i := range list.Items {
		item := &list.Items[i]

		// The API tells the items' kind only in that of the list, as in NodeList.
		if item.Kind == "" {
			item.Kind = strings.TrimSuffix(list.Kind, "List")
		}
		count += n.Add(item)
	}
	return count
}

func (n *Nodes) addNode(o *Object) {
	if !o.mayRunLinux() {
		n.notLinux[o.Metadata.Name] = true
		return
	}

	reported := o.Status.NodeInfo
	state := n.stateOf(o.Metadata.Name)
	state.Source = node.NodeObject
	state.Role = o.role()
	state.Arch = ref.NormalArch(reported.Architecture)
	state.Kubelet = reported.KubeletVersion
	state.Runtime, state.RuntimeVersion, _ = strings.Cut(reported.ContainerRuntimeVersion, "://")

	// A Node does not tell its sandbox image.
	if state.Capabilities().DefaultSandbox {
		state.AssumeSandbox(state.Runtime, state.RuntimeVersion)
	}

	state.Images = n.storedImages(o.Status.Images)
	state.Partial = ""
}

func (n *Nodes) storedImages(list []listedImage) []node.StoredImage {
	images := make([]node.StoredImage, len(list))
	for i, listed := range list {
		images[i].MoreNames = len(listed.Names) == maxNames
		for _, name := range listed.Names {
			images[i].Names = append(images[i].Names, n.fullNames(name)...)
		}
	}
	return images
}

// stateOf starts the state of a node that is new, since a Pod may come before its Node, or without it.
func (n *Nodes) stateOf(name string) *node.State {
	if n.states[name] == nil {
		n.states[name] = &node.State{
			Info:    node.Info{Name: name},
			Partial: "only the node's pods are given, and not its images",
		}
	}
	return n.states[name]
}

// fullNames returns what StoredImage.AddName makes of a name: none, one or two.
func (n *Nodes) fullNames(name string) []string {
	if names, known := n.parsedNames[name]; known {
		return names
	}

	var img node.StoredImage
	img.AddName(name)
	n.parsedNames[name] = img.Names
	return img.Names
}

// isListed is false for a node that only Pods have named. Only a Node gives a role.
func isListed(state *node.State) bool { return state.Source == node.NodeObject }

func (n *Nodes) dropUnlisted() {
	maps.DeleteFunc(n.states, func(_ string, state *node.State) bool { return !isListed(state) })
}

// States returns the Linux nodes in the order of their names, and notes on what is left out.
func (n *Nodes) States() (states []*node.State, notes []string) {
	longest := 0
	for _, state := range n.states {
		longest = max(longest, len(state.Images))
	}

	for _, name := range slices.Sorted(maps.Keys(n.states)) {
		state := n.states[name]
		if isListed(state) {
			markIfCut(state, longest)
		}
		if !n.notLinux[name] {
			states = append(states, state)
		}
	}

	if len(n.notLinux) > 0 {
		skipped := slices.Sorted(maps.Keys(n.notLinux))
		notes = append(notes, "skipped the nodes that do not run Linux: "+phrase.Some(skipped, 5))
	}
	return states, notes
}
