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

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file finds the files of Flux's sources.

// sourceSpec is that of a GitRepository, an OCIRepository or a HelmRepository.
type sourceSpec struct {
	URL string `json:"url"`
	Ref struct {
		Branch, Tag, Name, Commit, Digest string
		Semver, SemverFilter              string
	} `json:"ref"`
	LayerSelector struct{ MediaType string } `json:"layerSelector"`
	Ignore        *string                    `json:"ignore"`
	Include       []struct {
		Repository       reference
		FromPath, ToPath string
	} `json:"include"`
}

func (s sourceSpec) artifact() Source {
	return Source{
		Digest: s.Ref.Digest, Range: s.Ref.Semver, TagFilter: s.Ref.SemverFilter, Tag: s.Ref.Tag,
		LayerType: s.LayerSelector.MediaType,
	}
}

// treeOfSource returns the files of the source that holder names. path is what will be looked for in them.
func (j *job) treeOfSource(ctx context.Context, r reference, holder *object, path string, depth int) (*tree, error) {
	if depth > maxDepth {
		return nil, hint.Errorf("%w: %s is made of sources more than %d deep", errLimit, r, maxDepth).
			Hint("look for a cycle among the sources")
	}
	source, err := j.lookUp(r, holder)
	if err != nil {
		return nil, err
	}

	var spec sourceSpec
	if source != nil {
		if spec, err = decode[sourceSpec](source); err != nil {
			return nil, err
		}
	}
	repo := repository{name: r.Name, url: spec.URL}

	if r.Kind == gitRepository {
		repo.revision = cmp.Or(spec.Ref.Commit, spec.Ref.Name, spec.Ref.Semver, spec.Ref.Tag, spec.Ref.Branch)
		t, err := j.checkoutOf(ctx, repo, path)
		if err != nil {
			return nil, err
		}
		t.ignore = spec.Ignore
		return j.withIncludes(ctx, t, source, spec, depth)
	}

	switch given := j.givenCheckout(ctx, repo); {
	case given != nil:
		return given, nil
	case source != nil && source.kind == artifactGenerator:
		return j.generateArtifact(ctx, source, r.Name, depth)
	case source != nil && source.kind == ociRepository:
		layer, err := j.fetchSource(ctx, spec.URL, spec.artifact())
		if err != nil {
			return nil, err
		}
		return j.unpack(layer.Archive, r.String())
	default:
		return nil, j.lacksCheckout(repo, "it reads "+r.String()+", whose files are not given")
	}
}

// withIncludes returns a copy of a repository if others are mapped into it.
func (j *job) withIncludes(ctx context.Context, t *tree, source *object, spec sourceSpec, depth int) (*tree, error) {
	if len(spec.Include) == 0 {
		return t, nil
	}
	whole, err := j.newCopy(source.String())
	if err != nil {
		return nil, err
	}
	whole.ignore = t.ignore
	if err := j.copyFiles(whole, t, copying{From: "./**"}); err != nil {
		return nil, err
	}

	for _, include := range spec.Include {
		r := reference{Kind: gitRepository, Name: include.Repository.Name}
		other, err := j.treeOfSource(ctx, r, source, include.FromPath, depth+1)
		if err == nil {
			err = j.copyFiles(whole, other, copying{From: include.FromPath + "/**", To: cmp.Or(include.ToPath, r.Name)})
		}
		if err != nil {
			return nil, err
		}
	}
	return whole, nil
}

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
