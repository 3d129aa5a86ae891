package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
)

func (p *program) pruneCommand() *cli.Command {
	return &cli.Command{
		Name:      "prune",
		Usage:     "remove the images of earlier bundles from this host",
		ArgsUsage: "[BUNDLE|LOCK...]",
		Description: "An image is removed only if imgprep loaded it, none of the given bundles or locks holds it,\n" +
			"and no container uses it. The node's sandbox image always stays.",
		Flags: []cli.Flag{
			formatFlag(),
			socketFlag(),
			stateDirFlag(),
			ownFlags.toggle("dry-run", "say what would be removed, and remove nothing"),
		},
		Action: p.prune,
	}
}

func (p *program) prune(c *cli.Context) error {
	pruned, err := p.app.Prune(c.Context, app.PruneOptions{
		Keep:    c.Args().Slice(),
		Runtime: runtimeOptions(c),
		DryRun:  c.Bool("dry-run"),
	})
	if err != nil {
		return err
	}
	return p.printer(formatOf(c)).Pruned(pruned)
}
