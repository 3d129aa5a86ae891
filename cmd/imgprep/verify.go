package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
)

func publicKeyFlag() cli.Flag {
	return ownFlags.list("key", keyUsage)
}

const keyUsage = "require a signature by one of the SSH public keys in `FILE`; repeat it to require several signers"

// ownKeyFlag is --key with a variable of the command's own, so that IMGPREP_KEY, which is set for the bundles that
// are loaded, does not keep it from reading any other.
func ownKeyFlag(command string) cli.Flag {
	variable := variableFor(command + "-key")
	return &cli.StringSliceFlag{Name: "key", Usage: keyUsage, EnvVars: []string{variable}, KeepSpace: true}
}

func keysOf(c *cli.Context) app.Keys {
	if !c.IsSet("key") {
		return nil
	}
	if keys := c.StringSlice("key"); len(keys) > 0 {
		return keys
	}
	return app.Keys{""} // An empty variable must not lift the requirement.
}

func bundleOptions(c *cli.Context, path string) app.BundleOptions {
	return app.BundleOptions{Path: path, Keys: keysOf(c)}
}

func (p *program) verifyCommand() *cli.Command {
	return &cli.Command{
		Name:      "verify",
		Usage:     "hash all of a bundle, and exit 1 if it is damaged",
		ArgsUsage: "[BUNDLE]",
		Flags:     []cli.Flag{formatFlag(), publicKeyFlag()},
		Action:    withArgs(0, 1, p.verify),
	}
}

func (p *program) verify(c *cli.Context) error {
	options := bundleOptions(c, bundleArg(c))

	b, err := p.app.Verify(c.Context, options)
	if err != nil {
		return err
	}

	isTrusted := options.Keys != nil
	return p.printer(formatOf(c)).Verified(b, isTrusted)
}
