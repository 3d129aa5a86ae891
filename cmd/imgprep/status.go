package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/ui/report"
)

func (p *program) statusCommand() *cli.Command {
	return &cli.Command{
		Name:  "status",
		Usage: "show the bundles that this node has loaded, and whether their images are still there",
		Description: "-o lock writes a receipt of what the node is proved to hold, for `imgprep pack --since`.\n" +
			"It gives no verdict: `imgprep check` does.",
		Flags:  []cli.Flag{formatFlag(report.Lock), socketFlag(), stateDirFlag()},
		Action: withArgs(0, 0, p.status),
	}
}

func (p *program) status(c *cli.Context) error {
	status, err := p.app.Status(c.Context, runtimeOptions(c))
	if err != nil {
		return err
	}
	return p.printer(formatOf(c)).Status(status)
}
