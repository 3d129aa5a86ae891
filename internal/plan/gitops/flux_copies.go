package gitops

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file makes a source from the files of others, as an ArtifactGenerator does.

type generatorSpec struct {
	Sources []struct {
		reference
		Alias string
	}
	Artifacts []struct {
		Name string
		Copy []copying
	}
}

// copying is one step of an ArtifactGenerator.
type copying struct {
	From, To, Strategy string
	Exclude            []string
}

func (j *job) generateArtifact(ctx context.Context, generator *object, name string, depth int) (*tree, error) {
	spec, err := decode[generatorSpec](generator)
	if err != nil {
		return nil, err
	}
	artifact, err := j.newCopy(externalArtifact + "/" + name)
	if err != nil {
		return nil, err
	}

	sources := map[string]reference{}
	for _, source := range spec.Sources {
		sources["@"+source.Alias] = source.reference
	}
	var steps []copying
	for _, made := range spec.Artifacts {
		if made.Name == name {
			steps = made.Copy
		}
	}

	for _, step := range steps {
		if step.Strategy != "" && step.Strategy != "Overwrite" {
			what := fmt.Sprintf("%s has the strategy %s, which is not followed", generator, step.Strategy)
			return nil, j.lacksCheckout(repository{name: name}, what)
		}
		alias, pattern, _ := strings.Cut(step.From, "/")
		base, _ := doublestar.SplitPattern(pattern)
		step.From, step.To = pattern, strings.TrimPrefix(step.To, "@artifact")

		from, err := j.treeOfSource(ctx, sources[alias], generator, base, depth+1)
		if err == nil {
			err = j.copyFiles(artifact, from, step)
		}
		if err != nil {
			return nil, err
		}
	}
	return artifact, nil
}

func (j *job) newCopy(label string) (*tree, error) {
	dir, err := j.scratch.newDir()
	return &tree{root: dir, label: label, origins: map[string]string{}}, err
}

// copyFiles places a file or a directory as cp does. What a pattern matches keeps its path, less the DIR of DIR/**.
func (j *job) copyFiles(into, from *tree, step copying) error {
	pattern := path.Clean(strings.TrimLeft(step.From, "/"))
	dropped, isContent := strings.CutSuffix(pattern, "/**")
	isPattern := strings.ContainsAny(pattern, "*?[]")
	isDir := !isPattern && input.IsDir(filepath.Join(from.root, pattern))
	switch {
	case isDir:
		pattern, dropped = path.Join(pattern, "**"), path.Dir(pattern)
	case !isPattern && (strings.HasSuffix(step.To, "/") || input.IsDir(filepath.Join(into.root, step.To))):
		dropped = path.Dir(pattern)
	case isPattern && !isContent:
		dropped = "."
	}

	names, err := j.glob(from, pattern, doublestar.WithFilesOnly())
	for _, name := range names {
		below, _ := filepath.Rel(dropped, name) // Both are relative.
		if err == nil && !step.excludes(name, below) {
			err = j.copyFile(into, path.Join(step.To, below), from, name)
		}
	}
	return err
}

func (step copying) excludes(name, below string) bool {
	return slices.ContainsFunc(step.Exclude, func(pattern string) bool {
		matches := func(name string) bool { return doublestar.MatchUnvalidated(pattern, name) }
		return matches(name) || matches(below) || matches(path.Base(name))
	})
}

// copyFile passes over links, as Flux does in a source.
func (j *job) copyFile(into *tree, newName string, from *tree, name string) error {
	origin := filepath.Join(from.root, name)
	if info, err := os.Lstat(origin); err != nil || !info.Mode().IsRegular() || info.Size() > input.MaxInput {
		return err
	}
	path, err := j.locate(into, newName)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(origin)
	if err != nil {
		return err
	}

	if from.label != "" {
		origin = from.origins[origin]
	}
	into.origins[path] = origin
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
}
