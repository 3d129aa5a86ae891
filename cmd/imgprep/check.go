package main

import (
	"os"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

func (p *program) checkCommand() *cli.Command {
	return &cli.Command{
		Name:  "check",
		Usage: "compare a node's images and containers with a project, a lock or a bundle",
		Description: "The node is this host, saved output (--from FILE...), or every node of a cluster (--cluster).\n" +
			"With no settings, this host is compared with the bundles that it has loaded.\n" +
			"Exit code 1 means that an image is missing or differs.",
		Flags: verdictFlags(append(namingFlags(),
			nodeGroup.list("from", "read the node from saved output in `FILE`, or - ; more files may follow"),
			nodeGroup.toggle("cluster", "check every node, through the Kubernetes API"),
			nodeGroup.text("kubeconfig", "the kubeconfig `FILE` for --cluster (default: as kubectl)"),
			nodeGroup.text("context", "the kubeconfig context, `NAME`, for --cluster"),
			nodeGroup.toggle("on-demand", "the nodes pull from a registry: check what runs, and not what is absent"),
			nodeGroup.toggle("all-namespaces", "report every running image that is not in the image list"),
			registryToCheckFlag(),
			registryGroup.toggle("pushed", "check the registry that imgprep.yaml names, and no node"),
		)...),
		Action: p.check,
	}
}

// registryToCheckFlag has a variable of its own. A script may well have IMGPREP_REGISTRY for its push, and a node
// would then be called ready without a look at it.
func registryToCheckFlag() cli.Flag {
	flag := registryGroup.text("registry",
		"check that `REGISTRY` holds all that push would write there; for a node, where it pulls from")
	flag.EnvVars = []string{variableFor("check-registry")}
	return flag
}

func (p *program) check(c *cli.Context) error {
	files, err := savedOutputFiles(c)
	if err != nil {
		return err
	}
	options, err := verdictOptions(c)
	if err != nil {
		return err
	}
	p.warnOfIgnoredTargets(c)

	verdict, err := p.app.Check(c.Context, app.CheckOptions{
		OnDemand:       c.Bool("on-demand"),
		AllNamespaces:  c.Bool("all-namespaces"),
		VerdictOptions: options,
		From:           files,
		Cluster:        c.Bool("cluster"),
		Kubeconfig:     c.String("kubeconfig"),
		Context:        c.String("context"),
		Pushed:         checksRegistry(c),
	})
	if err != nil {
		return err
	}
	return p.printVerdict(formatOf(c), verdict)
}

// warnOfIgnoredTargets names the flags that point at something which is not checked, since the verdict would be
// taken to be about that. It cannot refuse them, since released versions did not.
func (p *program) warnOfIgnoredTargets(c *cli.Context) {
	checksHost := !c.IsSet("from") && !c.Bool("cluster") && !checksRegistry(c)
	if isTyped(c, "socket") && !checksHost {
		p.console.Warn("--socket is ignored: with --from, --cluster or --registry, this host is not checked")
	}

	for _, name := range []string{"kubeconfig", "context"} {
		if isTyped(c, name) && !c.Bool("cluster") {
			p.console.Warn("--%s is ignored without --cluster, so no cluster is asked", name)
		}
	}
}

// savedOutputFiles takes the arguments as more values of --from, so that `--from *.txt` works.
func savedOutputFiles(c *cli.Context) ([]string, error) {
	files := slices.Concat(listValues(c, "from", whole), c.Args().Slice())

	switch {
	case c.NArg() > 0 && !c.IsSet("from"):
		return nil, hint.Errorf("unexpected argument %q", c.Args().First()).
			Hint("saved output goes after --from, and a bundle after --bundle")
	case len(files) > 0 && c.Bool("cluster"):
		return nil, app.UsageErrorf("--from and --cluster each name the nodes; give one")
	case c.IsSet("registry") && c.String("registry") == "":
		return nil, app.UsageErrorf("--registry takes an address")
	case c.Bool("pushed") && (len(files) > 0 || c.Bool("cluster")):
		return nil, app.UsageErrorf("--pushed checks a registry, and takes neither --from nor --cluster")
	case len(files) == 0 && c.IsSet("from"):
		return nil, app.UsageErrorf("--from names no file")
	}
	return files, nil
}

// checksRegistry is false if --registry only says where the nodes pull from.
func checksRegistry(c *cli.Context) bool {
	isOnDemand := c.Bool("on-demand") && os.Getenv(variableFor("on-demand")) == "" // That may be for another check.
	namesNodes := c.IsSet("from") || c.Bool("cluster") || isOnDemand
	return c.Bool("pushed") || (c.IsSet("registry") && !namesNodes)
}
