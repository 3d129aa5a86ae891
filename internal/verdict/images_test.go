package verdict

import (
	"testing"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/resolver"
)

func TestImageMissing(t *testing.T) {
	runCases(t, []testCase{
		{
			name: "each absent image",
			change: func(s scene) {
				s.remove(etcd)
				s.remove(cni)
			},
			want: []string{"error image-missing " + etcd, "error image-missing " + cni},
		},
		{
			name:   "a listed image without layers",
			change: func(s scene) { s.stored(proxy).Incomplete = true },
			want:   []string{"error image-missing " + proxy},
			says:   "has lost its layers",
		},
		{
			name: "another tag does not help",
			change: func(s scene) {
				s.remove(cni)
				s.store("example.com/cni:2")
			},
			want: []string{"error image-missing " + cni},
		},
		{
			name: "a running container does not outweigh a whole listing",
			change: func(s scene) {
				s.remove(proxy)
				s.run("kube-system", proxy)
			},
			want: []string{"error image-missing " + proxy},
		},
		{
			name:   "an absent image that an operator may start",
			change: func(s scene) { s.plan("example.com/maybe:1", resolver.Extra).Required = false },
			want:   []string{"warning image-unproven"},
			says:   "optional images: example.com/maybe:1",
		},
		{
			name: "an image that an operator may start, and that is not built for the node",
			change: func(s scene) {
				cover := s.plan("example.com/maybe:1", resolver.Extra)
				cover.Required = false
				cover.Platforms = cover.Platforms[1:]
			},
		},
		{
			name: "a worker needs no etcd",
			change: func(s scene) {
				s.state.Role = resolver.Worker
				s.remove(etcd)
			},
		},
		{
			name: "a worker needs kube-proxy",
			change: func(s scene) {
				s.state.Role = resolver.Worker
				s.remove(proxy)
			},
			want: []string{"error image-missing " + proxy},
		},
		{
			name: "a node with no role has the plan's",
			change: func(s scene) {
				s.want.Role = resolver.Worker
				s.remove(etcd)
			},
		},
		{
			name: "the node's own role wins",
			change: func(s scene) {
				s.want.Role = resolver.Worker
				s.state.Role = resolver.ControlPlane
				s.remove(etcd)
			},
			want: []string{"error image-missing " + etcd},
		},
		{
			name:   "a name for another architecture may be absent",
			change: func(s scene) { s.plan("k8s.io/dns-arm64:1", resolver.KubeDNS).Arch = "arm64" },
		},
		{
			name:   "a name for the node's architecture may not",
			change: func(s scene) { s.plan("k8s.io/dns-amd64:1", resolver.KubeDNS).Arch = "amd64" },
			want:   []string{"error image-missing k8s.io/dns-amd64:1"},
		},
		{
			name: "a node of unknown architecture needs the names for all",
			change: func(s scene) {
				s.state.Arch = ""
				s.plan("k8s.io/dns-arm64:1", resolver.KubeDNS).Arch = "arm64"
			},
			want: []string{"error image-missing k8s.io/dns-arm64:1"},
		},
	})
}

func TestImageUnproven(t *testing.T) {
	runCases(t, []testCase{
		{
			name: "absent from a partial listing",
			change: func(s scene) {
				s.state.Partial = "the list was cut"
				s.remove(etcd)
				s.remove(proxy)
			},
			want: []string{"warning image-unproven"},
			says: "still be on the node: " + etcd + ", " + proxy + " | the list was cut",
		},
		{
			name:   "present in a partial listing",
			change: func(s scene) { s.state.Partial = "the list was cut" },
		},
		{
			name: "a running container proves its image",
			change: func(s scene) {
				s.state.Partial = "the list was cut"
				s.remove(proxy)
				s.run("kube-system", proxy)
			},
		},
		{
			name: "a container of another image does not",
			change: func(s scene) {
				s.state.Partial = "the list was cut"
				s.remove(proxy)
				s.run("kube-system", etcd)
			},
			want: []string{"warning image-unproven"},
		},
		{
			name: "a waiting container does not",
			change: func(s scene) {
				s.state.Partial = "the list was cut"
				s.remove(proxy)
				s.run("kube-system", proxy).Waiting = true
			},
			want: []string{"warning image-unproven"},
		},
		{
			name: "the name may be among those left out",
			change: func(s scene) {
				s.remove(proxy)
				s.store("mirror.test/kube-proxy:v1.34.3").MoreNames = true
			},
			want: []string{"warning image-unproven"},
			says: "at most five names",
		},
		{
			name: "the names left out of another program do not count",
			change: func(s scene) {
				s.remove(proxy)
				s.stored(etcd).MoreNames = true
			},
			want: []string{"error image-missing " + proxy},
		},
	})
}

func TestStoredUnderOtherName(t *testing.T) {
	runCases(t, []testCase{
		{
			name: "the same program and tag",
			change: func(s scene) {
				s.remove(proxy)
				s.store("mirror.test/kube-proxy-amd64:v1.34.3")
			},
			want: []string{"error other-name " + proxy},
			says: "is there as mirror.test/kube-proxy-amd64:v1.34.3 | one reason; another; the kubelet asks",
		},
		{
			name:   "the locked image under any tag",
			change: func(s scene) { s.stored(cni).Names = []string{"mirror.test/net:7"} },
			want:   []string{"error other-name " + cni},
			says:   "is there as mirror.test/net:7",
		},
		{
			name: "another program with the same tag is unrelated",
			change: func(s scene) {
				s.remove(cni)
				s.store("example.com/shop:1")
			},
			want: []string{"error image-missing " + cni},
		},
		{
			name: "an image demanded by digest is not found by a tag",
			change: func(s scene) {
				s.plan("example.com/app:1@sha256:"+otherID, resolver.Extra)
				s.store("mirror.test/app:1")
			},
			want: []string{"error image-missing example.com/app:1@sha256:" + otherID},
		},
		{
			name:   "a second name does no harm",
			change: func(s scene) { s.store("mirror.test/kube-proxy:v1.34.3") },
		},
	})
}

func TestUnpinned(t *testing.T) {
	runCases(t, []testCase{
		{
			name: "one finding for all images",
			change: func(s scene) {
				s.stored(etcd).Pin = node.Unpinned
				s.stored(pause).Pin = node.Unpinned
			},
			want: []string{"warning unpinned"},
			says: "not pinned: " + etcd + ", " + pause + " |",
		},
		{
			name: "on a runtime that cannot pin",
			change: func(s scene) {
				s.useRuntime("containerd", "1.6.20")
				s.stored(etcd).Pin = node.Unpinned
			},
			want: []string{"info unpinned"},
			says: "cannot pin on containerd 1.6.20",
		},
		{
			name: "on an unknown runtime",
			change: func(s scene) {
				s.useRuntime("", "")
				s.stored(etcd).Pin = node.Unpinned
			},
			want: []string{"warning unpinned"},
		},
		{
			name:   "the source does not tell",
			change: func(s scene) { s.stored(etcd).Pin = node.PinUnknown },
		},
		{
			name:   "the node does not need the image",
			change: func(s scene) { s.store(oldPause).Pin = node.Unpinned },
		},
	})
}
