package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/plan/project"
)

func (p *program) pruneCommand() *cli.Command {
	return &cli.Command{
		Name:      "prune",
		Usage:     "remove the images of earlier bundles from this host",
		ArgsUsage: "[BUNDLE|LOCK...]",
		Description: "An image is removed only if imgprep loaded it for a bundle with the name of a given one,\n" +
			"no given bundle and no bundle of another name holds it, and no container uses it.\n" +
			"The node's sandbox image always stays.",
		Flags: []cli.Flag{
			formatFlag(),
			socketFlag(),
			stateDirFlag(),
			&cli.BoolFlag{
				Name: "all", Usage: "also remove the bundles of other names", DisableDefaultText: true,
				EnvVars: []string{variableFor("prune-all")},
			},
			&cli.StringSliceFlag{
				Name: "k8s", Usage: "of a bundle for several releases, keep only `VERSION`; it may be repeated",
				EnvVars: []string{variableFor("prune-k8s")}, // IMGPREP_K8S is for pack, and must not remove more.
			},
			ownKeyFlag("prune"),
			ownFlags.toggle("dry-run", "say what would be removed, and remove nothing"),
		},
		Action: p.prune,
	}
}

func (p *program) prune(c *cli.Context) error {
	pruned, err := p.app.Prune(c.Context, app.PruneOptions{
		Keep:       c.Args().Slice(),
		Runtime:    runtimeOptions(c),
		Keys:       keysOf(c),
		All:        c.Bool("all"),
		Kubernetes: listValues(c, "k8s", project.SplitCommas),
		DryRun:     c.Bool("dry-run"),
	})
	if err != nil {
		return err
	}
	return p.printer(formatOf(c)).Pruned(pruned)
}
