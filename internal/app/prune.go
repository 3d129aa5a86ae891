package app

import (
	"context"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// PruneOptions are the options of Prune.
type PruneOptions struct {
	// Keep has the paths of the bundles and locks whose images stay. It defaults to bundle.tar.
	Keep    []string
	Keys    Keys
	Runtime RuntimeOptions
	// DryRun, All and Kubernetes are as in load.PruneOptions.
	DryRun, All bool
	Kubernetes  []string
}

// Prune removes the images of earlier bundles from this host.
func (a *App) Prune(ctx context.Context, o PruneOptions) (*load.Pruned, error) {
	options := load.PruneOptions{DryRun: o.DryRun, All: o.All, Kubernetes: o.Kubernetes,
		StateDir: a.stateDir(o.Runtime)}
	if len(o.Keep) == 0 {
		options.Assumed = bundle.DefaultName
		o.Keep = []string{bundle.DefaultName}
	}

	var keep []*lock.Lock
	var versions []string
	for _, path := range bundle.Distinct(o.Keep) {
		l, err := a.readSignedLock(ctx, BundleOptions{Path: path, Keys: o.Keys})
		if err != nil {
			return nil, err
		}
		if err := l.RequireImages(path); err != nil { // It would keep none.
			return nil, err
		}

		keep = append(keep, l)
		versions = append(versions, l.Kubernetes...)
	}

	rt, err := a.openRuntime(ctx, o.Runtime, lock.FirstVersion(versions))
	if err != nil {
		return nil, err
	}
	defer rt.Close()

	pruned, err := load.Prune(ctx, rt, keep, options)
	if err != nil {
		return nil, err
	}
	a.warn(pruned.Warnings)
	if len(pruned.Spared) > 0 {
		const namesShown = 3
		a.Console.Note("these images are kept, since an earlier imgprep loaded them and another bundle may need "+
			"them: %s; to remove them, name every bundle that is in use, "+
			"and give --all", phrase.Some(pruned.Spared, namesShown))
	}
	return pruned, nil
}
