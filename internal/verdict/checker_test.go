package verdict

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

// The images of the plan.
const (
	etcd     = "k8s.io/etcd:3.6"
	proxy    = "k8s.io/kube-proxy:v1.34.3"
	pause    = "k8s.io/pause:3.10" // cover, and the node's sandbox image
	oldPause = "k8s.io/pause:3.8"  // cover, and not on the node
	cni      = "example.com/cni:1" // an add-on
)

// hash makes a digest that differs for each label, also when it is cut short.
func hash(label ...string) v1.Hash {
	digest, _, _ := v1.SHA256(strings.NewReader(strings.Join(label, " ")))
	return digest
}

func indexOf(name string) v1.Hash          { return hash("index", name) }
func packedIndexOf(name string) v1.Hash    { return hash("packed", name) }
func manifestOf(name, arch string) v1.Hash { return hash("manifest", name, arch) }
func configOf(name, arch string) v1.Hash   { return hash("config", name, arch) }

// otherID is the ID of an image that is not in the lock.
var otherID = strings.Repeat("f", 64)

// scene is a plan and a node.
type scene struct {
	want  *Demands
	state *node.State
}

// soundScene has a locked plan for two architectures, and an amd64 control-plane node that holds it.
func soundScene() scene {
	s := scene{
		want: &Demands{
			Kubernetes: []string{"v1.34.3"},
			Arch:       []string{"amd64", "arm64"},
			Role:       resolver.ControlPlane,
			Install:    &Install{},
		},
		state: &node.State{Info: node.Info{
			Name: "node1", Runtime: "containerd", RuntimeVersion: "2.1.4", Arch: "amd64", Sandbox: pause,
		}},
	}

	s.plan(etcd, resolver.Etcd)
	s.plan(proxy, resolver.Proxy)
	s.plan(pause, resolver.Sandbox).Required = false
	s.plan(oldPause, resolver.Sandbox).Required = false
	s.plan(cni, resolver.Extra)

	for _, name := range []string{etcd, proxy, pause, cni} {
		s.store(name)
	}
	return s
}

// plan adds a required, locked image to the plan.
func (s scene) plan(name string, component resolver.Component) *Demand {
	entry := lock.Entry{
		Name:      name,
		Component: component,
		Required:  true,
		Reasons:   []string{"one reason", "another"},
		Digest:    indexOf(name),
		Packed:    packedIndexOf(name).String(),
	}
	for _, arch := range s.want.Arch {
		platform := lock.Platform{Arch: arch, Manifest: manifestOf(name, arch), Config: configOf(name, arch)}
		entry.Platforms = append(entry.Platforms, platform)
	}

	s.want.Images = append(s.want.Images, Demand{Entry: entry})
	return s.planned(name)
}

func (s scene) planned(name string) *Demand {
	i := slices.IndexFunc(s.want.Images, func(want Demand) bool { return want.Name == name })
	return &s.want.Images[i]
}

// unlock takes the digests out of the plan.
func (s scene) unlock() {
	for i := range s.want.Images {
		want := &s.want.Images[i]
		want.Digest = v1.Hash{}
		want.Packed = ""
		want.Platforms = nil
	}
}

// store adds a pinned image to the node, with the ID that plan gives its name.
func (s scene) store(name string) *node.StoredImage {
	stored := node.StoredImage{ID: configOf(name, "amd64").Hex, Names: []string{name}, Pin: node.Pinned}
	s.state.Images = append(s.state.Images, stored)
	return s.stored(name)
}

func (s scene) stored(name string) *node.StoredImage {
	i := slices.IndexFunc(s.state.Images, func(img node.StoredImage) bool { return slices.Contains(img.Names, name) })
	return &s.state.Images[i]
}

func (s scene) remove(name string) {
	s.state.Images = slices.DeleteFunc(s.state.Images, func(img node.StoredImage) bool {
		return slices.Contains(img.Names, name)
	})
}

// run adds a container to the node.
func (s scene) run(namespace, image string) *node.Container {
	container := node.Container{Name: "main", Pod: "pod1", Namespace: namespace, Image: image}
	s.state.Containers = append(s.state.Containers, container)
	return &s.state.Containers[len(s.state.Containers)-1]
}

func (s scene) useRuntime(name, version string) {
	s.state.Runtime = name
	s.state.RuntimeVersion = version
}

// testCase changes the sound scene, and lists all the findings that follow. With none, the node is still sound.
type testCase struct {
	name    string
	change  func(s scene)
	options Options
	// want has "SEVERITY CODE IMAGE" for each finding.
	want []string
	// says is part of the last finding's "MESSAGE | EVIDENCE | FIX".
	says string
}

func (s *scene) findings(command Command) []finding.Finding {
	return checkNodes(s.want, []*node.State{s.state}, Options{Command: command})
}

func runCases(t *testing.T, tests []testCase) {
	t.Helper()
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			s := soundScene()
			test.change(s)

			var got []string
			var text string
			for _, f := range checkNodes(s.want, []*node.State{s.state}, test.options) {
				got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s", f.Severity, f.Code, f.Image)))
				text = f.Message + " | " + f.Evidence + " | " + f.Fix
			}

			if !slices.Equal(got, test.want) {
				t.Errorf("got  %q\nwant %q", got, test.want)
			}
			if !strings.Contains(text, test.says) {
				t.Errorf("the finding says %q\nwant %q in it", text, test.says)
			}
		})
	}
}

func TestASoundNodeHasNoFindings(t *testing.T) {
	s := soundScene()
	s.run("kube-system", proxy)
	s.run("kube-system", pause).Sandbox = true

	if got := s.findings(Check); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

func TestAFindingNamesItsNodeAndItsReasons(t *testing.T) {
	s := soundScene()
	s.remove(proxy)

	got := s.findings(Check)

	want := []finding.Finding{{
		Code:     finding.ImageMissing,
		Severity: finding.Error,
		Node:     "node1",
		Image:    proxy,
		Message:  "k8s.io/kube-proxy:v1.34.3 is missing",
		Evidence: "one reason; another",
		Fix:      "load a bundle that has it: `imgprep load`",
	}}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
