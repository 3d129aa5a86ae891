package main

import (
	"errors"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/ref"
)

func loadCommand() *cli.Command {
	return &cli.Command{
		Name:      "load",
		Usage:     "load a bundle into this host's runtime, and prove that the kubelet will find each image",
		ArgsUsage: "[BUNDLE]",
		Description: "BUNDLE is a file, the parts of one, or - for standard input. It may be compressed with gzip or zstd.\n" +
			"Exit 1 means that the node is not ready, as when the bundle lacks its sandbox image.",
		Flags: []cli.Flag{
			formatFlag(), keyFlag(), socketFlag(), stateDirFlag(),
			own.toggle("dry-run", "say what would change, and change nothing"),
			own.toggle("alias-sandbox", "if the node's sandbox image is missing, give its name to the bundled pause image"),
			nodeGroup.text("sandbox-image", "the node's sandbox `IMAGE`, where it cannot be read from the runtime"),
		},
		Action: runLoad,
	}
}

func runLoad(c *cli.Context) error {
	opts := load.Options{DryRun: c.Bool("dry-run"), AliasSandbox: c.Bool("alias-sandbox"), Progress: stderr.Progress()}
	if image := c.String("sandbox-image"); image != "" {
		name, err := ref.Parse(image)
		if err != nil {
			return usageError(c, "--sandbox-image: %w", err)
		}
		opts.Sandbox = name.String()
	}
	b, err := openBundle(c)
	if err != nil {
		return err
	}
	defer b.Close()
	// A stream can be read only once. Its signature covers each layer's digest, which the load checks.
	if c.IsSet("key") && b.Seekable() {
		err = verify(c, b)
	} else {
		err = checkSignature(c, b)
	}
	if err != nil {
		return err
	}
	rt, err := openRuntime(c, c.String("socket"), b.Lock.Kubernetes[0])
	if err != nil {
		return err
	}
	defer rt.Close()
	result, err := load.Load(c.Context, rt, b, opts)
	if result == nil {
		return err
	}
	for _, warning := range result.Warnings {
		stderr.Warn("%s", warning)
	}
	return errors.Join(printer(c).Loaded(result), err)
}
