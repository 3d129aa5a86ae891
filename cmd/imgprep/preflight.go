package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
)

func (p *program) preflightCommand() *cli.Command {
	return &cli.Command{
		Name:      "preflight",
		Usage:     "say whether kubeadm init or join will work here without a network",
		ArgsUsage: "[FILE...]",
		Description: "Each FILE is one machine's kubeadm config, or holds Cluster API objects or pods.\n" +
			"With no request, the images are compared with the bundles that this host has loaded,\n" +
			"or with bundle.tar if that is in this directory and is not one of them.",
		Flags: verdictFlags(append(siteFlags("with --on-demand and no config, kubeadm's images are in `REGISTRY`"),
			ownFlags.toggle("static", "check only the files, and not this host"),
			pullsFlag(),
		)...),
		Action: p.preflight,
	}
}

// pullsFlag has a variable of its own, since a script may have IMGPREP_ON_DEMAND for its check.
func pullsFlag() cli.Flag {
	return &cli.BoolFlag{
		Name: "on-demand", Category: string(nodeGroup), DisableDefaultText: true,
		Usage:   "the node pulls from a registry: prove by a pull what is absent, or always pulled",
		EnvVars: []string{variableFor("preflight-on-demand")},
	}
}

func (p *program) preflight(c *cli.Context) error {
	options, err := verdictOptions(c)
	if err != nil {
		return err
	}

	verdict, err := p.app.Preflight(c.Context, app.PreflightOptions{
		VerdictOptions: options,
		Paths:          c.Args().Slice(),
		Static:         c.Bool("static"),
		OnDemand:       c.Bool("on-demand"),
	})
	if err != nil {
		return err
	}
	return p.printVerdict(formatOf(c), verdict)
}
