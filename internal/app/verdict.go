package app

import (
	"context"
	"slices"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// VerdictOptions are the options that Check and Preflight share.
type VerdictOptions struct {
	PlanOptions
	// Bundles, if set, say what the node should hold, in place of the request.
	Bundles []string
	Keys    Keys
	// Site is where the bundle was pushed, for nodes that pull from there.
	Site    project.Site
	Runtime RuntimeOptions
	Strict  bool
	Waive   []finding.Code
}

// nodeKeys are the request keys that describe the node at hand. They narrow a lock or a bundle. Several sandbox
// images describe a fleet, and so change the request.
func (o VerdictOptions) nodeKeys() []string {
	if len(o.Flags.SandboxImages) > 0 && o.Flags.OneSandboxImage() == "" {
		return []string{"role", "exclude", "accept"}
	}
	return []string{"role", "exclude", "accept", "sandbox-image"}
}

func (o VerdictOptions) filter() verdict.Filter {
	return verdict.Filter{
		Role: o.Flags.Role, SandboxImage: o.Flags.OneSandboxImage(), Exclude: o.Flags.Exclude, Accept: o.Flags.Accept,
	}
}

// gatherToJudge finds the request of a command that narrows a lock by the given keys.
func (a *App) gatherToJudge(o PlanOptions, narrowing []string) (*plan.Inputs, error) {
	options := a.planningOptions(o, plan.JudgeByLock)
	options.Narrowing = narrowing
	return a.gather(options)
}

// expectation is what nodes should hold: a bundle's images, or a plan's, which may depend on the nodes.
type expectation struct {
	bundled *lock.Lock
	planned *plan.Result // used if bundled is nil
	filter  verdict.Filter
	// site is nil unless the nodes pull from a registry that is known.
	site *site
	// identities are those of the bundles in the node's record, if that was read, and missed is as in load.Recorded.
	identities []lock.Identity
	missed     []string
}

// expectBundles reads what bundles hold. Any request flag but --k8s and the allowed ones contradicts them.
func (a *App) expectBundles(
	ctx context.Context, paths []string, o VerdictOptions, allowed []string,
) (expectation, error) {
	if others := o.Flags.Besides(append(allowed, "k8s")...); len(others) > 0 {
		return expectation{}, hint.Errorf("--bundle and --%s both say which images to expect", others[0]).
			Hint("leave out one of the two")
	}

	var all []lock.Given
	for _, path := range bundle.Distinct(paths) {
		l, err := a.readSignedLock(ctx, BundleOptions{Path: path, Keys: o.Keys})
		if err != nil {
			return expectation{}, err
		}
		all = append(all, lock.Given{File: input.Name(path), Lock: l})
	}

	merged, err := lock.Merge(all)
	if err == nil {
		merged, err = merged.Only(o.Flags.K8s)
	}
	return expectation{bundled: merged, filter: o.filter()}, err
}

// usesRecord reports whether nothing but the node's record says what it should hold.
func (o VerdictOptions) usesRecord(inputs *plan.Inputs, narrowing []string) bool {
	hasFiles := inputs.Origin == plan.FromProject || inputs.Lock != nil
	return !hasFiles && len(o.Flags.Besides(append(narrowing, "k8s")...)) == 0
}

// expectPlan fails for a lock that is stale.
func (a *App) expectPlan(result *plan.Result, o VerdictOptions) (expectation, error) {
	l, err := result.Locked()
	if err != nil {
		return expectation{}, hint.Wrap(err).
			Hint("to check against the lock as it is, give --bundle %s", hint.Path(result.LockPath))
	}

	if unlocked := result.Unlocked(l); unlocked != "" {
		a.Console.Warn("%s", unlocked)
	}
	return expectation{planned: result, filter: o.filter()}, nil
}

// demands takes the architectures of the nodes, as far as they are known yet.
func (e expectation) demands(nodeArches []string) (*verdict.Demands, error) {
	e.site.addTo(&e.filter)

	l, err := e.lock(nodeArches)
	if err != nil {
		return nil, err
	}
	doubted := *l
	doubted.Doubts = slices.Concat(l.Doubts, load.DoubtsOfRecord(e.missed))
	return verdict.Expect(&doubted, e.filter)
}

func (e expectation) lock(nodeArches []string) (*lock.Lock, error) {
	if e.bundled != nil {
		return e.bundled, nil
	}
	if err := e.planned.Follow(nodeArches); err != nil {
		return nil, err
	}
	return e.planned.Locked()
}
