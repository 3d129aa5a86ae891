package app

import (
	"context"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/fleet"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/registry"
	"github.com/imgprep/imgprep/internal/report"
)

// PushOptions are the options of Push.
type PushOptions struct {
	Bundle BundleOptions
	// To is the registry, as [SCHEME://]HOST[:PORT][/PATH].
	To       string
	Registry RegistryOptions
}

// Push copies a bundle into a registry, under the names that kubeadm will ask for.
func (a *App) Push(ctx context.Context, o PushOptions) (*report.Published, error) {
	address, err := parseRegistry(o.To)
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

	placed, err := fleet.Place(b.Lock, b.Images, address.String())
	if err != nil {
		return nil, err
	}
	if err := a.verifySeekable(ctx, "push", b, o.Bundle.KeyFile); err != nil {
		return nil, err
	}

	job := registry.Pushing{Scheme: address.Scheme, Layer: b.Section, Progress: a.Console.Progress()}
	for _, img := range placed {
		job.Uploads = append(job.Uploads, registry.Upload{Image: img.Image, To: img.To})
		if img.To.Digest != img.Ref.Digest {
			a.Console.Warn("the bundle holds only some platforms of %s, so a pod must name it as %s", img.Name, img.To)
		}
	}

	pushed, err := client.Push(ctx, job)
	if err != nil {
		return nil, err
	}
	return describePush(address.String(), placed, pushed), nil
}

func describePush(repository string, placed []fleet.Placed, pushed registry.Pushed) *report.Published {
	result := &report.Published{
		Registry: repository,
		Blobs:    &pushed,
		Settings: fleet.RepositorySettings(repository, fleet.Sandbox(placed), pushed.PlainHTTP),
	}
	for _, img := range placed {
		result.Images = append(result.Images, report.PublishedImage{
			Name:   img.Name,
			As:     img.To.String(),
			Digest: img.Whole().Digest.String(),
		})
	}
	return result
}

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
