package render

import (
	"context"
	"path/filepath"

	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file builds a kustomization for a controller.

// Overlay builds a tree in which some kustomizations are replaced. Like Flux, it lets them name files above their own
// directories, so the caller has to check the tree's paths. dir is only its name.
func (h Helm) Overlay(ctx context.Context, dir string, tree *kustomization.Tree) (*Build, error) {
	place, hasPlace := h.memoOfOverlay(ctx, tree)
	if hasPlace {
		defer place.blobs.Close()
		if output, isThere := place.read(); isThere {
			return &Build{Files: []input.File{rendered(filepath.Join(dir, "kustomization"), output.Install)}}, nil
		}
	}

	build, err := h.buildCopy(ctx, dir, tree, make([]Kept, len(tree.Charts)), "--load-restrictor=LoadRestrictionsNone")
	if err == nil && hasPlace {
		place.write(helmOutput{Install: build.Files[0].Data})
	}
	return build, err
}

// memoOfOverlay opens the cache, if that can be used and the tree's files are all that the build depends on.
func (h Helm) memoOfOverlay(ctx context.Context, tree *kustomization.Tree) (place memo, isOpen bool) {
	tool, _ := kustomizeCommand()
	askVersion := map[string][]string{"kustomize": {"version"}, "kubectl": {"version", "--client"}}[tool]
	identity, err := identityOf(ctx, tool, askVersion...)
	if err != nil || h.OpenCache == nil || len(tree.Charts) > 0 {
		return memo{}, false
	}

	inputs := [][]byte{identity}
	add := func(path string, data []byte) {
		name, _ := filepath.Rel(tree.Dirs[0], path) // Both are absolute.
		inputs = append(inputs, []byte(name), data)
	}
	for _, dir := range tree.Dirs {
		add(dir, tree.Replaced[input.RealPath(dir)])
	}
	for _, path := range tree.Files {
		if !input.IsRegular(path) {
			return memo{}, false
		}
		file, err := input.ReadFile(path, input.MaxInput)
		if err != nil {
			return memo{}, false
		}
		add(path, file.Data)
	}

	blobs, err := h.OpenCache(ctx)
	if err != nil {
		return memo{}, false
	}
	return newMemo(blobs, inputs), true
}
