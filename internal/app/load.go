package app

import (
	"context"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/verdict"
)

// LoadOptions are the options of Load.
type LoadOptions struct {
	// Paths are those of the bundles.
	Paths        []string
	Keys         Keys
	Runtime      RuntimeOptions
	DryRun       bool
	Strict       bool
	AliasSandbox bool
	Replace      bool
	// SandboxImage is used where the runtime does not tell its own.
	SandboxImage string
	// Role, if not empty, leaves out the images that only another role needs.
	Role string
	// Exclude has patterns of the add-ons that are left out, and Accept of the doubts that are dropped.
	Exclude, Accept []string
	// Pull has the runtime pull the images, from Site if that is set. The one path may then be a lock.
	Pull bool
	Site project.Site
}

// Load puts a bundle's images into this host's runtime. It returns both a result and an error if it
// loaded what it could, and the node is still not ready.
func (a *App) Load(ctx context.Context, o LoadOptions) (*load.Result, error) {
	options := load.Options{
		DryRun:       o.DryRun,
		Strict:       o.Strict,
		AliasSandbox: o.AliasSandbox,
		Filter:       verdict.Filter{Role: o.Role, SandboxImage: o.SandboxImage, Exclude: o.Exclude, Accept: o.Accept},
		Replaces:     o.Replace,
		StateDir:     a.stateDir(o.Runtime),
		IsTrusted:    o.Keys != nil,
		Host:         a.ProofHost(),
		Progress:     a.Console.Progress(),
	}
	if _, err := ref.Parse(o.SandboxImage); o.SandboxImage != "" && err != nil {
		return nil, UsageErrorf("--sandbox-image: %w", err)
	}

	if o.Pull {
		return a.pull(ctx, o, options)
	}

	b, err := bundle.OpenSet(ctx, a.Files, o.Paths)
	if err != nil {
		return nil, err
	}
	defer b.Close()

	if err := b.Lock.RequireImages(b.Name()); err != nil {
		return nil, err
	}
	for _, one := range b.Bundles {
		if err := a.verifyBeforeLoad(ctx, one, o.Keys); err != nil {
			return nil, err
		}
	}

	rt, err := a.openRuntime(ctx, o.Runtime, lock.FirstVersion(b.Lock.Kubernetes))
	if err != nil {
		return nil, err
	}
	defer rt.Close()

	result, err := load.Load(ctx, rt, b, options)
	if result == nil {
		return nil, err
	}
	a.warn(result.Warnings)
	return result, err
}

func (a *App) pull(ctx context.Context, o LoadOptions, options load.Options) (*load.Result, error) {
	if o.AliasSandbox {
		return nil, UsageErrorf("--alias-sandbox needs a bundle's pause image, and --pull takes none from it")
	}

	site, err := a.findSite(o.Site, "")
	if err != nil {
		return nil, err
	}
	site.addTo(&options.Filter)

	if len(bundle.Distinct(o.Paths)) > 1 {
		return nil, UsageErrorf("--pull takes one bundle or lock at a time")
	}
	name := input.Name(o.Paths[0])
	l, signers, err := a.readLockAndSigners(ctx, BundleOptions{Path: o.Paths[0], Keys: o.Keys})
	if err != nil {
		return nil, err
	}
	if err := l.RequireImages(name); err != nil {
		return nil, err
	}

	rt, err := a.openRuntime(ctx, o.Runtime, lock.FirstVersion(l.Kubernetes))
	if err != nil {
		return nil, err
	}
	defer rt.Close()

	if o.DryRun {
		a.Console.Note("a dry run pulls nothing, so it does not show that the pulls will work")
	}
	result, err := load.Pull(ctx, rt, lock.Given{File: name, Lock: l}, signers, options)
	if result != nil {
		a.warn(result.Warnings)
	}
	return result, err
}

// verifyBeforeLoad hashes a whole file first if a signature is required. A stream can be read only
// once; its signature covers each layer's digest, which the load checks.
func (a *App) verifyBeforeLoad(ctx context.Context, b *bundle.Bundle, keys Keys) error {
	if keys != nil && b.Seekable() {
		return a.verify(ctx, b, keys)
	}
	return a.checkSignature(b, keys)
}
