package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/ui/report"
)

func (p *program) inspectCommand() *cli.Command {
	return &cli.Command{
		Name:      "inspect",
		Usage:     "show what a bundle holds, without reading its layers",
		ArgsUsage: "[BUNDLE]",
		Flags:     []cli.Flag{formatFlag(report.CycloneDX), ownKeyFlag("inspect")},
		Action:    withArgs(0, 1, p.inspect),
	}
}

func (p *program) inspect(c *cli.Context) error {
	b, err := p.app.Inspect(c.Context, bundleOptions(c, bundleArg(c)))
	if err != nil {
		return err
	}
	return p.printer(formatOf(c)).Bundle(b, describeBuild().Version)
}
