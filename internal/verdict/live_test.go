package verdict

import (
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
)

const shortCNI = "lab/cni:1"

// live makes the node one whose runtime is asked. It finds what it lists, unless an answer is set.
func (s scene) live() scene {
	s.state.Source, s.state.Answers = node.LiveRuntime, map[string]node.Answer{}
	s.state.Store = "/store"
	return s
}

func TestALookupGoesBeforeTheList(t *testing.T) {
	spelled := func(s scene, answer node.Answer) {
		s.planned(cni).Spellings = []string{shortCNI}
		s.live().state.Answers[shortCNI] = answer
	}

	runCases(t, []testCase{
		{
			name:   "listed, and not found",
			change: func(s scene) { s.live().state.Answers[cni] = node.Answer{} },
			want:   []string{"error other-name " + cni},
			says:   "is listed, and the kubelet would not find it",
		},
		{
			name:   "refused",
			change: func(s scene) { s.live().state.Answers[cni] = node.Answer{Refusal: "layer not known"} },
			want:   []string{"error image-missing " + cni},
			says:   "layer not known",
		},
		{name: "a spelling that finds it", change: func(s scene) { spelled(s, node.Answer{Image: s.stored(cni)}) }},
		{
			name:   "a spelling that is refused",
			change: func(s scene) { spelled(s, node.Answer{Refusal: "short-name did not resolve"}) },
			want:   []string{"error other-name " + cni},
			says:   "short-name did not resolve | write " + cni + " in full",
		},
		{
			name:   "a spelling that finds another image",
			change: func(s scene) { spelled(s, node.Answer{Image: s.stored(proxy)}) },
			want:   []string{"error other-name " + cni},
		},
		{
			name:   "a short name in containerd's list",
			change: func(s scene) { s.planned(cni).Spellings = []string{shortCNI} },
		},
		{name: "an old lock on containerd", change: func(s scene) { s.live().planned(cni).MayLackSpellings = true }},
		{
			name: "an old lock on CRI-O",
			change: func(s scene) {
				s.live().useRuntime("cri-o", "1.34.3")
				s.planned(cni).MayLackSpellings = true
			},
			want: []string{"warning image-unproven " + cni},
			says: "imgprep lock --keep",
		},
		{
			name: "a short name in CRI-O's list",
			change: func(s scene) {
				s.useRuntime("cri-o", "1.34.3")
				s.planned(cni).Spellings = []string{shortCNI}
			},
			want: []string{"warning image-unproven " + cni},
		},
	})
}

func TestTheSandboxOfALiveNode(t *testing.T) {
	runCases(t, []testCase{
		{
			name:   "changed under the daemon",
			change: func(s scene) { s.live().state.SandboxChanged = "/etc/config.toml" },
			want:   []string{"error sandbox-changed"},
			says:   "/etc/config.toml changed after containerd started | restart containerd",
		},
		{
			name: "changed, and the request names it",
			change: func(s scene) {
				s.live().state.SandboxChanged = "/etc/config.toml"
				s.want.Install.SandboxImage = pause
			},
			want: []string{"error sandbox-changed"},
		},
		{
			name: "changed, and the user states it",
			change: func(s scene) {
				s.live().state.SandboxChanged = "/etc/config.toml"
				s.want.StatedSandbox = pause
			},
		},
		{
			name:   "assumed",
			change: func(s scene) { s.live().state.SandboxAssumed = true },
			want:   []string{"warning sandbox-unknown"},
			says:   "checked with " + pause,
		},
		{
			name: "unknown, though every candidate is there",
			change: func(s scene) {
				s.live().state.Sandbox = ""
				s.store(oldPause)
			},
			want: []string{"warning sandbox-unknown"},
		},
		{
			name: "not in the image list, and for another architecture",
			change: func(s scene) {
				s.live().state.Sandbox = "example.com/pause:9"
				s.store("example.com/pause:9").Arch = "arm64"
			},
			want: []string{"error wrong-sandbox example.com/pause:9"},
			says: "is for arm64",
		},
	})
}

