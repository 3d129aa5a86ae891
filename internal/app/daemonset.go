package app

import (
	"context"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/publish"
)

// DaemonSetOptions are the options of DaemonSet.
type DaemonSetOptions struct {
	Bundle string
	Keys   Keys
	// Site is where the bundle was pushed. Without one here or in the project file, the images keep their names.
	Site project.Site
}

// DaemonSet returns the YAML that makes every node of a running cluster pull a bundle's images.
func (a *App) DaemonSet(ctx context.Context, o DaemonSetOptions) ([]byte, error) {
	b, err := bundle.Open(ctx, a.Files, o.Bundle)
	if err != nil {
		return nil, err
	}
	defer b.Close()

	if o.Keys != nil {
		if err := a.checkSignature(b, o.Keys); err != nil {
			return nil, err
		}
	}
	if err := b.Lock.RequireImages(b.Name()); err != nil {
		return nil, err
	}

	site, err := a.findSite(o.Site, "")
	if err != nil {
		return nil, err
	}

	placed, err := namesToPull(b, site)
	if err != nil {
		return nil, err
	}
	return publish.DaemonSet(b.Lock, placed)
}

func namesToPull(b *bundle.Bundle, site *site) ([]publish.Placed, error) {
	if site != nil && !site.KeepsPaths {
		return publish.Place(b.Lock.Kubeadm, b.Images, site.Destination)
	}

	var placed []publish.Placed
	for _, member := range b.Images {
		placed = append(placed, publish.Placed{Member: member, To: member.Ref})
	}
	return placed, nil
}
