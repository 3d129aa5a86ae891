package main

import "github.com/urfave/cli/v2"

func listCommand() *cli.Command {
	return &cli.Command{
		Name:  "list",
		Usage: "print the images that a node will run, without a network",
		Description: "Flags override imgprep.yaml. With neither, the request comes from imgprep.lock,\n" +
			"and then from the kubeadm on PATH.",
		Flags: resolvingFlags(formatFlag(), own.toggle("explain", "say why each image is there, with the evidence")),
		Action: func(c *cli.Context) error {
			if err := wantArgs(c, 0, 0); err != nil {
				return err
			}
			r, err := resolve(c, requestOptions(c))
			if err != nil {
				return err
			}
			return printer(c).Plan(r.Plan, c.Bool("explain"))
		},
	}
}
