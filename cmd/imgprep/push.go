package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/fleet"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/registry"
	"github.com/imgprep/imgprep/internal/report"
)

func pushCommand() *cli.Command {
	return &cli.Command{
		Name:        "push",
		Usage:       "copy a bundle into a registry, under the names that kubeadm will ask for",
		ArgsUsage:   "[BUNDLE] REGISTRY",
		Description: "REGISTRY is HOST[:PORT][/PATH], with http:// before it if it has no TLS. Credentials are Docker's.",
		Flags:       append(connectionFlags(), formatFlag(), keyFlag()),
		Action:      runPush,
	}
}

func runPush(c *cli.Context) error {
	if err := wantArgs(c, 1, 2); err != nil {
		return err
	}
	args := append([]string{bundle.DefaultName}, c.Args().Slice()...)
	address, err := parseRegistry(args[len(args)-1])
	if err != nil {
		return err
	}
	client, err := newClient(c, nil)
	if err != nil {
		return err
	}
	defer client.Close()
	b, err := bundle.Open(c.Context, stdin, args[len(args)-2])
	if err != nil {
		return err
	}
	defer b.Close()
	placed, err := fleet.Place(b.Lock, b.Images, address.String())
	if err != nil {
		return err
	}
	if err := verifySeekable(c, b); err != nil {
		return err
	}
	job := registry.Pushing{Scheme: address.Scheme, Layer: b.Section, Progress: stderr.Progress()}
	result := report.Published{Registry: address.String()}
	for _, p := range placed {
		job.Uploads = append(job.Uploads, registry.Upload{Image: p.Member.Image, To: p.To})
		result.Images = append(result.Images, report.PublishedImage{Name: p.Name, As: p.To.String(), Digest: p.Whole().Digest.String()})
		if p.To.Digest != p.Ref.Digest {
			stderr.Warn("the bundle holds only some platforms of %s, so a pod must name it as %s", p.Name, p.To)
		}
	}
	pushed, err := client.Push(c.Context, job)
	if err != nil {
		return err
	}
	result.Blobs, result.Settings = &pushed, fleet.RepositorySettings(address.String(), fleet.Sandbox(placed), pushed.PlainHTTP)
	return printer(c).Published(result)
}

// parseRegistry refuses a bundle's name, which as a host would be looked up in DNS.
func parseRegistry(s string) (registry.Address, error) {
	if bundle.Exists(s) {
		return registry.Address{}, hint.Errorf("%s is a file, and no registry is given", s).Hint("the registry comes last, as in `imgprep push bundle.tar registry.example.com/k8s`")
	}
	address, err := registry.ParseAddress(s)
	if err == nil && !address.HasHost() {
		return address, hint.Errorf("a runtime would take %s for a user of Docker Hub", address.Host).Hint("give the host with its domain or its port")
	}
	return address, err
}

// verifySeekable is for the commands that read layers many times, and hand them on unhashed.
func verifySeekable(c *cli.Context, b *bundle.Bundle) error {
	if !b.Seekable() {
		return hint.Errorf("%s must read %s more than once, and it is compressed or a pipe", c.Command.Name, b.Name()).Hint("decompress it into a file first")
	}
	return verify(c, b)
}
