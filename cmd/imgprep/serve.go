package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
)

func (p *program) serveCommand() *cli.Command {
	return &cli.Command{
		Name:      "serve",
		Usage:     "run a read-only registry straight from bundles, or from a directory of them",
		ArgsUsage: "[BUNDLE... | DIRECTORY]",
		Description: "It verifies the bundles, prints the mirror settings, and serves until it is stopped.\n" +
			"A directory is watched: bundles may be added, replaced and removed meanwhile.\n" +
			"It has no authentication.",
		Flags: []cli.Flag{
			formatFlag(),
			publicKeyFlag(),
			settingsFlag(),
			ownFlags.textOr("listen", app.DefaultListen, "listen on `ADDRESS`; :5000 is every interface"),
			ownFlags.text("tls-cert", "serve TLS with the certificate in `FILE`"),
			ownFlags.text("tls-key", "the certificate's private key, `FILE`"),
		},
		Action: p.serve,
	}
}

func (p *program) serve(c *cli.Context) error {
	return p.app.Serve(c.Context, app.ServeOptions{
		Bundles:     bundleArgs(c),
		Keys:        keysOf(c),
		Listen:      c.String("listen"),
		TLSCert:     c.String("tls-cert"),
		TLSKey:      c.String("tls-key"),
		SettingsDir: c.String("settings"),
		Listening:   p.printer(formatOf(c)).Published,
	})
}
