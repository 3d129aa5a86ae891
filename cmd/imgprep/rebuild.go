package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
)

func (p *program) rebuildCommand() *cli.Command {
	return &cli.Command{
		Name:      "rebuild",
		Usage:     "make the whole bundle from a delta and its base, or from a compact bundle",
		ArgsUsage: "DELTA",
		Description: "The result is what pack would have written without --since and --binary, byte for byte. " +
			"It needs no network.\n--key is for the delta, whose signature covers all that is taken from the base.",
		Flags: []cli.Flag{
			outputFileFlag("", variableFor("output-file"), "write to `FILE`, or with - to standard output"),
			ownFlags.text("base", "the whole bundle, `OLD`, that the delta builds on"),
			publicKeyFlag(),
		},
		Action: withArgs(1, 1, p.rebuild),
	}
}

func (p *program) rebuild(c *cli.Context) error {
	options := app.RebuildOptions{
		BundleOptions: bundleOptions(c, c.Args().First()),
		Base:          c.String("base"),
		Output:        c.String("output"),
		Stdout:        p.stdout,
	}
	if options.Output == "" {
		return app.UsageErrorf("rebuild needs -o NEW, and for a delta --base OLD")
	}
	if err := p.checkStream(options.Output, 0); err != nil {
		return err
	}
	p.warnIfOnlyAName(options.Output)

	packed, err := p.app.Rebuild(c.Context, options)
	if err != nil {
		return err
	}
	return p.printPacked(options.Output, packed)
}
