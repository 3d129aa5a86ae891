// Package chart downloads Helm charts, and gives them the form that they have in a registry.
package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// The media types of a chart in a registry.
const (
	ConfigType = "application/vnd.cncf.helm.config.v1+json"
	layerType  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	// oldLayerType is that of helm before 3.7.
	oldLayerType = "application/tar+gzip"
)

// repository is where the charts that come from no registry go.
const repository = "charts/"

// Origin says where a chart is published.
type Origin struct {
	// Chart is an address, or with Repo a name.
	Chart string `json:"chart" yaml:"chart"`
	Repo  string `json:"repo,omitempty" yaml:"repo,omitempty"`
	// Version may be a range, until the chart is locked.
	Version string `json:"version" yaml:"version"`
	// Digest is that of the archive, or empty if it is not known.
	Digest string `json:"digest" yaml:"digest"`
}

// Address is the chart, with any repository before it.
func (o Origin) Address() string {
	if o.Repo == "" {
		return o.Chart
	}
	return strings.TrimSuffix(o.Repo, "/") + "/" + o.Chart
}

// WithoutCredentials is for a kustomization's repo. A project file that has any is refused.
func (o Origin) WithoutCredentials() Origin {
	for _, text := range []*string{&o.Chart, &o.Repo} {
		if address, err := url.Parse(*text); err == nil && (address.User != nil || address.RawQuery != "") {
			address.User, address.RawQuery = nil, ""
			*text = address.String()
		}
	}
	return o
}

// inRegistry returns the name of a chart that is published in one. That may have no tag.
func (o Origin) inRegistry() (name ref.Name, isSo bool) {

	rest, isSo := strings.CutPrefix(o.Address(), "oci://")
	return ref.Split(rest), isSo
}

// Name is that of a chart's artifact: its own in a registry, or else charts/NAME:VERSION, which has no host.
func (o Origin) Name(m Metadata) (string, error) {
	name, isInRegistry := o.inRegistry()
	if !isInRegistry {
		name = ref.Name{Repo: repository + strings.ToLower(m.Name)}
	}
	if name.Tag == "" && name.Digest == "" {
		name.Tag = strings.ReplaceAll(m.Version, "+", "_") // As helm does, since no tag has a plus sign.
	}

	if _, err := ref.Parse(name.String()); err != nil || name.Tag+name.Digest == "" {
		return "", hint.Errorf("no registry would accept the name %.200q", name).
			Hint("check the chart's name and version")
	}
	if isInRegistry {
		return ref.Full(name.String()), nil
	}
	return name.String(), nil
}

// HasNoHost reports whether an artifact's name is that of a chart which came from no registry.
func HasNoHost(name string) bool { return strings.HasPrefix(name, repository) }

// Metadata is the part of Chart.yaml that helm needs to choose a release. As JSON it is a stand-in's config, so locks
// depend on each of its bytes.
type Metadata struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description,omitempty"`
	APIVersion  string `json:"apiVersion,omitempty"`
	AppVersion  string `json:"appVersion,omitempty"`
	KubeVersion string `json:"kubeVersion,omitempty"`
	Type        string `json:"type,omitempty"`
}

// Describe reads an archive's own Chart.yaml.
func Describe(archive []byte) (Metadata, error) {
	text, err := chartFileOf(archive)
	if err != nil {
		return Metadata{}, hint.Errorf("it is not a chart's archive: %w", err).
			Hint("check its address, and that no proxy answers in its place")
	}

	doc, err := yamldoc.First("Chart.yaml", 0, text)
	field := func(key string) string { return doc.Get(key).Text() }
	return Metadata{
		Name: field("name"), Version: field("version"), Description: field("description"),
		APIVersion: field("apiVersion"), AppVersion: field("appVersion"), KubeVersion: field("kubeVersion"),
		Type: field("type"),
	}, err
}

func chartFileOf(archive []byte) ([]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}

	for entries := tar.NewReader(io.LimitReader(plain, input.MaxInput)); ; {
		header, err := entries.Next()
		if err != nil {
			return nil, fmt.Errorf("no Chart.yaml is found: %w", err)
		}
		if _, name, _ := strings.Cut(header.Name, "/"); name == "Chart.yaml" {
			return io.ReadAll(io.LimitReader(entries, input.MaxSettings))
		}
	}
}

// standIn returns the manifest, the config and the layer that a registry would hold of an archive.
func standIn(archive []byte) ([]oci.Document, error) {
	metadata, err := Describe(archive)
	if err != nil {
		return nil, err
	}

	text, _ := json.Marshal(metadata) // It holds only text.
	config, layer := oci.NewDocument(ConfigType, text), oci.NewDocument(layerType, archive)
	return []oci.Document{oci.NewStandInManifest(config.Entry(), []oci.Entry{layer.Entry()}), config, layer}, nil
}

// Of returns the metadata and the archive of an artifact, or false if that is no chart.
func Of(artifact *oci.Content) (m Metadata, archive v1.Descriptor, isChart bool) {
	if artifact.Height != 1 || artifact.Successors[0].MediaType != ConfigType {
		return m, archive, false
	}

	for _, layer := range oci.Layers(artifact) {
		if layer.MediaType == layerType || layer.MediaType == oldLayerType {
			err := json.Unmarshal(artifact.Successors[0].Bytes, &m)
			return m, layer, err == nil
		}
	}
	return m, archive, false
}
