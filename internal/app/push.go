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
	Bundles []string
	Keys    Keys
	// Site has the registry as [SCHEME://]HOST[:PORT][/PATH]. Without that, it is the project file's.
	Site     project.Site
	Registry RegistryOptions
	// DryRun, Replace and SettingsDir are as in publish.Push.
	DryRun, Replace bool
	SettingsDir     string
}

// Push copies bundles into a registry, under the names that kubeadm will ask for.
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

	bundles, err := bundle.OpenSet(ctx, a.Files, o.Bundles)
	if err != nil {
		return nil, err
	}
	defer bundles.Close()

	push := publish.Push{
		Client: client, Address: site.address, To: site.Destination,
		DryRun: o.DryRun, Replaces: o.Replace, SettingsDir: o.SettingsDir,
		Progress: a.Console.Progress(), Warn: a.Console.Warn,
	}
	if o.Registry.CAFile != "" {
		push.Access.CAFile, _ = filepath.Abs(o.Registry.CAFile) // It has just been read.
		push.Access.CA = client.CA.Data
	}
	return push.Run(ctx, bundles, func() error { return a.verifyToPublish(ctx, "push", bundles, o.Keys) })
}

// verifyToPublish is for the commands that read layers many times, and pass them on unhashed.
func (a *App) verifyToPublish(ctx context.Context, command string, bundles *bundle.Set, keys Keys) error {
	for _, b := range bundles.Bundles {
		if err := a.admitToPublish(command, b, keys); err != nil {
			return err
		}
	}

	defer a.Console.EndProgress()
	return bundles.Verify(ctx, a.Console.Progress())
}

func (a *App) admitToPublish(command string, b *bundle.Bundle, keys Keys) error {
	if !b.Seekable() {
		return hint.Errorf("%s must read %s more than once, and it is compressed or a pipe", command, b.Name()).
			Hint("decompress it into a file first")
	}
	return a.checkSignature(b, keys)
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
		return registry.Address{}, hint.Errorf("a runtime would read %s as a user name on Docker Hub", address.Host).
			Hint("give the host with its domain or its port")
	}
	return address, nil
}
