package verdict

import (
	"testing"

	"github.com/imgprep/imgprep/resolver"
)

func TestOtherTag(t *testing.T) {
	runCases(t, []testCase{
		{
			name:   "in kube-system",
			change: func(s scene) { s.run("kube-system", "k8s.io/kube-proxy:v1.33.0") },
			want:   []string{"error other-tag " + proxy},
			says: "k8s.io/kube-proxy runs at v1.33.0, not v1.34.3 | " +
				"the container main of the pod pod1 runs it, as k8s.io/kube-proxy:v1.33.0",
		},
		{
			name: "once for many containers",
			change: func(s scene) {
				s.run("kube-system", "k8s.io/kube-proxy:v1.33.0")
				s.run("kube-system", "k8s.io/kube-proxy:v1.33.0").Pod = "pod2"
			},
			want: []string{"error other-tag " + proxy},
		},
		{
			name:   "from another repository",
			change: func(s scene) { s.run("kube-system", "mirror.test/kube-proxy:v1.33.0") },
			want:   []string{"error other-tag " + proxy},
		},
		{
			name:   "an add-on in kube-system",
			change: func(s scene) { s.run("kube-system", "example.com/cni:2") },
			want:   []string{"error other-tag " + cni},
		},
		{
			name:   "by a digest that is not locked",
			change: func(s scene) { s.run("kube-system", "k8s.io/kube-proxy@sha256:"+otherID) },
			want:   []string{"error other-tag " + proxy},
			says:   "runs at sha256:ffff",
		},
		{
			name: "by an ID, whose tag is named before its digest",
			change: func(s scene) {
				old := s.store("k8s.io/kube-proxy@sha256:" + otherID)
				old.AddName("k8s.io/kube-proxy:v1.33.0")
				s.run("kube-system", "").ImageID = old.ID
			},
			want: []string{"error other-tag " + proxy},
			says: "runs at v1.33.0",
		},
		{
			name: "the container's own tag outweighs its image's other names",
			change: func(s scene) {
				s.stored(proxy).AddName("k8s.io/kube-proxy:v1.33.0")
				s.run("kube-system", "k8s.io/kube-proxy:v1.33.0")
			},
			want: []string{"error other-tag " + proxy},
		},
		{
			name:   "in an unknown namespace",
			change: func(s scene) { s.run("", "k8s.io/kube-proxy:v1.33.0") },
			want:   []string{"error other-tag " + proxy},
		},
		{
			name: "before an upgrade",
			change: func(s scene) {
				s.state.Kubelet = "v1.33.0-1"
				s.run("kube-system", "k8s.io/kube-proxy:v1.33.0")
			},
			want: []string{"info other-tag " + proxy},
			says: "the kubelet is v1.33.0-1, so the upgrade is still to come",
		},
		{
			name: "after an upgrade",
			change: func(s scene) {
				s.state.Kubelet = "v1.34.3"
				s.run("kube-system", "k8s.io/kube-proxy:v1.33.0")
			},
			want: []string{"error other-tag " + proxy},
		},
		{
			name:   "a user's namespace may run any tag",
			change: func(s scene) { s.run("shop", "k8s.io/kube-proxy:v1.33.0") },
		},
		{
			name:   "an add-on in an unknown namespace may be a user's",
			change: func(s scene) { s.run("", "example.com/cni:2") },
		},
		{
			name:   "another repository in an unknown namespace may be a user's",
			change: func(s scene) { s.run("", "mirror.test/etcd:3.5") },
		},
		{
			name:   "a container that is not Kubernetes'",
			change: func(s scene) { s.run("", "k8s.io/kube-proxy:v1.33.0").Foreign = true },
		},
		{
			name:   "by the locked digest",
			change: func(s scene) { s.run("kube-system", "k8s.io/kube-proxy@"+indexOf(proxy).String()) },
		},
		{
			name: "by the planned digest, with no lock",
			change: func(s scene) {
				name := "example.com/app@sha256:" + otherID
				s.plan(name, resolver.Extra)
				s.store(name)
				s.unlock()
				s.run("kube-system", name)
			},
		},
		{
			name: "by the planned tag and a digest",
			change: func(s scene) {
				s.unlock()
				s.run("kube-system", proxy+"@sha256:"+otherID)
			},
		},
		{
			name:   "by the ID of the planned image",
			change: func(s scene) { s.run("kube-system", "").ImageID = s.stored(proxy).ID },
		},
	})
}

