package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/plan/project"
)

// initKeys are the settings that init takes as flags.
var initKeys = []string{"k8s", "config", "arch", "runtime"}

func (p *program) initCommand() *cli.Command {
	flags := []cli.Flag{
		ownFlags.toggle("cluster", "read a running cluster, through the Kubernetes API"),
		ownFlags.text("kubeconfig", "the kubeconfig `FILE` for --cluster (default: as kubectl)"),
		ownFlags.text("context", "the kubeconfig context, `NAME`, for --cluster"),
	}
	for _, key := range project.Keys {
		if slices.Contains(initKeys, key.Name) {
			flags = append(flags, keyFlag(key))
		}
	}

	return &cli.Command{
		Name:  "init",
		Usage: "write a first imgprep.yaml, from this directory or from a running cluster",
		Description: "It finds a kubeadm config, manifests, charts, kustomizations and lists of images.\n" +
			"With --cluster, it takes the version, the nodes, kubeadm's config and the running add-ons.\n" +
			"It replaces no file.",
		Flags:  flags,
		Action: withArgs(0, 0, p.init),
	}
}

func (p *program) init(c *cli.Context) error {
	flags := planOptions(c).Flags
	switch {
	case c.Bool("cluster") && len(flags.Given) > 0:
		return app.UsageErrorf("--cluster takes --%s from the cluster; edit imgprep.yaml afterwards", flags.Given[0])
	case !c.Bool("cluster") && (isTyped(c, "kubeconfig") || isTyped(c, "context")):
		return app.UsageErrorf("--kubeconfig and --context need --cluster")
	}

	written, err := p.app.Init(c.Context, app.InitOptions{
		Given: flags.Settings, Cluster: c.Bool("cluster"),
		Kubeconfig: c.String("kubeconfig"), Context: c.String("context"),
	})
	if err != nil {
		return err
	}

	text := "Wrote " + strings.Join(written, " and ") + ".\n"
	if c.Bool("cluster") {
		text += "It has only the pods that exist now. For CronJobs and anything scaled to zero, add their manifests.\n"
	}
	_, err = fmt.Fprint(p.stdout, text, nextSteps)
	return err
}

const nextSteps = `Read imgprep.yaml, and then run:
  imgprep list    # shows the images
  imgprep lock    # pins their digests in imgprep.lock
  imgprep pack    # downloads them into bundle.tar
`

func (p *program) schemaCommand() *cli.Command {
	return &cli.Command{
		Name:  "schema",
		Usage: "print the JSON Schema of imgprep.yaml, for an editor",
		Action: withArgs(0, 0, func(*cli.Context) error {
			_, err := p.stdout.Write(project.Schema())
			return err
		}),
	}
}
