package app

import (
	"context"

	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/resolver"
)

// PlanOptions are the options of every workflow that resolves a request.
type PlanOptions struct {
	Flags project.Flags
	// ProjectPath and LockPath are empty for the default files.
	ProjectPath, LockPath string
	// FetchKubeadm allows a download from KubeadmURL, for a version beyond the release data.
	FetchKubeadm bool
	KubeadmURL   string
	Registry     RegistryOptions

	// triesKubeadm is set by the commands that use the network anyway.
	triesKubeadm bool
	// readControllers is set by the commands that may write a lock.
	readControllers plan.ControllerReader
	// fetcher is set by addFetcher.
	fetcher *fetcher
}

// online returns the options of a command that uses the network anyway, and so may try to download kubeadm.
func (o PlanOptions) online() PlanOptions {
	o.triesKubeadm = true
	return o
}

// List returns the images that a node will run.
func (a *App) List(ctx context.Context, o PlanOptions) (*resolver.Plan, error) {
	defer a.addFetcher(&o).close()

	result, err := a.resolve(ctx, o, plan.UseLock)
	if err != nil {
		return nil, err
	}
	return result.Plan, nil
}

func (a *App) resolve(ctx context.Context, o PlanOptions, purpose plan.Purpose) (*plan.Result, error) {
	inputs, err := a.gather(a.planningOptions(o, purpose))
	if err != nil {
		return nil, err
	}
	result, err := inputs.Resolve(ctx)
	if err != nil {
		return nil, err
	}

	if mayWriteLock := o.readControllers != nil; mayWriteLock {
		result.NoteNews()
	}
	a.warn(verdict.ForeseePlan(result.Plan))
	return result, nil
}

// gather also has all later advice keep the lists of the project or the lock.
func (a *App) gather(o plan.Options) (*plan.Inputs, error) {
	inputs, err := plan.Gather(o)
	if err == nil {
		a.Console.CompleteAdvice(inputs.Lists().Complete)
	}
	return inputs, err
}

// withCompleteFixes does for findings what the console does for hints.
func (a *App) withCompleteFixes(v verdict.Verdict, err error) (verdict.Verdict, error) {
	for i := range v.Findings {
		v.Findings[i].Fix = a.Console.Advice(v.Findings[i].Fix)
	}
	return v, err
}

func (a *App) warn(warnings []string) {
	for _, warning := range warnings {
		a.Console.Warn("%s", warning)
	}
}

func (a *App) planningOptions(o PlanOptions, purpose plan.Purpose) plan.Options {
	options := plan.Options{
		Flags:       o.Flags,
		ProjectPath: o.ProjectPath,
		LockPath:    o.LockPath,
		Purpose:     purpose,
		Files:       a.Files,
		Note:        a.Console.Note,
		Fetcher:     o.fetcher,

		ReadControllers: o.readControllers,
	}
	if o.FetchKubeadm || o.triesKubeadm {
		options.FetchKubeadm = plan.KubeadmFetcher{Download: kubeadmDownload{a, o}.fetch, IsOptional: !o.FetchKubeadm}
	}
	return options
}
