package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
)

func (p *program) daemonSetCommand() *cli.Command {
	return &cli.Command{
		Name:      "daemonset",
		Usage:     "print a DaemonSet that makes every node of a running cluster pull a bundle's images",
		ArgsUsage: "[BUNDLE]",
		Description: "The images keep their names, which suits nodes that have `serve` as their mirror.\n" +
			"After `push`, give --registry. Pipe the output to `kubectl apply -f -`.",
		Flags:  append(siteFlags("name the images as `REGISTRY` holds them after push"), ownKeyFlag("daemonset")),
		Action: withArgs(0, 1, p.daemonSet),
	}
}

func (p *program) daemonSet(c *cli.Context) error {
	options := app.DaemonSetOptions{Bundle: bundleArg(c), Keys: keysOf(c), Site: siteOptions(c)}
	objects, err := p.app.DaemonSet(c.Context, options)
	if err != nil {
		return err
	}

	_, err = p.stdout.Write(objects)
	return err
}
