package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
)

func (p *program) diffCommand() *cli.Command {
	return &cli.Command{
		Name:      "diff",
		Usage:     "show what changes between two versions, locks or bundles",
		ArgsUsage: "A B",
		Description: "The settings flags apply to a side that is a version, and --key to each that is a bundle. " +
			"Without --exit-code, the exit code is 0 whether or not anything differs.",
		Flags: append(versionlessFlags(), formatFlag(), caFileFlag(), cacheDirFlag(),
			ownFlags.toggle("exit-code", "exit 1 if anything differs"), ownKeyFlag("diff")),
		Action: withArgs(2, 2, p.diff),
	}
}

func (p *program) diff(c *cli.Context) error {
	changes, err := p.app.Diff(c.Context, app.DiffOptions{
		PlanOptions: planOptions(c),
		From:        c.Args().Get(0),
		To:          c.Args().Get(1),
		Keys:        keysOf(c),
	})
	if err != nil {
		return err
	}
	if err := p.printer(formatOf(c)).Changes(changes); err != nil {
		return err
	}
	if c.Bool("exit-code") && !changes.Empty() {
		return errReported
	}
	return nil
}
