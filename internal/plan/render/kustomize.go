package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Build is a kustomization that has been built.
type Build struct {
	// Files has the output for each version of Kubernetes. Optional has what its charts give in their place when helm
	// is not told a cluster's kinds, as under a bare `kustomize build`.
	Files, Optional []input.File
	// Charts has the release of each of the tree's charts. A digest is that of the chart's directory.
	Charts []Kept

	first     outputs
	hasCharts bool
}

// Kustomization builds a directory with kustomize, or with the one inside kubectl, and writes nothing there. keep
// has the release that a lock holds of each of the tree's charts.
func (h Helm) Kustomization(ctx context.Context, dir string, tree *kustomization.Tree, keep []Kept) (*Build, error) {
	name := filepath.Join(dir, "kustomization")

	// Only kustomize can tell that a remote base has a chart.
	output, err := WithoutCharts(ctx, dir, tree)
	if errors.Is(err, ErrNoTool) && len(tree.Charts) > 0 { // No reading of its files can stand in.
		return nil, hint.Errorf("%s has charts, and neither kustomize nor kubectl is on PATH", dir).
			Hint("install one of the two, and helm").Hint(useBundle)
	}
	if err == nil || !strings.Contains(err.Error(), "--enable-helm") {
		return &Build{Files: []input.File{rendered(name, output)}, first: outputs{main: output, again: output}}, err
	}
	if !isOnPath(helm) {
		return nil, hint.Errorf("%s has charts, and helm is not on PATH", dir).Hint("install helm").Hint(useBundle)
	}

	return h.buildCopy(ctx, dir, tree, keep)
}

func (h Helm) buildCopy(
	ctx context.Context, dir string, tree *kustomization.Tree, keep []Kept, flags ...string,
) (*Build, error) {
	scratch, err := newScratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	name := filepath.Join(dir, "kustomization")
	copied := &mirror{root: filepath.Join(input.RealPath(scratch), "root"), trees: map[string]bool{}}
	build := &Build{hasCharts: true}
	if build.Charts, err = h.fill(ctx, copied, tree, keep); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}

	if tree.Replaced != nil && len(tree.Charts) == 0 {
		output, err := copied.build(ctx, nil, tree, flags)
		return &Build{Files: []input.File{rendered(name, output)}}, err
	}

	for i, version := range h.eachVersion() {
		result, err := buildBothWays(ctx, copied, tree, version, flags)
		if err != nil {
			return nil, hint.Errorf("%s: %w", dir, err).
				Hint("`kustomize build --enable-helm %s` has to work here", hint.Path(dir))
		}
		if i == 0 {
			build.first = result
		}
		build.Files = append(build.Files, rendered(name, result.main))
		build.Optional = append(build.Optional, rendered(name, result.other))
	}
	return build, nil
}

// fill copies what kustomize will read, and returns the release of each chart.
func (h Helm) fill(ctx context.Context, copied *mirror, tree *kustomization.Tree, keep []Kept) ([]Kept, error) {
	for _, path := range slices.Concat(tree.Dirs, tree.Files) {
		if _, err := copied.add(path); err != nil {
			return nil, err
		}
	}

	for dir, text := range tree.Replaced {
		dir = copied.pathOf(dir)
		path := cmp.Or(kustomization.FileIn(dir), filepath.Join(dir, kustomization.FileNames[0]))
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return nil, err
		}
	}

	var releases []Kept
	for i, chart := range tree.Charts {
		release, err := h.addChart(ctx, copied, chart, keep[i])
		if err != nil {
			return nil, fmt.Errorf("the chart %s: %w", chart.Name, err)
		}
		releases = append(releases, release)
	}
	return releases, nil
}

func (m *mirror) build(ctx context.Context, env []string, tree *kustomization.Tree, flags []string) ([]byte, error) {
	output, err := kustomize(ctx, env, m.pathOf(tree.Dirs[0]), flags...)
	if err != nil && !errors.Is(err, ErrNoTool) { // The user knows the files by their own paths.
		return nil, errors.New(strings.ReplaceAll(err.Error(), m.root, ""))
	}
	return output, err
}

func buildBothWays(
	ctx context.Context, copied *mirror, tree *kustomization.Tree, version string, common []string,
) (outputs, error) {
	with := func(flags ...string) renderer {
		flags = slices.Concat(flags, common, []string{"--enable-helm"})
		if version != "" {
			flags = append(flags, "--helm-kube-version", version)
		}
		return func(variable string) ([]byte, error) { return copied.build(ctx, []string{variable}, tree, flags) }
	}

	var apis []string
	for _, api := range apisOf(version) {
		apis = append(apis, "--helm-api-versions="+api)
	}
	return renderBothWays(ctx, with(apis...), with())
}

// WithoutCharts builds a kustomization, and fails for one that needs helm.
func WithoutCharts(ctx context.Context, dir string, tree *kustomization.Tree) ([]byte, error) {
	for _, path := range tree.Files {
		if !input.IsRegular(path) {
			return nil, notRegular(path)
		}
	}

	output, err := kustomize(ctx, nil, dir)
	if err != nil && !errors.Is(err, ErrNoTool) {
		tool, verb := kustomizeCommand()
		return nil, hint.Errorf("%s: %w", dir, err).Hint("`%s %s %s` has to work here", tool, verb, hint.Path(dir))
	}
	return output, err
}

func kustomize(ctx context.Context, env []string, dir string, flags ...string) ([]byte, error) {
	tool, verb := kustomizeCommand()
	if !isOnPath(tool) {
		return nil, fmt.Errorf("kustomize and kubectl are %w", ErrNoTool)
	}
	return runWith(ctx, env, tool, append([]string{verb, asArgument(dir)}, flags...)...)
}

func kustomizeCommand() (tool, verb string) {
	if isOnPath("kustomize") {
		return "kustomize", "build"
	}
	return "kubectl", "kustomize"
}

func notRegular(path string) error {
	return hint.Errorf("%s is a pipe, a socket or a device", path).Hint("save its content to a file")
}
