package main

import (
	"cmp"
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/ui/report"
)

func (p *program) lockCommand() *cli.Command {
	own := []cli.Flag{
		outputFileFlag("", variableFor("lock"), "write to `FILE`, as --lock does"),
		ownFlags.toggle("check",
			"write nothing, and exit 1 if the settings have changed or a tag has moved (--offline skips the tags)"),
		ownFlags.toggle("keep", "keep the digests of the images that are already locked"),
	}

	return &cli.Command{
		Name:        "lock",
		Usage:       "lock every image to its digests, in imgprep.lock",
		Description: "Each tag is looked up again, and what changed in the lock is printed.",
		Flags:       slices.Concat(own, requestFlags(), fetchFlags()),
		Action:      withArgs(0, 0, p.lock),
	}
}

func (p *program) lock(c *cli.Context) error {
	options := app.LockOptions{PlanOptions: planOptions(c), Keep: c.Bool("keep"), Stdout: p.stdout}
	// Both flags have one variable, and either of them beats that.
	if output := c.String("output"); output != os.Getenv(variableFor("lock")) {
		options.LockPath = cmp.Or(output, options.LockPath)
	}

	if output := c.String("output"); isFormatName(output) && !input.Exists(output) {
		if c.Bool("check") {
			return app.UsageErrorf("-o names the lock's file, and chooses no format; there is no file %s", output)
		}
		p.warnIfOnlyAName(output)
	}

	var changes lock.Changes
	var err error
	if c.Bool("check") {
		changes, err = p.app.CheckLock(c.Context, options.PlanOptions)
	} else {
		changes, err = p.app.Lock(c.Context, options)
	}

	// A failed check has both: the tags that moved, and the error that says so.
	if changes.Empty() {
		return err
	}
	return cmp.Or(p.printer(report.Text).Changes(changes), err)
}
