package node_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/node"
)

const hex64 = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestID(t *testing.T) {
	cases := []struct{ name, word, want string }{
		{name: "a digest", word: "sha256:" + hex64, want: hex64},
		{name: "upper case", word: "SHA256:" + strings.ToUpper(hex64), want: hex64},
		{name: "cut short", word: "da86e6ba6ca1", want: "da86e6ba6ca1"},
		{name: "with dots", word: "da86e6ba6ca1...", want: "da86e6ba6ca1"},
		{name: "with an ellipsis", word: "sha256:da86e6…", want: "da86e6"},
		{name: "seven bare digits", word: "da86e6b", want: "da86e6b"},
		{name: "six bare digits may be a word", word: "decade"},
		{name: "five digits after the prefix", word: "sha256:da86e"},
		{name: "too long", word: hex64 + "0"},
		{name: "not hex in the middle", word: "da86e6zz6ca1"},
	}
	for _, c := range cases {
		wantEqual(t, c.name, node.ID(c.word), c.want)
	}
}

func TestSameID(t *testing.T) {
	cases := []struct {
		name string
		a, b string
		want bool
	}{
		{name: "one is cut short", a: hex64, b: hex64[:12], want: true},
		{name: "they differ", a: hex64, b: hex64[1:13]},
		{name: "one is unknown", a: hex64},
		{name: "both are unknown"},
	}
	for _, c := range cases {
		wantEqual(t, c.name, node.SameID(c.a, c.b), c.want)
		wantEqual(t, c.name+", swapped", node.SameID(c.b, c.a), c.want)
	}
}

func TestAddName(t *testing.T) {
	cases := []struct {
		name      string
		add, want []string
	}{
		{name: "in full form", add: []string{"busybox"}, want: []string{"docker.io/library/busybox:latest"}},
		{name: "once", add: []string{"lab/a:1", "docker.io/lab/a:1"}, want: []string{"docker.io/lab/a:1"}},
		{
			name: "a tag with a digest is two names",
			add:  []string{"quay.io/a:1@sha256:" + hex64},
			want: []string{"quay.io/a:1", "quay.io/a@sha256:" + hex64},
		},
		{name: "placeholders", add: []string{"<none>:<none>", "<none>@<none>", ""}},
		{name: "IDs", add: []string{"sha256:" + hex64, hex64[:12]}},
	}
	for _, c := range cases {
		var img node.StoredImage
		for _, name := range c.add {
			img.AddName(name)
		}
		wantEqual(t, c.name, img.Names, c.want)
	}
}

func TestKnownPin(t *testing.T) {
	wantEqual(t, "true", node.KnownPin(true), node.Pinned)
	wantEqual(t, "false", node.KnownPin(false), node.Unpinned)
}

func TestSetImageKeepsANameAndAnID(t *testing.T) {
	var c node.Container
	for _, image := range []string{"lab/a:1", "sha256:" + hex64, "<none>", ""} {
		c.SetImage(image)
	}
	wantEqual(t, "container", c, node.Container{Image: "docker.io/lab/a:1", ImageID: hex64})
}

func TestKubeletContainer(t *testing.T) {
	containers := map[string]node.Container{
		"k8s_etcd_etcd-a_kube-system_uid_0": {Name: "etcd", Pod: "etcd-a", Namespace: "kube-system"},
		"/k8s_POD_etcd-a_kube-system_uid_0": {Name: "POD", Pod: "etcd-a", Namespace: "kube-system", Sandbox: true},
		"k8s_etcd_etcd-a":                   {Name: "k8s_etcd_etcd-a", Foreign: true},
		"my_own_web_server":                 {Name: "my_own_web_server", Foreign: true},
	}
	for name, want := range containers {
		wantEqual(t, name, node.KubeletContainer(name), want)
	}
}

