package app

import (
	"context"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/cluster"
	"github.com/imgprep/imgprep/internal/node/listing"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/verdict"
)

// readNodes reads the nodes of a cluster, or those that saved output describes.
func (a *App) readNodes(ctx context.Context, o CheckOptions, expected expectation) ([]*node.State, error) {
	demands, err := expected.demands(nil)
	if err != nil {
		return nil, err
	}

	var states []*node.State
	var notes []string
	if o.Cluster {
		states, notes, err = readCluster(ctx, o, demands)
	} else {
		states, notes, err = a.readSaved(o.From, demands)
	}
	for _, note := range notes {
		a.Console.Note("%s", note)
	}

	if err == nil && len(states) == 0 {
		return nil, hint.Errorf("there is no Linux node to check").
			Hint("check that `kubectl get nodes` lists some, and that pods are scheduled on them")
	}
	return states, err
}

func (a *App) readSaved(paths []string, demands *verdict.Demands) ([]*node.State, []string, error) {
	saved := listing.Reader{Runtimes: demands.Runtimes, Planned: demands.Names()}
	for _, path := range paths {
		file, err := a.Files.Read(path, input.MaxInput)
		if err != nil {
			return nil, nil, err
		}
		if err := saved.Read(file.Name, file.Data); err != nil {
			return nil, nil, err
		}
	}

	a.Console.Note("saved output cannot show lost layers or which sandbox (pause) image is set; " +
		"`imgprep check` on the node can")
	return saved.States()
}

// readCluster reads no more pods than may be judged.
func readCluster(ctx context.Context, o CheckOptions, demands *verdict.Demands) ([]*node.State, []string, error) {
	namespaces, areAll := demands.Namespaces()
	nodes, err := cluster.Read(ctx, cluster.Query{
		Kubeconfig: o.Kubeconfig,
		Context:    o.Context,
		Namespaces: namespaces,
		Everywhere: o.AllNamespaces || !areAll,
	})
	if err != nil {
		return nil, nil, err
	}

	states, notes := nodes.States()
	return states, notes, nil
}
