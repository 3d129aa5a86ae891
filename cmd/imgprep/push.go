package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/bundle"
)

func (p *program) pushCommand() *cli.Command {
	return &cli.Command{
		Name:      "push",
		Usage:     "copy a bundle into a registry, under the names that kubeadm will ask for",
		ArgsUsage: "[BUNDLE] REGISTRY",
		Description: "REGISTRY is HOST[:PORT][/PATH], with http:// before it if it has no TLS. " +
			"Credentials come from `docker login`.",
		Flags:  append(connectionFlags(), formatFlag(), publicKeyFlag()),
		Action: p.push,
	}
}

func (p *program) push(c *cli.Context) error {
	if err := wantArgs(c, 1, 2); err != nil {
		return err
	}
	path := bundle.DefaultName
	if c.NArg() == 2 {
		path = c.Args().First()
	}

	published, err := p.app.Push(c.Context, app.PushOptions{
		Bundle:   bundleOptions(c, path),
		To:       c.Args().Get(c.NArg() - 1),
		Registry: registryOptions(c),
	})
	if err != nil {
		return err
	}
	return p.printer(formatOf(c)).Published(*published)
}
