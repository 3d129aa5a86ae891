package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/input"
)

func keyFlag() cli.Flag {
	return own.text("key", "require a signature by one of the SSH public keys in `FILE`")
}

func verifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "hash all of a bundle, and exit 1 if it is damaged",
		ArgsUsage: "[BUNDLE]",
		Flags:     []cli.Flag{formatFlag(), keyFlag()},
		Action: func(c *cli.Context) error {
			b, err := openBundle(c)
			if err != nil {
				return err
			}
			defer b.Close()
			if err := verify(c, b); err != nil {
				return err
			}
			return printer(c).Verified(b, c.String("key") != "")
		},
	}
}

func verify(c *cli.Context, b *bundle.Bundle) error {
	defer stderr.EndProgress()
	if err := checkSignature(c, b); err != nil {
		return err
	}
	return b.Verify(c.Context, stderr.Progress())
}

// checkSignature refuses an empty --key, which an unset shell variable would give.
func checkSignature(c *cli.Context, b *bundle.Bundle) (err error) {
	var trusted *bundle.PublicKeys
	if c.IsSet("key") {
		file, err := stdin.Read(c.String("key"), input.MaxSettings)
		if err != nil {
			return err
		}
		if trusted, err = bundle.ParsePublicKeys(file); err != nil {
			return err
		}
	}
	return b.CheckSignature(trusted)
}
