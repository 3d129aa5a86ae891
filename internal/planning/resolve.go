package planning

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/addon"
	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
)

// Result is a request with its plan.
type Result struct {
	*Inputs
	Plan *resolver.Plan
	// Scan is what the request's Kubernetes YAML holds.
	Scan addon.Scan

	question *resolver.Request // nil if the plan is the lock's
}

// Resolve reads the request's files and resolves it. A request that is the lock's, unchanged, has
// the lock's plan, so that a lock travels without the files that it was made from.
func (r *Inputs) Resolve(ctx context.Context) (*Result, error) {
	out := &Result{Inputs: r}
	switch r.Origin {
	case FromProject:
		r.Note("the request is from %s", r.Project)
	case FromLock:
		if r.Note("the request is from %s", r.LockPath); len(r.Given) == 0 && !r.Writing {
			out.Plan = r.LockFile.Plan()
			return out, nil
		}
	case Nowhere, FromFlags:
	}
	if r.ReadsStdin() > 1 {
		return nil, hint.Errorf("standard input is named more than once").Hint("save all but one of the inputs to files")
	}
	s := r.Settings
	q := &resolver.Request{
		Kubernetes: s.K8s, Kubeadm: s.Kubeadm, ConfigName: input.Name(s.Config), ImageRepository: s.ImageRepository, Runtime: s.Runtime,
		SandboxImage: s.SandboxImage, Arch: s.Arch, Role: resolver.Role(s.Role), NoCover: s.NoCover, AsKubeadm: s.AsKubeadm,
	}
	var err error
	if s.Config != "" {
		config, err := r.Files.Read(s.Config, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		q.Config = append([]byte{}, config.Data...) // An empty file is still a config.
	}
	if err := r.findKubeadm(ctx, q); err != nil {
		return nil, err
	}
	if q.AddOns, err = r.addOns(&out.Scan); err != nil {
		return nil, err
	}
	if out.Plan, err = resolver.Resolve(*q); err != nil {
		return nil, err
	}
	out.question = q
	out.Plan.Notes = append(out.Plan.Notes, suspects(out.Scan, out.Plan)...)
	for _, note := range out.Plan.Notes {
		r.Note("%s", note)
	}
	return out, nil
}

// ScanManifests reads the request's Kubernetes YAML.
func (r *Inputs) ScanManifests(scan *addon.Scan) error {
	for _, path := range r.Settings.Manifests {
		if err := scan.ReadPath(r.Files, path); err != nil {
			return err
		}
	}
	return nil
}

// addOns gives each image the first few objects that name it. A reason holds no line number, so
// that an edit elsewhere in a file does not change the lock.
func (r *Inputs) addOns(scan *addon.Scan) (addOns []resolver.AddOn, err error) {
	const maxSources = 3
	sources := map[string][]string{}
	add := func(name, source string) {
		if len(sources[name]) < maxSources && !slices.Contains(sources[name], source) {
			sources[name], addOns = append(sources[name], source), append(addOns, resolver.AddOn{Name: name, Source: source})
		}
	}
	for _, name := range r.Settings.Image {
		add(name, "")
	}
	for _, path := range r.Settings.ImagesFrom {
		data, err := r.Files.Read(path, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		uses, err := addon.ParseList(input.Name(path), data.Data)
		if err != nil {
			return nil, err
		}
		for _, use := range uses {
			add(use.Name, filepath.Base(use.Pos.File))
		}
	}
	if err := r.ScanManifests(scan); err != nil {
		return nil, err
	}
	for _, use := range scan.Uses {
		add(use.Name, strings.TrimPrefix(use.Object+" in "+filepath.Base(use.Pos.File), " in "))
	}
	return addOns, nil
}

func suspects(scan addon.Scan, plan *resolver.Plan) (notes []string) {
	seen := map[string]bool{}
	for _, img := range plan.Images {
		seen[img.Name] = true
	}
	for _, use := range scan.Suspects {
		if !seen[use.Name] {
			seen[use.Name] = true
			notes = append(notes, fmt.Sprintf("%s: %s looks like an image, and is not taken, as no pod names it; if it is run, add it with --image", use.Pos, use.Name))
		}
	}
	return notes
}

// NewLock starts a lock for the plan, with no images yet.
func (r *Result) NewLock() *lock.Lock { return lock.New(r.forLock(), r.Plan) }

// Pinned returns the lock file if it pins just this plan, or else nil. A lock that has fallen behind
// its project file is an error, unless flags ask for something else anyway.
func (r *Result) Pinned() (*lock.Lock, error) {
	if r.LockFile == nil {
		return nil, nil
	}
	err := r.LockFile.Stale(r.LockPath, r.Plan)
	switch {
	case err == nil:
		return r.LockFile, nil
	case len(r.Given) == 0:
		return nil, err
	}
	return nil, nil
}

// Want is what a node should hold: the lock if it pins this plan, or else the plan without digests.
// A request that names no architecture is for those of the nodes.
func (r *Result) Want(nodeArches []string) (*demand.Set, error) {
	if pinned, err := r.Pinned(); err != nil {
		return nil, err
	} else if pinned != nil {
		return demand.FromLock(pinned), nil
	}
	plan := r.Plan
	nodeArches = slices.DeleteFunc(slices.Clone(nodeArches), func(arch string) bool { return !slices.Contains(ref.Arches, arch) })
	if len(r.Settings.Arch) == 0 && len(nodeArches) > 0 && r.question != nil {
		q := *r.question
		q.Arch = nodeArches
		var err error
		if plan, err = resolver.Resolve(q); err != nil {
			return nil, err
		}
	}
	return demand.FromPlan(plan, r.Settings), nil
}
