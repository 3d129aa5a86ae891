package verdict

import (
	"testing"

	"github.com/imgprep/imgprep/resolver"
)

// customPause is a sandbox image that is not in the plan.
const customPause = "example.com/sandbox:1"

func TestWhichSandboxImageTheNodeNeeds(t *testing.T) {
	runCases(t, []testCase{
		{
			name:   "that of its settings, though the plan has it as cover",
			change: func(s scene) { s.state.Sandbox = oldPause },
			want:   []string{"error image-missing " + oldPause},
			says:   "this node's containerd 2.1.4 starts every pod with it",
		},
		{
			name: "its settings before its pods' and the user's",
			change: func(s scene) {
				s.run("shop", oldPause).Sandbox = true
				s.want.Install.SandboxImage = oldPause
			},
		},
		{
			name: "its pods' before the user's",
			change: func(s scene) {
				s.state.SandboxAssumed = true
				s.run("shop", oldPause).Sandbox = true
				s.want.Install.SandboxImage = pause
			},
			want: []string{"error image-missing " + oldPause},
			says: "the node's pods run with it",
		},
		{
			name: "the user's before its runtime's default",
			change: func(s scene) {
				s.state.SandboxAssumed = true
				s.want.Install.SandboxImage = oldPause
			},
			want: []string{"error image-missing " + oldPause},
			says: "it is given as",
		},
		{
			name: "the user's in its full form",
			change: func(s scene) {
				s.state.Sandbox = ""
				s.want.Install.SandboxImage = "pause:1"
			},
			want: []string{"error wrong-sandbox docker.io/library/pause:1"},
		},
		{
			name: "its runtime's default",
			change: func(s scene) {
				s.state.SandboxAssumed = true
				s.state.Sandbox = oldPause
			},
			want: []string{"error image-missing " + oldPause},
			says: "as the default of containerd 2.1.4; give --sandbox-image",
		},
		{
			name:   "not a required one, if it has another",
			change: func(s scene) { s.planned(oldPause).Required = true },
		},
		{
			name: "a required one, if its own is unknown",
			change: func(s scene) {
				s.state.Sandbox = ""
				s.planned(oldPause).Required = true
			},
			want: []string{"error image-missing " + oldPause},
		},
	})
}

func TestWrongSandbox(t *testing.T) {
	runCases(t, []testCase{
		{
			name:   "not planned, and absent",
			change: func(s scene) { s.state.Sandbox = customPause },
			want:   []string{"error wrong-sandbox " + customPause},
			says:   "no pod can start",
		},
		{
			name: "not planned, and without layers",
			change: func(s scene) {
				s.state.Sandbox = customPause
				s.store(customPause).Incomplete = true
			},
			want: []string{"error wrong-sandbox " + customPause},
		},
		{
			name: "not planned, and present",
			change: func(s scene) {
				s.state.Sandbox = customPause
				s.store(customPause)
			},
			want: []string{"warning wrong-sandbox " + customPause},
			says: "is on the node, but not in the image list",
		},
		{
			name: "not planned, and absent from a partial listing",
			change: func(s scene) {
				s.state.Sandbox = customPause
				s.state.Partial = "the list was cut"
			},
			want: []string{"warning wrong-sandbox " + customPause},
			says: "may be missing",
		},
		{
			name: "not planned, and in use",
			change: func(s scene) {
				s.state.Sandbox = customPause
				s.store(customPause)
				s.run("shop", customPause).Sandbox = true
			},
			want: []string{"error wrong-sandbox " + customPause},
			says: "pods run with the sandbox (pause) image",
		},
		{
			name: "not planned, while pods still use a planned one",
			change: func(s scene) {
				s.state.Sandbox = customPause
				s.run("shop", pause).Sandbox = true
			},
			want: []string{"error wrong-sandbox " + customPause},
			says: "no pod can start",
		},
		{
			name: "planned",
			change: func(s scene) {
				s.state.Sandbox = customPause
				s.plan(customPause, resolver.Sandbox)
				s.store(customPause)
			},
		},
	})
}

func TestSandboxUnknown(t *testing.T) {
	runCases(t, []testCase{
		{
			name:   "a candidate is absent",
			change: func(s scene) { s.state.Sandbox = "" },
			want:   []string{"warning sandbox-unknown"},
			says:   "these candidates are not listed: " + oldPause + " |",
		},
		{
			name: "every candidate is present",
			change: func(s scene) {
				s.state.Sandbox = ""
				s.store(oldPause)
			},
		},
		{
			name: "dockershim uses kubeadm's",
			change: func(s scene) {
				s.state.Sandbox = ""
				s.useRuntime("docker", "20.10.7")
				s.want.Kubernetes = []string{"v1.23.0"}
			},
		},
		{
			name: "cri-dockerd has its own",
			change: func(s scene) {
				s.state.Sandbox = ""
				s.useRuntime("docker", "20.10.7")
			},
			want: []string{"warning sandbox-unknown"},
		},
	})
}
