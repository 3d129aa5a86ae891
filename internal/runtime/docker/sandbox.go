package docker

import (
	"context"
	"os/exec"
	"regexp"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/runtime/process"
)

const sandboxFlag = "pod-infra-container-image"

var flagDefault = regexp.MustCompile(`--` + sandboxFlag + ` .*\(default "([^"]+)"\)`)

// findSandbox asks the program that stands between the kubelet and Docker, since Docker knows of no
// sandbox. Before `kubeadm init` there is no dockershim to ask, and kubeadm will decide.
func findSandbox(ctx context.Context, info *node.Info) {
	shim, running := process.Named(release.CRIDockerd)
	if !running {
		shim, running = process.Named("kubelet")
		// With another runtime than its built-in one, the kubelet's flag chooses nothing.
		running = running && shim.Flag("container-runtime-endpoint") == "" && shim.Flag(sandboxFlag) != ""
	}
	if !running {
		return
	}
	if image := shim.Flag(sandboxFlag); image != "" {
		info.Sandbox = ref.Full(image)
		return
	}
	// The usage is printed whatever the exit status.
	usage, _ := exec.CommandContext(ctx, shim.Exe(), "--help").CombinedOutput()
	if m := flagDefault.FindSubmatch(usage); m != nil {
		info.Sandbox = ref.Full(string(m[1]))
	}
}
