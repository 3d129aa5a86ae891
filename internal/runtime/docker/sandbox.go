package docker

import (
	"context"
	"os/exec"
	"regexp"

	"github.com/imgprep/imgprep/internal/process"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
)

const sandboxFlag = "pod-infra-container-image"

var sandboxFlagDefault = regexp.MustCompile(`--` + sandboxFlag + ` .*\(default "([^"]+)"\)`)

// processFinder returns a running process of a program, as process.Named does.
type processFinder func(program string) (process.Process, bool)

// sandboxImage asks the shim between the kubelet and Docker, since Docker knows of no sandbox. It returns
// "" if none runs: before `kubeadm init` there is no dockershim to ask, and kubeadm will decide.
func sandboxImage(ctx context.Context, find processFinder) string {
	if shim, running := find(release.CRIDockerd); running {
		return criDockerdSandbox(ctx, shim)
	}
	if kubelet, running := find("kubelet"); running {
		return dockershimSandbox(kubelet)
	}
	return ""
}

func criDockerdSandbox(ctx context.Context, shim process.Process) string {
	if image := shim.Flag(sandboxFlag); image != "" {
		return ref.Full(image)
	}

	usage, _ := exec.CommandContext(ctx, shim.Exe(), "--help").CombinedOutput() // It is printed at any exit status.
	return defaultSandbox(usage)
}

// defaultSandbox reads the output of `cri-dockerd --help`.
func defaultSandbox(usage []byte) string {
	match := sandboxFlagDefault.FindSubmatch(usage)
	if match == nil {
		return ""
	}
	return ref.Full(string(match[1]))
}

func dockershimSandbox(kubelet process.Process) string {
	// With another runtime than its built-in one, the kubelet's flag chooses nothing.
	usesDockershim := kubelet.Flag("container-runtime-endpoint") == ""
	image := kubelet.Flag(sandboxFlag)
	if !usesDockershim || image == "" {
		return ""
	}
	return ref.Full(image)
}
