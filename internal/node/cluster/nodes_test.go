package cluster

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/resolver"
)

const digest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func object(t *testing.T, text string) *Object {
	t.Helper()
	var o Object
	if err := yaml.Unmarshal([]byte(text), &o); err != nil {
		t.Fatal(err)
	}
	return &o
}

// onlyState requires that the objects describe one node.
func onlyState(t *testing.T, objects ...string) node.State {
	t.Helper()
	var nodes Nodes
	for _, text := range objects {
		nodes.Add(object(t, text))
	}

	states, notes := nodes.States()
	if len(states) != 1 || len(notes) > 0 {
		t.Fatalf("got %d nodes and the notes %q, want one node", len(states), notes)
	}
	return *states[0]
}

func TestNodeWithItsPod(t *testing.T) {
	const pod = `
kind: Pod
metadata: {name: etcd-a, namespace: kube-system}
spec:
  nodeName: a
  initContainers: [{name: setup, image: busybox}]
  containers: [{name: etcd, image: "quay.io/etcd:3@` + digest + `"}, {name: broken, image: "<none>"}]
status: {phase: Running}`
	const itsNode = `
kind: Node
metadata: {name: a}
status:
  nodeInfo:
    architecture: arm64
    operatingSystem: linux
    containerRuntimeVersion: containerd://1.7.20
    kubeletVersion: v1.34.3
  images:
  - names: ["quay.io/etcd@` + digest + `", "quay.io/etcd:3"]
  - names: ["<none>@<none>", "busybox"]`

	want := node.State{
		Source: node.NodeObject,
		Info: node.Info{
			Name: "a", Runtime: "containerd", RuntimeVersion: "1.7.20", Arch: "arm64", Role: resolver.Worker,
			Kubelet: "v1.34.3", Sandbox: "registry.k8s.io/pause:3.8", SandboxAssumed: true,
		},
		Images: []node.StoredImage{
			{Names: []string{"quay.io/etcd@" + digest, "quay.io/etcd:3"}},
			{Names: []string{"docker.io/library/busybox:latest"}},
		},
		Containers: []node.Container{
			{
				Name: "setup", Pod: "etcd-a", Namespace: "kube-system",
				Image: "docker.io/library/busybox:latest", Spelling: "busybox",
			},
			{
				Name: "etcd", Pod: "etcd-a", Namespace: "kube-system",
				Image: "quay.io/etcd:3@" + digest, Spelling: "quay.io/etcd:3@" + digest,
			},
		},
	}
	wantEqual(t, "node first", onlyState(t, itsNode, pod), want)
	wantEqual(t, "pod first", onlyState(t, pod, itsNode), want)
	wantEqual(t, "node twice", onlyState(t, itsNode, pod, itsNode), want)
	wantEqual(t, "pod alone", onlyState(t, pod).Partial, "only the node's pods are given, and not its images")
}

func TestRole(t *testing.T) {
	roles := map[string]resolver.Role{
		"node-role.kubernetes.io/control-plane": resolver.ControlPlane,
		"node-role.kubernetes.io/master":        resolver.ControlPlane,
		"node-role.kubernetes.io/storage":       resolver.Worker,
	}
	for label, want := range roles {
		state := onlyState(t, `{kind: Node, metadata: {name: a, labels: {`+label+`: ""}}}`)
		wantEqual(t, label, state.Role, want)
	}
}

func TestDockerHasNoDefaultSandbox(t *testing.T) {
	state := onlyState(t, `{kind: Node, status: {nodeInfo: {containerRuntimeVersion: "docker://20.10.24"}}}`)

	wantEqual(t, "info", state.Info, node.Info{Runtime: "docker", RuntimeVersion: "20.10.24", Role: resolver.Worker})
}

func TestListsThatTheKubeletMayHaveCut(t *testing.T) {
	cases := []struct {
		name          string
		images, names int
		partial       string
		moreNames     bool
	}{
		{name: "no images", partial: "the node reports no images"},
		{name: "a short list", images: 3, names: 4},
		{
			name: "fifty images", images: 50, names: 1,
			partial: "a node reports at most 50 images by default, the largest first, and this one's list is full",
		},
		{name: "five names", images: 1, names: 5, moreNames: true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			image := fmt.Sprintf("{names: [%s]},", strings.Repeat("a,", c.names))
			state := onlyState(t, fmt.Sprintf("{kind: Node, status: {images: [%s]}}", strings.Repeat(image, c.images)))

			wantEqual(t, "partial", state.Partial, c.partial)
			for _, img := range state.Images {
				wantEqual(t, "more names", img.MoreNames, c.moreNames)
			}
		})
	}
}

func TestPodPhases(t *testing.T) {
	const image = "quay.io/a:1"
	cases := []struct {
		phase, nodeName string
		want            []node.Container
	}{
		{phase: "Running", nodeName: "a", want: []node.Container{{Image: image, Spelling: image}}},
		{phase: "Pending", nodeName: "a", want: []node.Container{{Image: image, Spelling: image, Waiting: true}}},
		{phase: "Pending"},
		{phase: "Succeeded", nodeName: "a"},
		{phase: "Failed", nodeName: "a"},
	}
	for _, c := range cases {
		pod := fmt.Sprintf("{kind: Pod, spec: {nodeName: %q, containers: [{image: %q}]}, status: {phase: %s}}",
			c.nodeName, image, c.phase)

		state := onlyState(t, "{kind: Node, metadata: {name: a}}", pod)
		wantEqual(t, c.phase+" on "+c.nodeName, state.Containers, c.want)
	}
}

func TestAddCountsNodesAndPods(t *testing.T) {
	counts := map[string]int{
		"{kind: List, items: [{kind: Node}, {kind: Pod}, {kind: Service}]}": 2,
		"{kind: NodeList, items: [{}, {}, {}]}":                             3,
		"{kind: ServiceList, items: [{}]}":                                  0,
	}
	for text, want := range counts {
		wantEqual(t, text, new(Nodes).Add(object(t, text)), want)
	}
}

func TestStatesAreLinuxNodesByName(t *testing.T) {
	var nodes Nodes
	nodes.Add(object(t, `
kind: List
items:
- {kind: Node, metadata: {name: c}}
- {kind: Node, metadata: {name: win}, status: {nodeInfo: {operatingSystem: windows}}}
- {kind: Pod, spec: {nodeName: win}}
- {kind: Node, metadata: {name: a}}
- {kind: Node, metadata: {name: b}}`))

	states, notes := nodes.States()
	wantEqual(t, "nodes", namesOf(states), []string{"a", "b", "c"})
	wantEqual(t, "notes", notes, []string{"skipped the nodes that do not run Linux: win"})
}

func namesOf(states []*node.State) []string {
	var names []string
	for _, state := range states {
		names = append(names, state.Name)
	}
	return names
}
