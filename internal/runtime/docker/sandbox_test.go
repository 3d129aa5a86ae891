package docker

import (
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/process"
)

func TestSandboxImage(t *testing.T) {
	cases := []struct {
		name    string
		running []string
		want    string
	}{
		{name: "before kubeadm init"},
		{
			name:    "dockershim's flag, in full form",
			running: []string{"kubelet --pod-infra-container-image=lab/pause:1"},
			want:    "docker.io/lab/pause:1",
		},
		{name: "a kubelet without the flag", running: []string{"kubelet"}},
		{
			name:    "a kubelet on another runtime",
			running: []string{"kubelet --container-runtime-endpoint=unix:///x --pod-infra-container-image=a.io/p:1"},
		},
		{
			name: "cri-dockerd comes before the kubelet",
			running: []string{
				"kubelet --pod-infra-container-image=a.io/pause:1",
				"cri-dockerd --pod-infra-container-image a.io/pause:2",
			},
			want: "a.io/pause:2",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			if got := sandboxImage(t.Context(), among(c.running)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func among(commandLines []string) processFinder {
	return func(program string) (process.Process, bool) {
		for _, line := range commandLines {
			if args := strings.Fields(line); args[0] == program {
				return process.Process{Args: args}, true
			}
		}
		return process.Process{}, false
	}
}

func TestDefaultSandbox(t *testing.T) {
	const otherFlag = `      --network-plugin string   The plugin (default "cni")` + "\n"
	const flag = `      --pod-infra-container-image string   The image (default "registry.k8s.io/pause:3.9")` + "\n"

	if got := defaultSandbox([]byte(otherFlag + flag + otherFlag)); got != "registry.k8s.io/pause:3.9" {
		t.Errorf("got %q", got)
	}
	if got := defaultSandbox([]byte(otherFlag)); got != "" {
		t.Errorf("without the flag, got %q", got)
	}
}
