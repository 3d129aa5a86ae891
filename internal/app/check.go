package app

import (
	"cmp"
	"context"
	"slices"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// CheckOptions are the options of Check. The node is this host, unless From or Cluster is set.
type CheckOptions struct {
	VerdictOptions
	// From has the paths of saved output.
	From []string
	// Cluster checks every node of a cluster. An empty Kubeconfig or Context is kubectl's default.
	Cluster             bool
	Kubeconfig, Context string
	// OnDemand and AllNamespaces are as in verdict.Options.
	OnDemand, AllNamespaces bool
	// Pushed checks the site's registry in place of a node.
	Pushed bool
}

// Check compares nodes, or a registry, with a plan, a lock or a bundle.
func (a *App) Check(ctx context.Context, o CheckOptions) (verdict.Verdict, error) {
	defer a.addFetcher(&o.PlanOptions).close()

	expected, err := a.checkExpectation(ctx, o)
	if err != nil {
		return verdict.Verdict{}, err
	}

	if o.Pushed || o.OnDemand || o.Site.Registry != "" {
		if expected.site, err = a.findSite(o.Site, o.ProjectPath); err != nil {
			return verdict.Verdict{}, err
		}
		expected.filter.Pulls = expected.filter.Pulls || (o.OnDemand && expected.site != nil && !o.Pushed)
	}

	examine := a.examineThisHost
	if o.Pushed {
		examine = a.examineRegistry
	} else if o.Cluster || len(o.From) > 0 {
		examine = a.examineNodes
	}
	demands, evidence, err := examine(ctx, o, expected)
	if err != nil {
		return verdict.Verdict{}, err
	}

	if !o.Pushed && len(demands.Images) == 0 && len(demands.Excluded) == 0 {
		return verdict.Verdict{}, hint.Errorf("there is no image to look for on a node").
			Hint("to check the charts and artifacts in a registry, give --registry")
	}

	judged := verdict.Judge(demands, evidence, verdict.Options{
		Command: verdict.Check, Strict: o.Strict, Waive: o.Waive, OnDemand: o.OnDemand, AllNamespaces: o.AllNamespaces,
	})

	isMissing := func(f finding.Finding) bool { return f.Code == finding.ImageMissing }
	if o.Cluster && !o.OnDemand && slices.ContainsFunc(judged.Findings, isMissing) {
		a.Console.Note("if the nodes pull from a registry, give --on-demand")
	}
	return a.withCompleteFixes(judged, nil)
}

func (a *App) checkExpectation(ctx context.Context, o CheckOptions) (expectation, error) {
	narrowing := append(o.nodeKeys(), "image-repository")
	if o.Pushed { // A registry has no sandbox image of its own, and is itself the repository.
		narrowing = []string{"role", "exclude", "accept"}
	}

	expected, err := a.findExpectation(ctx, o, narrowing)
	expected.filter.AcceptsPushed = true
	if expected.planned == nil || expected.planned.Settings.ImageRepository != o.Flags.ImageRepository {
		expected.filter.ImageRepository = cmp.Or(o.Flags.ImageRepository, expected.filter.ImageRepository)
	}
	return expected, err
}

func (a *App) findExpectation(ctx context.Context, o CheckOptions, narrowing []string) (expectation, error) {
	if len(o.Bundles) > 0 {
		return a.expectBundles(ctx, o.Bundles, o.VerdictOptions, narrowing)
	}

	inputs, err := a.gatherToJudge(o.PlanOptions, narrowing)
	switch {
	case err != nil:
		return expectation{}, err
	case o.Pushed && inputs.Origin == plan.Nowhere:
		return a.expectBundles(ctx, []string{bundle.DefaultName}, o.VerdictOptions, narrowing)
	case inputs.ReadsStdin() && slices.Contains(o.From, input.StdinPath):
		return expectation{}, UsageErrorf("standard input is named more than once")
	}

	var recorded expectation
	if isOfHost := !o.Pushed && !o.Cluster && len(o.From) == 0; isOfHost && o.usesRecord(inputs, narrowing) {
		if recorded, err = a.expectRecord(ctx, o.VerdictOptions, o.Runtime); err != nil || recorded.bundled != nil {
			a.noteRecord(recorded)
			return recorded, err
		}
	}

	result, err := inputs.Resolve(ctx)
	if err != nil && inputs.Origin == plan.Nowhere {
		err = hint.Wrap(err).Hint("to compare with a bundle, give --bundle %s", bundle.DefaultName)
	}
	if err != nil {
		return expectation{}, err
	}
	expected, err := a.expectPlan(result, o.VerdictOptions)
	expected.missed = recorded.missed
	return expected, err
}

func (a *App) examineThisHost(
	ctx context.Context, o CheckOptions, expected expectation,
) (demands *verdict.Demands, evidence verdict.Evidence, err error) {
	if demands, err = expected.demands(nil); err != nil {
		return nil, evidence, err
	}
	rt, err := a.openRuntime(ctx, o.Runtime, demands.FirstKubernetes())
	if err != nil {
		return nil, evidence, err
	}
	defer rt.Close()

	if demands, err = expected.demands([]string{rt.Info().Arch}); err != nil {
		return nil, evidence, err
	}
	state, err := examineHost(ctx, rt, demands, a.ProofHost())
	return demands, verdict.Evidence{Nodes: []*node.State{state}}, err
}

func (a *App) examineNodes(
	ctx context.Context, o CheckOptions, expected expectation,
) (demands *verdict.Demands, evidence verdict.Evidence, err error) {
	if evidence.Nodes, err = a.readNodes(ctx, o, expected); err != nil {
		return nil, evidence, err
	}

	if demands, err = expected.demands(node.Arches(evidence.Nodes)); err != nil || expected.site == nil {
		return demands, evidence, err
	}

	// A Node tells only the digest of the index that it pulled, which may also have another bundle's architectures.
	differs := func(f finding.Finding) bool { return f.Code == finding.DigestDiffers }
	if slices.ContainsFunc(verdict.Judge(demands, evidence, verdict.Options{OnDemand: true}).Findings, differs) {
		if _, pushed, err := a.examineRegistry(ctx, o, expected); err != nil {
			a.Console.Warn("cannot read the expected digests from the registry: %v", err)
		} else {
			demands.AcceptIndexesOf(pushed.Registry)
		}
	}
	return demands, evidence, nil
}

func (a *App) examineRegistry(
	ctx context.Context, o CheckOptions, expected expectation,
) (demands *verdict.Demands, evidence verdict.Evidence, err error) {
	site := expected.site
	if site == nil {
		return nil, evidence, errNoSite
	}

	expected.site, expected.filter.ImageRepository = nil, "" // The push names the images.
	if demands, err = expected.demands(nil); err != nil {
		return nil, evidence, err
	}
	entries := append(demands.Entries(), demands.Artifacts...)
	if len(entries)+len(demands.Excluded) == 0 {
		return nil, evidence, hint.Errorf("there is no image or artifact to look for in a registry").
			Hint("`imgprep verify` checks the files of a bundle")
	}
	if slices.ContainsFunc(entries, func(entry lock.Entry) bool { return !entry.HasDigest() }) {
		return nil, evidence, UsageErrorf("--registry needs the digests of a bundle or a lock; give --bundle or --lock")
	}

	connection := RegistryOptions{CAFile: o.Registry.CAFile, Jobs: registry.DefaultJobs, Stall: registry.DefaultStall}
	client, err := a.newClient(connection, nil)
	if err != nil {
		return nil, evidence, err
	}
	defer client.Close()

	push := publish.Push{Client: client, Address: site.address, To: site.Destination}
	evidence.Registry, err = push.Examine(ctx, demands.Kubeadm, entries)
	return demands, evidence, err
}
