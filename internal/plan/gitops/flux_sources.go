package gitops

import (
	"cmp"
	"context"

	"github.com/imgprep/imgprep/internal/sys/hint"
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
	repo := repository{name: r.Name}
	if source != nil {
		repo.namespace = source.namespace
		if spec, err = decode[sourceSpec](source); err != nil {
			return nil, err
		}
	}
	repo.url = spec.URL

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
