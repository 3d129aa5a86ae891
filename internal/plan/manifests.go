package plan

// This file reads the request's Kubernetes YAML, and has its charts and kustomizations rendered.

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/intake"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/resolver"
)

// Manifests returns a copy of what the request's Kubernetes YAML holds. That is read only once.
func (in *Inputs) Manifests(ctx context.Context) (addon.Scan, error) {
	if in.manifests == nil {
		reader := manifestReader{Inputs: in, isRead: map[string]bool{}}
		if err := reader.readAll(ctx); err != nil {
			return addon.Scan{}, err
		}
		in.manifests = &reader.scan
	}
	return in.manifests.Clone(), nil
}

type manifestReader struct {
	*Inputs
	scan     addon.Scan
	versions []string // of Kubernetes; nil until something is rendered
	// doubted has the files that a path left unread, and isRead those that the request reads, by their real paths.
	doubted []doubtedFile
	isRead  map[string]bool
	parts   []*part
}

func (r *manifestReader) readAll(ctx context.Context) error {
	for _, path := range r.Settings.Manifests {
		if r.skips(path) {
			continue
		}

		// The lock's own directory is there wherever the lock is taken, and may lack any of its files.
		if r.isBareLock() && input.SameFile(path, filepath.Dir(r.LockPath)) {
			r.unread.addOns = true
		}
		if err := r.readPath(ctx, path); err != nil {
			return err
		}
	}

	readCharts := func() error { return r.readCharts(ctx) }
	if p := r.readPart(r.projectPath, intake.Source{Path: r.projectPath}, readCharts); p.err != nil {
		return p.err
	}

	if err := r.follow(ctx); err != nil {
		return err
	}
	r.doubtUnreadFiles(ctx)
	return ctx.Err()
}

func (r *manifestReader) readPath(ctx context.Context, path string) error {
	sources, err := intake.Sources(path)
	if isLeftToLock := r.unread.addOns && errors.Is(err, intake.ErrNoYAML); err != nil && !isLeftToLock {
		return err
	}

	root := path
	if len(sources) == 1 && sources[0].Form != intake.Plain && filepath.Dir(path) == sources[0].Path {
		root = sources[0].Path // The path names the directory by its Chart.yaml or its kustomization.
	}

	isEmpty := true
	for _, source := range sources {
		if source.Form != intake.Irrelevant && ctx.Err() == nil {
			p := r.readPart(root, source, func() error { return r.readSource(ctx, root, source) })
			isEmpty = isEmpty && p.isEmpty()
		}
	}

	if isEmpty && ctx.Err() == nil && !r.unread.addOns {
		return hint.Errorf("%s contains no Kubernetes object", input.Name(path)).
			Hint("check that the command that wrote it succeeded")
	}
	return nil
}

func (r *manifestReader) readSource(ctx context.Context, root string, source intake.Source) error {
	switch source.Form {
	case intake.Plain:
		return r.readFile(root, source.Path)
	case intake.Chart:
		return r.readChart(ctx, root, project.Chart{Chart: source.Path})
	case intake.Helmfile:
		return r.readHelmfile(ctx, root, source.Path)
	case intake.Kustomization:
		return r.readKustomization(ctx, root, source.Path)
	default:
		r.doubted = append(r.doubted, doubtedFile{root: root, Source: source})
		return nil
	}
}

// readFile reads plain YAML. One without an object is not carried.
func (r *manifestReader) readFile(root, path string) error {
	file, err := r.options.Files.Read(path, input.MaxInput)
	if err != nil {
		return err
	}

	before := r.scan.Objects
	source, err := intake.Read(&r.scan, path, file, path == root)
	if err != nil {
		return err
	}

	if source.Form == intake.Unread {
		r.doubted = append(r.doubted, doubtedFile{root: root, Source: source})
	} else {
		r.markRead(path)
	}
	if r.scan.Objects > before {
		r.keepSource(root, Source{Path: path})
	}
	return nil
}

// kubernetesVersions is empty for a request that does not resolve. If that matters, Resolve says why.
func (r *manifestReader) kubernetesVersions(ctx context.Context) []string {
	if r.versions != nil {
		return r.versions
	}
	r.versions = []string{}

	request, err := r.requestWithoutAddOns(ctx)
	if err != nil {
		return nil
	}
	plan, err := resolver.Resolve(*request)
	if err != nil {
		return nil
	}

	for _, text := range plan.Kubernetes {
		// A chart's kubeVersion takes a vendor's suffix for a pre-release, and refuses it.
		version, _ := release.ParseVersion(text) // The resolver wrote it.
		r.versions = append(r.versions, version.Core().String())
	}
	return r.versions
}
