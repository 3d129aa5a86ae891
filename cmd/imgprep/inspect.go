package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/report"
)

func inspectCommand() *cli.Command {
	return &cli.Command{
		Name:      "inspect",
		Usage:     "show what a bundle holds, from its head alone",
		ArgsUsage: "[BUNDLE]",
		Flags:     []cli.Flag{formatFlag(report.CycloneDX)},
		Action: func(c *cli.Context) error {
			b, err := openBundle(c)
			if err != nil {
				return err
			}
			defer b.Close()
			if err := b.CheckFrame(); err != nil {
				stderr.Warn("%v", err)
			}
			return printer(c).Bundle(b)
		},
	}
}
