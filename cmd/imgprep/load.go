package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/input"
)

func (p *program) loadCommand() *cli.Command {
	return &cli.Command{
		Name:      "load",
		Usage:     "put bundles' images into this host's runtime, and prove that the kubelet finds them",
		ArgsUsage: "[BUNDLE...]",
		Description: "BUNDLE is a file, the parts of one, or - for standard input. " +
			"It may be compressed.\n" +
			"Exit 1 means that the node is not ready, as when the bundle lacks its sandbox image.",
		Flags: append(siteFlags("with --pull, name kubeadm's images as `REGISTRY` holds them"),
			ownFlags.toggle("pull", "have the runtime pull each image by its own settings; BUNDLE may be a lock"),
			formatFlag(),
			publicKeyFlag(),
			socketFlag(),
			stateDirFlag(),
			ownFlags.toggle("dry-run", "say what would change, and change nothing"),
			ownFlags.toggle("strict", "fail on warnings too"),
			ownFlags.toggle("alias-sandbox",
				"if the node's sandbox image is missing, tag the bundled pause image with its name"),
			nodeGroup.text("sandbox-image", "the node's sandbox `IMAGE`, if it cannot be read from the runtime"),
			nodeGroup.text("role", "load only the images of `ROLE`: control-plane or worker (default: the bundle's)"),
			ownFlags.toggle("replace", "let a name get other content than another loaded bundle has there"),
			ownFlags.list("exclude", "leave out the add-on images that match `PATTERN`"),
			ownFlags.list("accept",
				"accept the bundle's warnings about an image, a KIND/NAME or a file that matches `PATTERN`"),
		),
		Action: p.load,
	}
}

func (p *program) load(c *cli.Context) error {
	paths := bundleArgs(c)
	if c.Bool("pull") && c.NArg() == 0 && !app.IsBundle(paths[0]) && input.Exists(lock.FileName) {
		paths[0] = lock.FileName
	}

	result, err := p.app.Load(c.Context, app.LoadOptions{
		Pull:         c.Bool("pull"),
		Site:         siteOptions(c),
		Paths:        paths,
		Keys:         keysOf(c),
		Replace:      c.Bool("replace"),
		Exclude:      listValues(c, "exclude", project.SplitCommas),
		Runtime:      runtimeOptions(c),
		DryRun:       c.Bool("dry-run"),
		Strict:       c.Bool("strict"),
		AliasSandbox: c.Bool("alias-sandbox"),
		SandboxImage: c.String("sandbox-image"),
		Role:         c.String("role"),
		Accept:       listValues(c, "accept", project.SplitCommas),
	})
	if result == nil {
		return err
	}

	// A node that is not ready has both: what was loaded, and the error that says what is missing.
	return errors.Join(p.printer(formatOf(c)).Loaded(result), err)
}