func TestWhatUndoesALoad(t *testing.T) {
	unpinnedAt := func(s scene, usedPercent int) scene {
		s.live().stored(cni).Pin = node.Unpinned
		s.state.StoreUsedPercent = usedPercent
		return s
	}
	const unpinned, collected = "warning unpinned", "error image-gc"

	runCases(t, []testCase{
		{name: "pins on a full disk", change: func(s scene) { s.live().state.StoreUsedPercent = 99 }},
		{name: "no pin below the threshold", change: func(s scene) { unpinnedAt(s, 84) }, want: []string{unpinned}},
		{
			name: "no pin at the threshold", change: func(s scene) { unpinnedAt(s, 85) },
			want: []string{unpinned, collected}, says: cni + " | /store is 85% full, and the limit is 85%",
		},
		{
			name:   "no pin and no collection, but eviction",
			change: func(s scene) { unpinnedAt(s, 90).state.KubeletSettings.GCThreshold = new(100) },
			want:   []string{unpinned, collected},
		},
		{
			name: "no pin, and neither of the two",
			change: func(s scene) {
				unpinnedAt(s, 100).state.KubeletSettings.GCThreshold = new(100)
				s.state.KubeletSettings.EvictionPercent = new(100)
			},
			want: []string{unpinned},
		},
		{
			name:   "no pin, and in use",
			change: func(s scene) { unpinnedAt(s, 90).run("kube-system", cni).ImageID = s.stored(cni).ID },
			want:   []string{unpinned},
		},
		{
			name: "pins that the kubelet ignores",
			change: func(s scene) {
				s.live().state.StoreUsedPercent = 90
				s.want.Kubernetes = []string{"v1.27.0"}
			},
			want: []string{collected},
		},
		{
			name:   "no pin, and a maximum age",
			change: func(s scene) { unpinnedAt(s, 10).state.KubeletSettings.MaxImageAge = time.Hour },
			want:   []string{unpinned, "warning image-gc"},
		},
		{
			name:   "a pod that always pulls",
			change: func(s scene) { s.planned(cni).PulledAlwaysBy = []string{"DaemonSet/cni"} },
			want:   []string{"warning pull-always " + cni},
			says:   "at every start of DaemonSet/cni",
		},
		{
			name: "an allowlist that lacks an image",
			change: func(s scene) {
				s.state.KubeletSettings.VerificationPolicy = "NeverVerifyAllowlistedImages"
				s.state.KubeletSettings.Allowlist = []string{"k8s.io/*"}
			},
			want: []string{"warning pull-always"},
			says: "credentials: " + cni + " |",
		},
		{
			name:   "settings that the kubelet has not read",
			change: func(s scene) { s.state.KubeletSettings.Edited = "config.yaml" },
			want:   []string{"warning image-unproven"},
			says:   "config.yaml changed after the kubelet started | restart the kubelet",
		},
		{
			name:   "a pull record that it may remember",
			change: func(s scene) { s.state.KubeletPulls.DeletedFrom = "/pulled" },
			want:   []string{"warning image-unproven"},
			says:   "removed from /pulled after the kubelet started | restart the kubelet",
		},
		{
			name:   "pull records that cannot be read",
			change: func(s scene) { s.state.KubeletPulls.Unread = "permission denied" },
			want:   []string{"warning image-unproven"},
		},
		{
			name:   "settings that cannot be read",
			change: func(s scene) { s.state.KubeletSettings.Unread = "permission denied" },
			want:   []string{"warning image-unproven"},
		},
	})
}

func TestDoubtsComeOut(t *testing.T) {
	runCases(t, []testCase{
		{
			name:   "the plan's",
			change: func(s scene) { s.want.Doubts = []lock.Doubt{{What: "an operator", Fix: "list it"}} },
			want:   []string{"warning plan-incomplete"},
			says:   "list it",
		},
		{
			name:   "the driver's",
			change: func(s scene) { s.state.Doubts = []node.Doubt{{Message: "a", Evidence: "b", Fix: "c"}} },
			want:   []string{"warning image-unproven"},
			says:   "a | b | c",
		},
	})
}

func TestALoadLeavesTheContainersOut(t *testing.T) {
	s := soundScene()
	s.run("kube-system", "k8s.io/kube-proxy:v1.33.0")

	if len(s.findings(Check)) == 0 || len(s.findings(Load)) > 0 {
		t.Errorf("got %+v and %+v", s.findings(Check), s.findings(Load))
	}
}
