package app

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/pull"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/plan/intake"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/preflight"
	"github.com/imgprep/imgprep/resolver"
)

// PreflightOptions are the options of Preflight.
type PreflightOptions struct {
	VerdictOptions
	// Paths are files or directories of kubeadm configs, Cluster API objects and pods.
	Paths []string
	// Static judges the files alone, and not this host.
	Static bool
	// OnDemand has the runtime pull what the host lacks, or always pulls.
	OnDemand bool
}

// preflightRun is one run of Preflight.
type preflightRun struct {
	app     *App
	options PreflightOptions
	inputs  *plan.Inputs
	facts   preflight.Input
}

// Preflight says whether kubeadm init or join will work on this host without a network.
func (a *App) Preflight(ctx context.Context, o PreflightOptions) (verdict.Verdict, error) {
	defer a.addFetcher(&o.PlanOptions).close()

	if o.Static && o.OnDemand {
		return verdict.Verdict{}, UsageErrorf("--on-demand tests pulls on this host, and --static checks only files; " +
			"give one of the two")
	}

	inputs, err := a.gatherToJudge(o.PlanOptions, o.nodeKeys())
	if err != nil {
		return verdict.Verdict{}, err
	}

	run := &preflightRun{app: a, options: o, inputs: inputs}
	if err := run.readFiles(); err != nil {
		return verdict.Verdict{}, err
	}
	if err := run.readManifests(ctx); err != nil {
		return verdict.Verdict{}, err
	}

	if o.Static {
		return a.withCompleteFixes(run.judgeFiles())
	}
	return a.withCompleteFixes(run.judgeHost(ctx))
}

// usesKey reports whether the files of a request key are to be read. A lock travels without its
// files, so the paths in its request count only if a flag gives them again.
func (r *preflightRun) usesKey(key string) bool {
	return r.inputs.Origin != plan.FromLock || slices.Contains(r.options.Flags.Given, key)
}

// paths adds the request's config to the arguments. Beside arguments, only --config does that.
func (r *preflightRun) paths() []string {
	paths := slices.Clone(r.options.Paths)
	config := r.inputs.Settings.Config
	isGiven := slices.Contains(r.options.Flags.Given, "config")
	isDefault := len(paths) == 0 && r.usesKey("config")

	if config != "" && (isGiven || isDefault) {
		paths = append(paths, config)
	}
	return paths
}

// readFiles reads each file once, however often it is named.
func (r *preflightRun) readFiles() error {
	var done []string
	var contents []input.File
	for _, path := range r.paths() {
		files, unread, err := intake.Files(path)
		if err != nil {
			return err
		}
		r.facts.Pods.Doubts = append(r.facts.Pods.Doubts, unread...)

		for _, file := range files {
			if slices.ContainsFunc(done, func(other string) bool { return input.SameFile(other, file) }) {
				continue
			}

			content, err := r.app.Files.Read(file, input.MaxInput)
			if err != nil {
				return err
			}
			contents = append(contents, content)
			done = append(done, file)
		}
	}
	return r.facts.Read(contents...)
}

func (r *preflightRun) readManifests(ctx context.Context) error {
	comparesWithLock := !r.options.Static && len(r.options.Bundles) == 0
	if !r.usesKey("manifests") || (comparesWithLock && r.inputs.LockServes(ctx)) {
		return nil
	}

	scan, err := r.inputs.Manifests(ctx)
	if err != nil {
		return err
	}
	r.facts.Pods.Merge(scan)

	excluded, err := ref.ParsePatterns(slices.Concat(r.inputs.Settings.Exclude, r.options.Flags.Exclude))
	r.facts.Pods.Exclude(excluded)
	return err
}

func (r *preflightRun) judgeFiles() (verdict.Verdict, error) {
	facts := &r.facts
	if facts.IsEmpty() {
		return verdict.Verdict{}, UsageErrorf("--static needs a FILE to check")
	}
	if len(r.options.Bundles) > 0 {
		r.app.Console.Warn("--static compares no images, so %s is not read", strings.Join(r.options.Bundles, " and "))
	}

	accepted, err := ref.ParsePatterns(slices.Concat(r.inputs.Settings.Accept, r.options.Flags.Accept))
	if err != nil {
		return verdict.Verdict{}, err
	}

	facts.Pods.Conclude()
	facts.Accept(accepted)
	facts.ReadNamedFiles()
	return r.judge(nil), nil
}

func (r *preflightRun) judgeHost(ctx context.Context) (verdict.Verdict, error) {
	host, err := r.app.ReadHost(ctx)
	if err != nil {
		return verdict.Verdict{}, err
	}
	r.facts.Host = host
	r.facts.Own = host.Pick(r.facts.Machines, resolver.Role(strings.ToLower(r.options.Flags.Role)))

	demands, err := r.plannedDemands(ctx)
	if err != nil {
		return verdict.Verdict{}, err
	}
	r.facts.TakePlan(demands)
	r.facts.AskHost(ctx)

	state, err := r.examine(ctx)
	if err != nil {
		return verdict.Verdict{}, err
	}

	return r.judge(state), nil
}

func (r *preflightRun) judge(state *node.State) verdict.Verdict {
	return preflight.Judge(&r.facts, state, verdict.Options{Strict: r.options.Strict, Waive: r.options.Waive})
}

