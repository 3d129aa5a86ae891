package main

import (
	"cmp"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/addon"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/drift"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/kubeadmbin"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/planning"
	"github.com/imgprep/imgprep/internal/preflight"
	"github.com/imgprep/imgprep/resolver"
)

func preflightCommand() *cli.Command {
	return &cli.Command{
		Name:      "preflight",
		Usage:     "say whether kubeadm init or join will work here without a network",
		ArgsUsage: "[FILE...]",
		Description: "Each FILE is one machine's kubeadm config, or holds Cluster API objects or pods.\n" +
			"With no request, the images are compared with bundle.tar if that is here.",
		Flags:  resolvingFlags(append(verdictFlags(), own.toggle("static", "judge the files alone, and not this host"))...),
		Action: runPreflight,
	}
}

func runPreflight(c *cli.Context) error {
	waived, err := waivedCodes(c)
	if err != nil {
		return err
	}
	req, err := planning.Gather(requestOptions(c))
	if err != nil {
		return err
	}
	in := &preflight.Input{}
	if err := readPreflightFiles(c, req, in); err != nil {
		return err
	}
	if c.Bool("static") {
		if len(in.Machines)+len(in.Endpoints)+in.Pods.Objects == 0 {
			return usageError(c, "--static needs a FILE to judge")
		}
		return judge(c, nil, preflight.Check(in), waived)
	}
	state, err := surveyHost(c, req, in)
	if err != nil {
		return err
	}
	findings := preflight.Check(in)
	for i := range findings {
		findings[i].Node = state.Name
	}
	return judge(c, []node.Info{state.Info}, append(drift.Check(in.Want, state), findings...), waived)
}

func readPreflightFiles(c *cli.Context, req *planning.Inputs, in *preflight.Input) error {
	paths := c.Args().Slice()
	if config := req.Settings.Config; config != "" && (len(paths) == 0 && req.Origin != planning.FromLock || c.IsSet("config")) {
		paths = append(paths, config)
	}
	var read []string
	for _, path := range paths {
		files, err := addon.Files(path)
		if err != nil {
			return err
		}
		for _, file := range files {
			if slices.ContainsFunc(read, func(old string) bool { return input.SameFile(old, file) }) {
				continue
			}
			data, err := stdin.Read(file, input.MaxInput)
			if err == nil {
				err = in.Read(input.Name(file), data.Data)
			}
			if read = append(read, file); err != nil {
				return err
			}
		}
	}
	if req.Origin == planning.FromLock && !c.IsSet("manifests") { // A lock travels without its files.
		return nil
	}
	return req.ScanManifests(&in.Pods)
}

// surveyHost completes the input with this host, and with the images that it should hold.
func surveyHost(c *cli.Context, req *planning.Inputs, in *preflight.Input) (state *node.State, err error) {
	if in.Host, err = preflight.ReadHost(c.Context); err != nil {
		return nil, err
	}
	var found bool
	if in.Own, found = in.Host.Pick(in.Machines); !found && len(in.Machines) > 0 {
		stderr.Warn("none of the files has this host's name or address, so the host is judged without a config")
	}
	for _, skipped := range in.ReadStaticPods() {
		stderr.Warn("a static pod is not judged: %v", skipped)
	}
	if in.Want, err = preflightWant(c, req, in.Founder()); err != nil {
		return nil, err
	}
	if in.Own.IsWorker() {
		in.Want.Role = resolver.Worker
	} else if in.Own.Count > 0 {
		in.Want.Role = resolver.ControlPlane
	}
	socket := c.String("socket")
	if in.Own.Config != nil { // kubeadm will use the config's runtime.
		socket = cmp.Or(socket, in.Own.Config.CRISocket.Text())
	}
	if state, err = hostState(c, socket, in.Want.Kubernetes[0]); err != nil {
		return nil, err
	}
	if err := in.AddDemands(state.Arch, func(q resolver.Question) ([]string, error) {
		if q.Known {
			return nil, nil
		}
		binary, err := kubeadmbin.Open(c.Context, "kubeadm")
		if err != nil {
			return nil, err
		}
		return binary.List(c.Context, q)
	}); err != nil && slices.Contains(in.Want.Kubeadm, in.Host.Kubeadm) {
		return nil, err
	} else if err != nil { // The finding on kubeadm's version is then an error.
		stderr.Warn("%v", err)
	}
	return state, nil
}

func preflightWant(c *cli.Context, req *planning.Inputs, founder *preflight.Machine) (*demand.Set, error) {
	if path := c.String("bundle"); path != "" {
		return bundleLock(c, path, req.Options)
	}
	if !req.NamesVersion() && bundle.Exists(bundle.DefaultName) {
		stderr.Note("the images are compared with %s", bundle.DefaultName)
		return bundleLock(c, bundle.DefaultName, req.Options)
	}
	if req.Settings.Config == "" && founder != nil && req.LockFile == nil {
		if req.Settings.Config = founder.Name; founder.Name == input.Name("-") {
			req.Settings.Config = "-"
		}
	}
	r, err := req.Resolve(c.Context)
	if err != nil && !req.NamesVersion() {
		return nil, hint.Wrap(err).Hint("or give --bundle; to judge the files alone, give --static")
	} else if err != nil {
		return nil, err
	}
	return r.Want(nil)
}
