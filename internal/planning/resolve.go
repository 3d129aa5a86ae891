package planning

import (
	"context"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/resolver"
)

// Resolve reads the files that the settings name, and resolves them to a plan.
func (in *Inputs) Resolve(ctx context.Context) (*Result, error) {
	in.noteOrigin()
	if in.planIsLock() {
		return &Result{Inputs: in, Plan: in.Lock.Plan()}, nil
	}
	if in.Settings.StdinUses() > 1 {
		return nil, hint.Errorf("standard input is named more than once").
			Hint("save all but one of the inputs to files")
	}

	request, err := in.buildRequest(ctx)
	if err != nil {
		return nil, err
	}
	plan, err := resolver.Resolve(*request)
	if err != nil {
		return nil, err
	}

	plan.Notes = append(plan.Notes, suspectNotes(in.manifests.Suspects, plan)...)
	for _, note := range plan.Notes {
		in.options.Note("%s", note)
	}
	return &Result{Inputs: in, Plan: plan, request: request}, nil
}

func (in *Inputs) noteOrigin() {
	switch in.Origin {
	case FromProject:
		in.options.Note("the request is from %s", in.projectPath)
	case FromLock:
		in.options.Note("the request is from %s", in.LockPath)
	}
}

func (in *Inputs) buildRequest(ctx context.Context) (*resolver.Request, error) {
	s := in.Settings
	request := &resolver.Request{
		Kubernetes:      s.K8s,
		Kubeadm:         s.Kubeadm,
		ImageRepository: s.ImageRepository,
		Runtime:         s.Runtime,
		SandboxImage:    s.SandboxImage,
		Arch:            s.Arch,
		Role:            resolver.Role(s.Role),
		NoCover:         s.NoCover,
		AsKubeadm:       s.AsKubeadm,
	}

	if s.Config != "" {
		config, err := in.options.Files.Read(s.Config, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		request.ConfigName = config.Name
		request.Config = append([]byte{}, config.Data...) // Not nil: an empty file is still a config.
	}

	if err := in.chooseKubeadm(ctx, request); err != nil {
		return nil, err
	}

	addOns, err := in.readAddOns()
	if err != nil {
		return nil, err
	}
	request.AddOns = addOns
	return request, nil
}