func TestRunsUnderOtherName(t *testing.T) {
	runCases(t, []testCase{
		{
			name:   "the same program and tag",
			change: func(s scene) { s.run("kube-system", "mirror.test/etcd:3.6") },
			want:   []string{"error other-name " + etcd},
			says:   "runs under another name, mirror.test/etcd:3.6 | the container main of the pod pod1 runs it |",
		},
		{
			name: "the same ID in the node's list",
			change: func(s scene) {
				s.unlock()
				s.store("mirror.test/etcd:x").ID = s.stored(etcd).ID
				s.run("kube-system", "mirror.test/etcd:x")
			},
			want: []string{"error other-name " + etcd},
			says: "with the same image ID, " + configOf(etcd, "amd64").Hex[:12] + " |",
		},
		{
			name: "the locked digest",
			change: func(s scene) {
				s.store("mirror.test/etcd:x").ID = indexOf(etcd).Hex
				s.run("kube-system", "mirror.test/etcd:x")
			},
			want: []string{"error other-name " + etcd},
		},
		{
			name: "a sandbox in any namespace",
			change: func(s scene) {
				s.stored(pause).AddName("mirror.test/pause:3.10")
				s.run("shop", "mirror.test/pause:3.10").Sandbox = true
			},
			want: []string{"error other-name " + pause},
		},
		{
			name:   "a user's namespace may use any name",
			change: func(s scene) { s.run("shop", "mirror.test/etcd:3.6") },
		},
		{
			name:   "an unknown namespace may be a user's",
			change: func(s scene) { s.run("", "mirror.test/etcd:3.6") },
		},
	})
}

func TestUnknownContainer(t *testing.T) {
	runCases(t, []testCase{
		{
			name:   "in kube-system",
			change: func(s scene) { s.run("kube-system", "example.com/agent:1") },
			want:   []string{"warning unknown-container example.com/agent:1"},
			says:   "runs in kube-system, and is not in the image list",
		},
		{
			name:   "another vendor's program of an add-on's name",
			change: func(s scene) { s.run("kube-system", "other.test/cni:2") },
			want:   []string{"warning unknown-container other.test/cni:2"},
		},
		{
			name: "another tag of a cover image",
			change: func(s scene) {
				s.planned(cni).Required = false
				s.run("kube-system", "example.com/cni:2")
			},
			want: []string{"warning unknown-container example.com/cni:2"},
		},
		{
			name: "a cover image's tag in another repository",
			change: func(s scene) {
				s.planned(cni).Required = false
				s.run("kube-system", "other.test/cni:1")
			},
			want: []string{"warning unknown-container other.test/cni:1"},
		},
		{
			name: "a pause image that is no sandbox",
			change: func(s scene) {
				s.planned(pause).Required = true
				s.run("kube-system", "k8s.io/pause:3.2")
			},
			want: []string{"warning unknown-container k8s.io/pause:3.2"},
		},
		{
			name: "an image that has lost its name",
			change: func(s scene) {
				container := s.run("kube-system", "")
				container.Name = ""
				container.ImageID = "abcdef012345"
			},
			want: []string{"warning unknown-container"},
			says: "the container of abcdef012345 of the pod pod1 runs an image that has no name",
		},
		{
			name: "a partial listing may lack the name",
			change: func(s scene) {
				s.state.Partial = "the list was cut"
				s.run("kube-system", "").ImageID = otherID
			},
		},
		{
			name: "a user's namespace may run any image",
			change: func(s scene) {
				s.run("shop", "example.com/agent:1")
				s.run("shop", "").ImageID = otherID
			},
		},
		{
			name:   "a planned add-on",
			change: func(s scene) { s.run("kube-system", cni) },
		},
	})
}
