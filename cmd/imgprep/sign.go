package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/ui/report"
)

func (p *program) signCommand() *cli.Command {
	// IMGPREP_KEY names the keys that are trusted, and never one to sign with.
	key := ownFlags.text("key", signingKeyUsage)
	key.EnvVars = []string{variableFor("sign-key")}

	return &cli.Command{
		Name:      "sign",
		Usage:     "hash all of a bundle, and add a signature in BUNDLE.sig",
		ArgsUsage: "BUNDLE",
		Description: "The bundle is not changed, and the signatures that are there are kept. " +
			"Carry BUNDLE.sig with it: every --key accepts it.",
		Flags:  []cli.Flag{key, baseToVerifyFlag("sign")},
		Action: withArgs(1, 1, p.sign),
	}
}

const signingKeyUsage = "sign with the SSH private `KEY`, or for a public one with ssh-agent; " +
	passphraseVariable + " may hold its passphrase"

func (p *program) sign(c *cli.Context) error {
	options := app.SignOptions{Path: c.Args().First(), Base: c.String("base"), SigningKey: c.String("key")}
	if options.SigningKey == "" {
		return app.UsageErrorf("sign needs --key KEY")
	}
	options.Passphrase = func() ([]byte, error) { return p.askPassphrase(options.SigningKey) }

	b, err := p.app.Sign(c.Context, options)
	if err != nil {
		return err
	}
	return p.printer(report.Text).Signed(b)
}
