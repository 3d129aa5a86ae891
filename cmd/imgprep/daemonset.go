package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/fleet"
)

func daemonSetCommand() *cli.Command {
	return &cli.Command{
		Name:      "daemonset",
		Usage:     "print a DaemonSet that has every node of a running cluster pull a bundle's images",
		ArgsUsage: "[BUNDLE]",
		Description: "The images keep their names, which suits nodes that have `serve` as their mirror.\n" +
			"After `push`, give --registry. Pipe the output to `kubectl apply -f -`.",
		Flags:  []cli.Flag{own.text("registry", "name the images as `REGISTRY` holds them after push")},
		Action: runDaemonSet,
	}
}

func runDaemonSet(c *cli.Context) error {
	b, err := openBundle(c)
	if err != nil {
		return err
	}
	defer b.Close()
	var placed []fleet.Placed
	if name := c.String("registry"); name != "" {
		address, err := parseRegistry(name)
		if err != nil {
			return err
		}
		if placed, err = fleet.Place(b.Lock, b.Images, address.String()); err != nil {
			return err
		}
	} else {
		for _, img := range b.Images {
			placed = append(placed, fleet.Placed{Member: img, To: img.Ref})
		}
	}
	objects, err := fleet.DaemonSet(b.Lock, placed)
	if err == nil {
		_, err = c.App.Writer.Write(objects)
	}
	return err
}
