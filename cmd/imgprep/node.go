package main

import (
	"cmp"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/runtime"
	"github.com/imgprep/imgprep/internal/runtime/detect"
	"github.com/imgprep/imgprep/internal/runtime/ledger"
)

func socketFlag() cli.Flag {
	return nodeGroup.text("socket", "the runtime's socket, `PATH` (default: the usual sockets, and crictl.yaml)")
}

func stateDirFlag() cli.Flag {
	return nodeGroup.textOr("state-dir", ledger.DefaultDir, "the `FOLDER` that records what was loaded into Docker and CRI-O")
}

// openRuntime finds the runtime that a kubelet of the Kubernetes version will use.
func openRuntime(c *cli.Context, socket, kubernetes string) (runtime.Runtime, error) {
	v, err := release.ParseVersion(kubernetes)
	return detect.Open(c.Context, detect.Options{
		Socket: socket, StateDir: cmp.Or(c.String("state-dir"), ledger.DefaultDir), Dockershim: err == nil && release.HasDockershim(v),
	})
}

// hostState reads this host's images and containers.
func hostState(c *cli.Context, socket, kubernetes string) (*node.State, error) {
	rt, err := openRuntime(c, socket, kubernetes)
	if err != nil {
		return nil, err
	}
	defer rt.Close()
	state, err := rt.State(c.Context)
	if err != nil {
		return nil, err
	}
	name, _ := os.Hostname()
	state.Name = cmp.Or(name, "this host")
	return state, nil
}
