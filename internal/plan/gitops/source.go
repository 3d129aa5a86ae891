package gitops

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file reads a chart or an archive of manifests from a registry.

// Source is an OCI artifact, as Flux or Argo CD names it. Of Digest, Range and Tag, the first that is set counts.
type Source struct {
	// Repo has no scheme.
	Repo, Digest, Range, Tag string
	// TagFilter is a pattern that the tags in Range have to match.
	TagFilter string
	// LayerType selects a layer. Without it, the first is taken.
	LayerType string
}

// Layer is the content of a Source.
type Layer struct {
	Archive []byte
	IsChart bool
}

// Wanted is the same for two sources of one repository if they always have the same content.
func (s Source) Wanted() string {
	if s.Digest == "" && s.Range != "" {
		return strings.TrimSpace(s.Range + " " + s.TagFilter)
	}
	return cmp.Or(s.Digest, s.Tag, "latest")
}

// Name asks for the repository's tags only if there is a range.
func (s Source) Name(tags func(ref.Name) ([]string, error)) (ref.Name, error) {
	if s.Digest != "" {
		return ref.Parse(s.Repo + "@" + s.Digest)
	}
	name, err := ref.Parse(s.Repo + ":" + strings.ReplaceAll(cmp.Or(s.Tag, "latest"), "+", "_"))
	if err != nil || s.Range == "" {
		return name, err
	}

	filter, err := regexp.Compile(s.TagFilter)
	if err != nil {
		return name, err
	}
	all, err := tags(name)
	if err != nil {
		return name, err
	}
	all = slices.DeleteFunc(all, func(tag string) bool { return !filter.MatchString(tag) })
	name.Tag, err = chart.ChooseTag(all, s.Range)
	return name, err
}

// Read returns the layer of the artifact that has this digest.
func (s Source) Read(ctx context.Context, from oci.Opener, name ref.Name, digest v1.Hash) (Layer, error) {
	graph, err := oci.Walker{Source: from, Name: name}.Artifact(ctx, digest)
	if err != nil {
		return Layer{}, err
	}

	_, layer, isChart := chart.Of(graph)
	if !isChart {
		layers := oci.Layers(graph)
		i := slices.IndexFunc(layers, func(l v1.Descriptor) bool {
			return s.LayerType == "" || string(l.MediaType) == s.LayerType
		})
		if i < 0 {
			return Layer{}, errors.New("it has no layer of the type that is asked for")
		}
		layer = layers[i]
	}
	if layer.Size > input.MaxInput {
		return Layer{}, input.TooLarge("its layer", input.MaxInput)
	}

	archive, err := chart.ReadArchive(ctx, from, name, layer)
	return Layer{Archive: archive, IsChart: isChart}, err
}

func (j *job) fetchSource(ctx context.Context, address string, want Source) (Layer, error) {
	address = chart.Origin{Chart: address}.WithoutCredentials().Chart
	want.Repo = strings.TrimPrefix(address, "oci://")

	layer, got, err := j.Fetcher.Source(ctx, want)
	if err != nil {
		return Layer{}, j.cannotDownload(want.Repo, address, want.Wanted(), err)
	}
	j.downloads = append(j.downloads, got)
	return layer, nil
}
