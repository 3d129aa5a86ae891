package verdict

import (
	"testing"

	"github.com/imgprep/imgprep/resolver"
)

func TestDigestDiffers(t *testing.T) {
	runCases(t, []testCase{
		{
			name:   "another ID",
			change: func(s scene) { s.stored(cni).ID = otherID },
			want:   []string{"error digest-differs " + cni},
			says:   "the node has image ID ffffffffffff; the lock expects ",
		},
		{
			name: "another digest in a name",
			change: func(s scene) {
				s.stored(cni).ID = ""
				s.stored(cni).AddName("example.com/cni@sha256:" + otherID)
			},
			want: []string{"error digest-differs " + cni},
		},
		{
			name: "another architecture's digest in a name",
			change: func(s scene) {
				s.stored(cni).ID = ""
				s.stored(cni).AddName("example.com/cni@" + manifestOf(cni, "arm64").String())
			},
			want: []string{"error digest-differs " + cni},
		},
		{
			name: "another digest on CRI-O, which makes its own",
			change: func(s scene) {
				s.useRuntime("cri-o", "1.34.3")
				s.stored(cni).ID = ""
				s.stored(cni).AddName("example.com/cni@sha256:" + otherID)
			},
			want: []string{"warning digest-differs " + cni},
			says: "so check on the node",
		},
		{
			name: "another ID on CRI-O",
			change: func(s scene) {
				s.useRuntime("cri-o", "1.34.3")
				s.stored(cni).ID = otherID
			},
			want: []string{"error digest-differs " + cni},
		},
		{
			name:   "the ID is the index's digest",
			change: func(s scene) { s.stored(cni).ID = indexOf(cni).Hex },
		},
		{
			name:   "the ID is the pushed index's digest",
			change: func(s scene) { s.stored(cni).ID = packedIndexOf(cni).Hex },
		},
		{
			name:   "the ID is the manifest's digest",
			change: func(s scene) { s.stored(cni).ID = manifestOf(cni, "amd64").Hex },
		},
		{
			name:   "the ID is cut short",
			change: func(s scene) { s.stored(cni).ID = configOf(cni, "amd64").Hex[:12] },
		},
		{
			name: "a name has the locked digest",
			change: func(s scene) {
				s.stored(cni).ID = otherID
				s.stored(cni).AddName("example.com/cni@" + indexOf(cni).String())
			},
		},
		{
			name:   "the node gives no digest",
			change: func(s scene) { s.stored(cni).ID = "" },
			want:   []string{"info image-unproven"},
		},
		{
			name: "the plan has no digest",
			change: func(s scene) {
				s.unlock()
				s.stored(cni).ID = otherID
			},
		},
	})
}

func TestWrongPlatform(t *testing.T) {
	runCases(t, []testCase{
		{
			name: "the node's architecture is the only finding",
			change: func(s scene) {
				s.state.Arch = "s390x"
				s.remove(proxy)
			},
			want: []string{"error wrong-platform"},
			says: "the node is s390x | the images are for amd64 and arm64 | add s390x to --arch",
		},
		{
			name: "an image's config tells another architecture",
			change: func(s scene) {
				s.stored(cni).ID = otherID
				s.stored(cni).Arch = "arm64"
			},
			want: []string{"error wrong-platform " + cni},
			says: "is for arm64 | the node is amd64 |",
		},
		{
			name:   "an image's ID is another architecture's config",
			change: func(s scene) { s.stored(cni).ID = configOf(cni, "arm64").Hex },
			want:   []string{"error wrong-platform " + cni},
		},
		{
			name:   "an image's ID is another architecture's manifest",
			change: func(s scene) { s.stored(cni).ID = manifestOf(cni, "arm64").Hex },
			want:   []string{"error wrong-platform " + cni},
		},
		{
			name:   "the lock outweighs a wrong config",
			change: func(s scene) { s.stored(cni).Arch = "arm64" },
		},
		{
			name: "a node of unknown architecture may have none outside the plan",
			change: func(s scene) {
				s.state.Arch = ""
				s.stored(cni).ID = otherID
				s.stored(cni).Arch = "s390x"
			},
			want: []string{"error wrong-platform " + cni},
			says: "the node is amd64 or arm64",
		},
		{
			name: "a name for one architecture holds that architecture",
			change: func(s scene) {
				s.state.Sandbox = "k8s.io/pause-arm64:3.1"
				s.plan(s.state.Sandbox, resolver.Sandbox).Arch = "arm64"
				s.store(s.state.Sandbox).Arch = "arm64"
				s.unlock()
			},
		},
	})
}
