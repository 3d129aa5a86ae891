package app

import (
	"cmp"
	"context"
	"os"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/detect"
	"github.com/imgprep/imgprep/internal/node/runtime/ledger"
	"github.com/imgprep/imgprep/internal/verdict"
)

// DefaultStateDir is where a node's loads are recorded.
const DefaultStateDir = ledger.DefaultDir

// RuntimeOptions say where this host's runtime is. Both may be empty.
type RuntimeOptions struct {
	Socket   string
	StateDir string
	// beforeInstall: kubeadm is about to choose the runtime, so the one that the kubelet has now does not count.
	beforeInstall bool
}

// openRuntime finds the runtime that a kubelet of the Kubernetes version will use.
func (a *App) openRuntime(ctx context.Context, o RuntimeOptions, kubernetes string) (runtime.Runtime, error) {
	version, err := release.ParseVersion(kubernetes)
	hasDockershim := err == nil && release.HasDockershim(version)

	options := detect.Options{
		Socket:     o.Socket,
		StateDir:   a.stateDir(o),
		Dockershim: hasDockershim,
		Note:       a.Console.Note,
	}
	if endpoint := a.ProofHost().Kubelet.Runtime; endpoint.Source != "" && !o.beforeInstall {
		options.KubeletSocket = endpoint.Socket
	}
	return a.OpenRuntime(ctx, options)
}

// examineHost asks this host's runtime for each demand.
func examineHost(
	ctx context.Context, rt runtime.Runtime, want *verdict.Demands, host verdict.Host,
) (*node.State, error) {
	state, err := verdict.Examine(ctx, rt, want, host)
	if err != nil {
		return nil, err
	}

	state.Name = hostName()
	return state, nil
}

func hostName() string {
	name, _ := os.Hostname()
	return cmp.Or(name, "this host")
}

func (a *App) stateDir(o RuntimeOptions) string { return cmp.Or(o.StateDir, a.StateDir) }
