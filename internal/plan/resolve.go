package plan

import (
	"context"

	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// Resolve reads the files that the settings name, and resolves them to a plan.
func (in *Inputs) Resolve(ctx context.Context) (*Result, error) {
	in.noteOrigin()
	if in.LockServes(ctx) {
		return in.resultOfLock(), nil
	}

	result, err := in.resolve(ctx)
	switch {
	case in.lockHasKubeadmsAnswer(ctx):
		in.options.Note("there is no kubeadm of this version to ask, so its images are taken from %s", in.LockPath)
		return in.resultOfLock(), nil
	case err == nil || in.Lock == nil || in.options.Purpose != JudgeByLock:
		return result, err
	case in.isBareLock() && ctx.Err() == nil:
		return in.inDoubt(err), nil
	default:
		return nil, hint.Wrap(err).Hint("to check against the lock alone, give --bundle %s", hint.Path(in.LockPath))
	}
}

func (in *Inputs) resultOfLock() *Result {
	return &Result{Inputs: in, Plan: in.Lock.Plan(), Draft: in.Lock}
}

// lockHasKubeadmsAnswer reports whether this host lacks a kubeadm that was asked for the lock, with the same inputs.
func (in *Inputs) lockHasKubeadmsAnswer(ctx context.Context) bool {
	if !in.lackedKubeadm || in.Lock == nil || in.HasFlags() || !in.onlyReadsLock() {
		return false
	}
	return in.Lock.Inputs != "" && in.repeatsLocksRequest() && in.digest(ctx) == in.Lock.Inputs
}

func (in *Inputs) resolve(ctx context.Context) (*Result, error) {
	if !in.isBareLock() && in.Settings.StdinUses() > 1 {
		return nil, hint.Errorf("standard input is named more than once").
			Hint("save all but one of the inputs to files")
	}

	request, err := in.requestWithoutAddOns(ctx)
	if err != nil {
		return nil, err
	}
	found, err := in.readAddOns(ctx, request)
	if err != nil {
		return nil, err
	}
	request.AddOns = found.forResolver()

	result := &Result{Inputs: in, request: request, addOns: found}
	if len(request.Arch) == 0 {
		request.Arch = found.bundledArches()
	}
	if err := result.resolveFor(request.Arch); err != nil {
		return nil, err
	}
	if err := result.addControllers(ctx); err != nil {
		return nil, err
	}

	if result.Draft.Followed = in.storedPlaces(); len(in.charts)+len(in.followed) > 0 || in.askedKubeadm {
		result.Draft.Inputs = in.digest(ctx)
	}
	if in.isBareLock() {
		in.addUnread(result.Draft)
		result.Plan = result.Draft.Plan()
	}

	// What the lock has already was noted when it was written.
	if isOldNews := in.onlyReadsLock() && len(in.options.Flags.Given) == 0 && result.MatchesLock(); !isOldNews {
		for _, note := range result.Plan.Notes {
			in.options.Note("%s", note)
		}
	}
	return result, nil
}

// resolveFor sets the plan and the draft. It adds what only the settings and the files can tell.
func (r *Result) resolveFor(arches []string) error {
	rules, err := parseArchRules(r.Settings.ImageArch)
	if err != nil {
		return err
	}

	r.request.Arch = arches
	if r.Plan, err = resolver.Resolve(*r.request); err != nil {
		return withDoubts(err, r.addOns.doubts())
	}

	if r.request.NoCover {
		r.doubtDroppedOptional()
	}
	if err := applyArchRules(append(r.addOns.bundledRules(r.Plan), rules...), r.Plan); err != nil {
		return withDoubts(err, r.addOns.doubts())
	}
	if err := r.addOns.checkBundledArches(r.Plan); err != nil {
		return err
	}
	r.keepBuiltArches(rules)
	r.chooseWholeIndexes(rules)
	r.addOns.addRemarks(r.Plan)
	for _, doubt := range r.addOns.inherited {
		r.Plan.Doubts = set.Add(r.Plan.Doubts, doubt.Planned())
	}

	artifacts, err := r.artifacts()
	if err != nil {
		return err
	}
	if r.Settings.AddOnsOnly && !r.isBareLock() {
		if err := r.reviewAddOnsOnly(r.Plan, len(artifacts)); err != nil {
			return withDoubts(err, r.Plan.Doubts)
		}
	}
	if err := r.accept(); err != nil {
		return err
	}

	r.Draft = r.draft()
	r.Draft.Artifacts = artifacts
	r.Draft.Sort()
	return nil
}

func (in *Inputs) noteOrigin() {
	origin := in.projectPath
	if in.Origin == FromLock {
		origin = in.LockPath
	}

	if in.Origin == FromLock || (in.Origin == FromProject && origin != project.FileName) {
		in.options.Note("the settings are from %s", origin)
	}
	for _, key := range in.replaced {
		in.options.Note("--%s replaces the %s of %s, and does not add to it", key, key, origin)
	}
}

func (in *Inputs) requestWithoutAddOns(ctx context.Context) (*resolver.Request, error) {
	s := in.Settings
	request := &resolver.Request{
		Kubernetes:      s.K8s,
		Kubeadm:         s.Kubeadm,
		ImageRepository: s.ImageRepository,
		Runtimes:        s.Runtimes,
		SandboxImages:   s.SandboxImages,
		FromUpstream:    s.FromUpstream,
		Arch:            s.Arch,
		Role:            resolver.Role(s.Role),
		NoCover:         s.NoCover,
		AsKubeadm:       s.AsKubeadm,
		AddOnsOnly:      s.AddOnsOnly,
	}

	// Without its config, a lock's own word on Kubernetes stands, whatever the release data says by now.
	if in.isBareLock() && (s.Config == "" || in.skips(s.Config)) {
		in.unread.config = true
		request.Kubernetes, request.Kubeadm, request.AddOnsOnly = in.Lock.Kubernetes, "", true
		return request, nil
	}

	if s.Config != "" {
		config, err := in.options.Files.Read(s.Config, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		request.ConfigName = config.Name
		request.Config = append([]byte{}, config.Data...) // Not nil: an empty file is still a config.
	}

	if in.isBareLock() && lacksVersion(request) { // The host that wrote the lock had a kubeadm to tell it.
		request.Kubernetes = in.Lock.Kubernetes
	}
	if err := in.chooseKubeadm(ctx, request); err != nil {
		return nil, err
	}
	return request, nil
}
