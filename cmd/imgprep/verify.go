package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/sys/hint"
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

// baseToVerifyFlag has a variable of the command's own, since IMGPREP_BASE is set for rebuild.
func baseToVerifyFlag(command string) cli.Flag {
	flag := ownFlags.text("base", "confirm the rest of a delta with the whole bundle, `OLD`, that it builds on")
	flag.EnvVars = []string{variableFor(command + "-base")}
	return flag
}

func (p *program) verifyCommand() *cli.Command {
	// IMGPREP_LOCK is set for the project, which need not be the bundle's.
	reviewed := ownFlags.text("lock", "exit 1 unless the bundle is exactly the lock in `FILE`")
	reviewed.EnvVars = []string{variableFor("verify-lock")}

	return &cli.Command{
		Name:      "verify",
		Usage:     "hash all of a bundle, and exit 1 if it is damaged",
		ArgsUsage: "[BUNDLE]",
		Flags:     []cli.Flag{formatFlag(), publicKeyFlag(), reviewed, baseToVerifyFlag("verify")},
		Action:    withArgs(0, 1, p.verify),
	}
}

func (p *program) verify(c *cli.Context) error {
	for _, name := range []string{"lock", "base"} {
		if c.IsSet(name) && c.String(name) == "" { // An unset shell variable must not skip the check.
			return hint.Errorf("--%s is empty", name).Hint("name the file, or leave the flag out")
		}
	}

	verified, err := p.app.Verify(c.Context, app.VerifyOptions{
		BundleOptions: bundleOptions(c, bundleArg(c)), Lock: c.String("lock"), Base: c.String("base"),
	})
	if err != nil {
		return err
	}
	return p.printer(formatOf(c)).Verified(verified)
}
