package app

import (
	"context"
	"path/filepath"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// PushOptions are the options of Push.
type PushOptions struct {
	Bundle BundleOptions
	// Site has the registry as [SCHEME://]HOST[:PORT][/PATH]. Without that, it is the project file's.
	Site     project.Site
	Registry RegistryOptions
	// DryRun, Replace and SettingsDir are as in publish.Push.
	DryRun, Replace bool
	SettingsDir     string
}

// Push copies a bundle into a registry, under the names that kubeadm will ask for.
func (a *App) Push(ctx context.Context, o PushOptions) (*publish.Published, error) {
	site, err := a.requireSite(o.Site, "")
	if err != nil {
		return nil, err
	}
	client, err := a.newClient(o.Registry, nil)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	b, err := bundle.Open(ctx, a.Files, o.Bundle.Path)
	if err != nil {
		return nil, err
	}
	defer b.Close()

	push := publish.Push{
		Client: client, Address: site.address, To: site.Destination,
		DryRun: o.DryRun, Replaces: o.Replace, SettingsDir: o.SettingsDir,
		Progress: a.Console.Progress(), Warn: a.Console.Warn,
	}
	if o.Registry.CAFile != "" {
		push.Access.CAFile, _ = filepath.Abs(o.Registry.CAFile) // It has just been read.
		push.Access.CA = client.CA.Data
	}
	return push.Run(ctx, b, func() error { return a.verifySeekable(ctx, "push", b, o.Bundle.Keys) })
}

// IsBundle reports whether an argument names one, and not a registry.
func IsBundle(argument string) bool { return argument == input.StdinPath || bundle.Exists(argument) }

// parseRegistry refuses a bundle's name, which as a host would be looked up in DNS.
func parseRegistry(s string) (registry.Address, error) {
	if bundle.Exists(s) {
		return registry.Address{}, hint.Errorf("%s is a file, and no registry is given", s).
			Hint("the registry comes last, as in `imgprep push bundle.tar registry.example.com/k8s`")
	}

	address, err := registry.ParseAddress(s)
	if err != nil {
		return registry.Address{}, err
	}
	if !address.HasHost() {
		return registry.Address{}, hint.Errorf("a runtime would take %s for a user of Docker Hub", address.Host).
			Hint("give the host with its domain or its port")
	}
	return address, nil
}
