package app

import (
	"context"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node/cluster"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/starter"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// InitOptions say what a first project is made from.
type InitOptions struct {
	// Given goes before what the directory holds.
	Given               project.Settings
	Cluster             bool
	Kubeconfig, Context string
}

// Init writes imgprep.yaml into the working directory, and returns the files that it has written.
func (a *App) Init(ctx context.Context, o InitOptions) ([]string, error) {
	if err := starter.RequireNone(); err != nil {
		return nil, err
	}

	var p *starter.Project
	var err error
	if o.Cluster {
		p, err = a.projectOfCluster(ctx, o)
	} else if err = checkGiven(o.Given); err == nil {
		p, err = starter.FromDirectory(o.Given)
	}
	if err != nil {
		return nil, err
	}

	written, err := p.Write()
	if err != nil {
		return nil, err
	}
	a.warn(p.Warnings)
	return written, nil
}

// checkGiven refuses a mistyped flag before it gets into a file, which a second init would not replace.
func checkGiven(given project.Settings) error {
	if given.Config == input.StdinPath {
		return UsageErrorf("--config takes a file here, since imgprep.yaml will name it")
	}
	if len(given.Arch) == 0 || ref.HasAll(given.Arch) {
		return nil
	}
	_, err := ref.ParseArches(given.Arch)
	return err
}

func (a *App) projectOfCluster(ctx context.Context, o InitOptions) (*starter.Project, error) {
	nodes, configMap, err := cluster.ReadAll(ctx, o.Kubeconfig, o.Context)
	if err != nil {
		return nil, err
	}

	states, notes := nodes.States()
	if len(states) == 0 {
		return nil, hint.Errorf("the cluster has no Linux node").Hint("check what `kubectl get nodes` lists")
	}
	for _, note := range notes {
		a.Console.Note("%s", note)
	}
	return starter.FromCluster(states, nodes.Idle(), configMap)
}
