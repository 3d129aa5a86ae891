package main

import "github.com/urfave/cli/v2"

func (p *program) listCommand() *cli.Command {
	return &cli.Command{
		Name:  "list",
		Usage: "print the images that a node will run, without a network",
		Description: "Flags override imgprep.yaml. With neither, the settings come from imgprep.lock,\n" +
			"and then from the kubeadm on PATH.",
		Flags: resolvingFlags(
			formatFlag(),
			ownFlags.toggle("explain", "say why each image is there, with the evidence"),
		),
		Action: withArgs(0, 0, p.list),
	}
}

func (p *program) list(c *cli.Context) error {
	plan, err := p.app.List(c.Context, planOptions(c))
	if err != nil {
		return err
	}
	return p.printer(formatOf(c)).Plan(plan, c.Bool("explain"))
}