func (r *preflightRun) runtimeOptions() RuntimeOptions {
	socket := cmp.Or(r.options.Runtime.Socket, r.facts.Own.CRISocket()) // kubeadm will use the config's.
	return RuntimeOptions{Socket: socket, StateDir: r.options.Runtime.StateDir, beforeInstall: true}
}

// examine adds this host's own demands, and asks its runtime for all of them.
func (r *preflightRun) examine(ctx context.Context) (*node.State, error) {
	rt, err := r.app.openRuntime(ctx, r.runtimeOptions(), r.facts.Want.FirstKubernetes())
	if err != nil {
		return nil, err
	}
	defer rt.Close()

	ask := func(q resolver.Question) ([]string, error) {
		if images := r.facts.Host.ListImages(ctx, q); images != nil {
			return images, nil
		}
		return r.inputs.AskKubeadm(ctx, q)
	}
	if err := r.facts.AddDemands(rt.Info().Arch, ask); err != nil {
		return nil, err
	}

	host := r.app.ProofHost()
	host.Kubelet = r.facts.KubeletSettings(host.Kubelet)

	state, err := examineHost(ctx, rt, r.facts.Want, host)
	if err != nil || !r.options.OnDemand {
		return state, err
	}

	pulls := verdict.ToPull(r.facts.Want, state, r.facts.PullPolicy())
	if err := pull.All(ctx, rt, host.Kubelet.Keyring(), pulls); err != nil {
		return nil, err
	}
	if state, err = examineHost(ctx, rt, r.facts.Want, host); err != nil {
		return nil, err
	}

	state.Pulls, r.facts.HasPulled = pulls, true
	return state, nil
}

// demandsOf gives kubeadm's images the names by which a host that pulls will ask: those of its config, or without one
// those of the site.
func (r *preflightRun) demandsOf(expected expectation) (demands *verdict.Demands, err error) {
	if !r.options.OnDemand {
		return expected.demands(nil)
	}

	if repository, isKnown := r.facts.ImageRepository(); isKnown {
		expected.filter.ImageRepository, expected.filter.HasRepository = repository, true
	}
	if expected.site, err = r.app.findSite(r.options.Site, r.options.ProjectPath); err != nil {
		return nil, err
	}
	expected.filter.Pulls = true
	return expected.demands(nil)
}

// plannedDemands come from bundles, or else from the request, or else from the node's record, or else from the config
// that starts the cluster.
func (r *preflightRun) plannedDemands(ctx context.Context) (*verdict.Demands, error) {
	// The pods of --manifests are judged beside a bundle, and do not replace it.
	allowed := append(r.options.nodeKeys(), "manifests")

	var recorded expectation
	var err error
	if len(r.options.Bundles) == 0 && r.options.usesRecord(r.inputs, allowed) {
		recorded, err = r.app.expectRecord(ctx, r.options.VerdictOptions, r.runtimeOptions())
	}

	switch paths := r.bundlePaths(ctx, recorded); {
	case len(paths) > 0:
		expected, err := r.app.expectBundles(ctx, paths, r.options.VerdictOptions, allowed)
		if err != nil {
			return nil, err
		}
		isGiven := func(name string) bool { return name == expected.bundled.Name() }
		r.facts.Bundle, expected.missed = paths[0], slices.DeleteFunc(recorded.missed, isGiven)
		return r.demandsOf(expected)
	case err != nil:
		return nil, err
	case recorded.bundled != nil:
		r.app.noteRecord(recorded)
		return r.demandsOf(recorded)
	}

	r.defaultToInitConfig()
	result, err := r.inputs.Resolve(ctx)
	if err != nil && !r.inputs.Settings.SelectsVersion() {
		return nil, hint.Wrap(err).Hint("or give --bundle; to check only the files, give --static")
	}
	if err != nil {
		return nil, err
	}

	expected, err := r.app.expectPlan(result, r.options.VerdictOptions)
	if err != nil {
		return nil, err
	}
	expected.missed = recorded.missed
	return r.demandsOf(expected)
}

// bundlePaths is empty if the request or the record says what the host should hold. A bundle that lies here may be one
// that is still to be loaded, so it counts unless the record has it.
func (r *preflightRun) bundlePaths(ctx context.Context, recorded expectation) []string {
	hasRequest := r.inputs.Settings.SelectsVersion() || r.inputs.Settings.AddOnsOnly
	if len(r.options.Bundles) > 0 || hasRequest || !bundle.Exists(bundle.DefaultName) {
		return r.options.Bundles
	}

	l, _, err := bundle.OpenLock(ctx, r.app.Files, bundle.DefaultName)
	if err == nil && slices.Contains(recorded.identities, l.Identity()) {
		return nil
	}
	r.app.Console.Note("the images are compared with %s", bundle.DefaultName)
	return []string{bundle.DefaultName}
}

func (r *preflightRun) defaultToInitConfig() {
	initMachine := r.facts.InitMachine()
	if initMachine == nil || r.inputs.Settings.Config != "" || r.inputs.Lock != nil {
		return
	}

	r.inputs.Settings.Config = initMachine.Name
	if initMachine.Name == input.Name(input.StdinPath) {
		r.inputs.Settings.Config = input.StdinPath
	}
}
