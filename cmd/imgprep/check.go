package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/drift"
	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/cluster"
	"github.com/imgprep/imgprep/internal/node/listing"
	"github.com/imgprep/imgprep/internal/planning"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:  "check",
		Usage: "compare a node's images and containers with the plan, a lock or a bundle",
		Description: "The node is this host, saved output (--from FILE...), or every node of a cluster (--cluster).\n" +
			"Exit 1 means drift.",
		Flags: resolvingFlags(append(verdictFlags(),
			nodeGroup.list("from", "read the node from saved output in `FILE`, or - ; more files may follow"),
			nodeGroup.toggle("cluster", "check every node, through the Kubernetes API"),
			nodeGroup.text("kubeconfig", "the kubeconfig `FILE` for --cluster (default: as kubectl)"),
			nodeGroup.text("context", "the kubeconfig context, `NAME`, for --cluster"),
		)...),
		Action: runCheck,
	}
}

func runCheck(c *cli.Context) error {
	files := slices.Concat(items(c, "from"), c.Args().Slice())
	switch {
	case c.NArg() > 0 && !c.IsSet("from"):
		return hint.Errorf("unexpected argument %q", c.Args().First()).Hint("saved output goes after --from, and a bundle after --bundle")
	case len(files) > 0 && c.Bool("cluster"):
		return usageError(c, "--from and --cluster each name the nodes; give one")
	case c.IsSet("from") && len(files) == 0:
		return usageError(c, "--from names no file")
	}
	waived, err := waivedCodes(c)
	if err != nil {
		return err
	}
	want, resolved, err := wanted(c, files)
	if err != nil {
		return err
	}
	states, err := readNodes(c, files, want.Kubernetes[0])
	if err != nil {
		return err
	}
	if resolved != nil {
		if want, err = resolved.Want(node.Arches(states)); err != nil {
			return err
		}
	}
	var nodes []node.Info
	var findings []finding.Finding
	for _, state := range states {
		nodes, findings = append(nodes, state.Info), append(findings, drift.Check(want, state)...)
	}
	return judge(c, nodes, findings, waived)
}

// wanted returns what the nodes should hold, and the request unless that comes from a bundle.
func wanted(c *cli.Context, files []string) (*demand.Set, *planning.Result, error) {
	o := requestOptions(c)
	if path := c.String("bundle"); path != "" {
		want, err := bundleLock(c, path, o)
		return want, nil, err
	}
	req, err := planning.Gather(o)
	if err != nil {
		return nil, nil, err
	}
	if slices.Contains(files, "-") && req.ReadsStdin() > 0 && (req.Origin != planning.FromLock || len(o.Given) > 0) {
		return nil, nil, usageError(c, "standard input is named more than once")
	}
	r, err := req.Resolve(c.Context)
	if err != nil && req.Origin == planning.Nowhere {
		return nil, nil, hint.Wrap(err).Hint("to compare with a bundle, give --bundle %s", bundle.DefaultName)
	} else if err != nil {
		return nil, nil, err
	}
	want, err := r.Want(nil)
	return want, r, err
}

// bundleLock reads what a bundle holds. Of the request flags, only those that describe the node
// can add to that.
func bundleLock(c *cli.Context, path string, o planning.Options) (*demand.Set, error) {
	for _, flag := range slices.Sorted(slices.Values(o.Given)) {
		if flag != "role" && flag != "sandbox-image" && (flag != "manifests" || c.Command.Name != "preflight") {
			return nil, hint.Errorf("--bundle and --%s each say what the node should hold", flag).Hint("leave out one of the two")
		}
	}
	want, _, err := bundle.OpenLock(c.Context, stdin, path)
	if err != nil {
		return nil, err
	}
	set := demand.FromLock(want)
	return set, set.Narrow(o.Flags.Role, o.Flags.SandboxImage)
}

func readNodes(c *cli.Context, files []string, kubernetes string) (states []*node.State, err error) {
	var notes []string
	switch {
	case c.Bool("cluster"):
		nodes, err := cluster.Read(c.Context, c.String("kubeconfig"), c.String("context"))
		if err != nil {
			return nil, err
		}
		states, notes = nodes.States()
	case len(files) > 0:
		var reader listing.Reader
		for _, file := range files {
			data, err := stdin.Read(file, input.MaxInput)
			if err == nil {
				err = reader.Read(input.Name(file), data.Data)
			}
			if err != nil {
				return nil, err
			}
		}
		states, notes = reader.States()
	default:
		state, err := hostState(c, c.String("socket"), kubernetes)
		return []*node.State{state}, err
	}
	for _, note := range notes {
		stderr.Note("%s", note)
	}
	if len(states) == 0 {
		return nil, hint.Errorf("there is no Linux node to check").Hint("check that `kubectl get nodes` lists some, and that pods are scheduled on them")
	}
	return states, nil
}
