package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
)

func pruneCommand() *cli.Command {
	return &cli.Command{
		Name:      "prune",
		Usage:     "remove from this host the images of earlier bundles",
		ArgsUsage: "[BUNDLE|LOCK...]",
		Description: "An image goes only if imgprep loaded it, none of the given bundles or locks holds it,\n" +
			"and no container uses it. The node's sandbox image always stays.",
		Flags:  []cli.Flag{formatFlag(), socketFlag(), stateDirFlag(), own.toggle("dry-run", "say what would go, and remove nothing")},
		Action: runPrune,
	}
}

func runPrune(c *cli.Context) error {
	paths := c.Args().Slice()
	if len(paths) == 0 {
		paths = []string{bundle.DefaultName}
	}
	var keep []*lock.Lock
	for _, path := range paths {
		l, _, err := bundle.OpenLock(c.Context, stdin, path)
		if err != nil {
			return err
		}
		keep = append(keep, l)
	}
	rt, err := openRuntime(c, c.String("socket"), keep[0].Kubernetes[0])
	if err != nil {
		return err
	}
	defer rt.Close()
	pruned, err := load.Prune(c.Context, rt, keep, c.Bool("dry-run"))
	if err != nil {
		return err
	}
	return printer(c).Pruned(pruned)
}