func TestFind(t *testing.T) {
	state := &node.State{Images: []node.StoredImage{
		{ID: "by tag", Names: []string{"quay.io/a:1"}},
		{ID: "by digest", Names: []string{"quay.io/a:2", "quay.io/a@sha256:" + hex64}},
	}}
	ids := map[string]string{
		"quay.io/a:1":                 "by tag",
		"quay.io/a:1@sha256:" + hex64: "by digest", // Beside a digest, the tag does not count.
		"quay.io/a:3":                 "",
	}
	for name, want := range ids {
		img, found := state.Find(name)
		wantEqual(t, name, img.ID, want)
		wantEqual(t, name+" is found", found, want != "")
	}
}

func TestArches(t *testing.T) {
	states := []*node.State{
		{Info: node.Info{Arch: "arm64"}, Images: []node.StoredImage{{Arch: "s390x"}}},
		{Images: []node.StoredImage{{Arch: "amd64"}, {}, {Arch: "arm64"}}},
		{Info: node.Info{Arch: "ppc64le"}},
		{},
	}
	wantEqual(t, "architectures", node.Arches(states), []string{"arm64", "amd64", "ppc64le"})
}

func TestDescribe(t *testing.T) {
	wantEqual(t, "with a version", node.Info{Runtime: "cri-o", RuntimeVersion: "1.34.3"}.Describe(), "cri-o 1.34.3")
	wantEqual(t, "without", node.Info{Runtime: "docker"}.Describe(), "docker")
}

func TestAssumeSandbox(t *testing.T) {
	infos := map[string]node.Info{
		"1.7.20":     {Sandbox: "registry.k8s.io/pause:3.8", SandboxAssumed: true},
		"1.6.20~ds1": {Sandbox: "registry.k8s.io/pause:3.6", SandboxAssumed: true},
		"99.0.0":     {},
		"unknown":    {},
	}
	for version, want := range infos {
		var got node.Info
		got.AssumeSandbox("containerd", version)
		wantEqual(t, version, got, want)
	}
}

func TestCapabilities(t *testing.T) {
	cases := []struct {
		name string
		info node.Info
		want node.Capabilities
	}{
		{
			name: "containerd with pins",
			info: node.Info{Runtime: "containerd", RuntimeVersion: "1.7.10"},
			want: node.Capabilities{Pins: true, MayPin: true, DigestNames: true, Deltas: true, DefaultSandbox: true},
		},
		{
			name: "containerd before pins",
			info: node.Info{Runtime: "containerd", RuntimeVersion: "1.7.9"},
			want: node.Capabilities{DigestNames: true, Deltas: true, DefaultSandbox: true},
		},
		{
			name: "containerd of no known version",
			info: node.Info{Runtime: "containerd"},
			want: node.Capabilities{MayPin: true, DigestNames: true, Deltas: true, DefaultSandbox: true},
		},
		{
			name: "Docker",
			info: node.Info{Runtime: "docker", RuntimeVersion: "20.10.24"},
			want: node.Capabilities{Deltas: true, Dockershim: true},
		},
		{
			name: "CRI-O",
			info: node.Info{Runtime: "cri-o", RuntimeVersion: "1.34.3"},
			want: node.Capabilities{
				Pins: true, MayPin: true, PinSetting: "pinned_images in crio.conf",
				DigestNames: true, OwnDigests: true, Deltas: true, SearchesShortNames: true, DefaultSandbox: true,
			},
		},
		{name: "a runtime that imgprep does not know", info: node.Info{Runtime: "rkt", RuntimeVersion: "1.30.0"}},
		{name: "no known runtime", want: node.Capabilities{MayPin: true}},
	}
	for _, c := range cases {
		wantEqual(t, c.name, c.info.Capabilities(), c.want)
	}
}

func TestOnDockershim(t *testing.T) {
	cases := []struct {
		runtime, kubernetes string
		want                bool
	}{
		{runtime: "docker", kubernetes: "v1.23.17", want: true},
		{runtime: "docker", kubernetes: "v1.24.0"},
		{runtime: "docker", kubernetes: ""},
		{runtime: "containerd", kubernetes: "v1.23.17"},
	}
	for _, c := range cases {
		got := node.Info{Runtime: c.runtime}.Capabilities().OnDockershim(c.kubernetes)
		wantEqual(t, c.runtime+" under "+c.kubernetes, got, c.want)
	}
}
