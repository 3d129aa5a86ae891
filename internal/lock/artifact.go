package lock

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/resolver"
)

// Artifact is content for a registry that no node runs, such as a chart. All that its digest leads to is packed.
type Artifact struct {
	// Name is a full one, or charts/NAME:VERSION for a chart that came from no registry.
	Name string `json:"name" yaml:"name"`
	// Chart is set for one that was downloaded to be rendered.
	Chart *chart.Origin `json:"chart,omitempty" yaml:"chart,omitempty"`
	// Archive is as for an image.
	Archive string `json:"archive,omitempty" yaml:"archive,omitempty"`

	Digest v1.Hash `json:"digest" yaml:"digest"`
	// Type is its artifactType, or else its config's media type. Size is that of its layers.
	Type string `json:"type,omitempty" yaml:"type,omitempty"`
	Size int64  `json:"size" yaml:"size"`

	Signatures   []Signature `json:"signatures,omitempty" yaml:"signatures,omitempty"`
	NoSignatures bool        `json:"noSignatures,omitempty" yaml:"noSignatures,omitempty"`
}

// Entry is the artifact as an add-on of which the whole graph is packed, and no platform. In that form it is read,
// packed, pushed, served and checked by the code that does so for images.
func (a Artifact) Entry() Entry {
	return Entry{
		Name: a.Name, Component: resolver.Extra, Required: true, WholeIndex: true, Archive: a.Archive,
		Digest: a.Digest, Signatures: a.Signatures, NoSignatures: a.NoSignatures, Artifact: &a,
	}
}

// With returns the artifact with what a lock records of its content.
func (a Artifact) With(graph *oci.Content) Artifact {
	a.Digest, a.Type, a.Size = graph.Digest, graph.ArtifactType, 0
	for _, layer := range oci.Layers(graph) {
		a.Size += layer.Size
	}
	return a
}

// IsRendered reports whether the artifact follows from one of the request's charts.
func (a Artifact) IsRendered() bool { return a.Chart != nil && a.Archive == "" }

// IsSameChart is also true for two artifacts that are no charts.
func (a Artifact) IsSameChart(other Artifact) bool {
	return a.Chart == nil || other.Chart == nil || a.Chart.Digest == other.Chart.Digest
}

// IsArtifact is false for an image.
func (e Entry) IsArtifact() bool { return e.Artifact != nil }

// Entries returns the images, and then the artifacts.
func (l *Lock) Entries() []Entry {
	entries := slices.Clone(l.Images)
	for _, artifact := range l.Artifacts {
		entries = append(entries, artifact.Entry())
	}
	return entries
}

// SetEntries is the reverse of Entries.
func (l *Lock) SetEntries(entries []Entry) {
	l.Images, l.Artifacts = []Entry{}, nil
	for _, e := range entries {
		if !e.IsArtifact() {
			l.Images = append(l.Images, e)
			continue
		}

		artifact := *e.Artifact
		artifact.Signatures, artifact.NoSignatures = e.Signatures, e.NoSignatures
		l.Artifacts = append(l.Artifacts, artifact)
	}
}

// WithoutRendered returns the lock without the artifacts that only repeat its Charts.
func (l *Lock) WithoutRendered() *Lock {
	without := *l
	without.Artifacts = slices.DeleteFunc(slices.Clone(l.Artifacts), Artifact.IsRendered)
	return &without
}

// WithoutUnlocked leaves out the charts that a lock from before they were carried has no artifact for.
func (l *Lock) WithoutUnlocked() *Lock {
	without := *l
	without.Artifacts = slices.DeleteFunc(slices.Clone(l.Artifacts), func(a Artifact) bool {
		return a.IsRendered() && !a.Entry().HasDigest()
	})
	return &without
}

// Summary counts the images, the artifacts and the files.
func (l *Lock) Summary() string { return Summary(len(l.Images), len(l.Artifacts), len(l.Files)) }

// Summary is such as "3 images, 1 artifact and 2 files".
func Summary(images, artifacts, files int) string {
	parts := []string{phrase.Count(images, "image"), phrase.Count(artifacts, "artifact"), phrase.Count(files, "file")}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part[0] == '0' })

	if last := len(parts) - 1; last > 0 {
		return strings.Join(parts[:last], ", ") + " and " + parts[last]
	}
	return append(parts, "nothing")[0]
}

// RequireImages fails for a lock that says nothing of any node. name is that of its file.
func (l *Lock) RequireImages(name string) error {
	if len(l.Images) > 0 || l.Receipt != nil {
		return l.RefuseReceipt(name)
	}
	return hint.Errorf("%s has no image, so it is not for a node", name).
		Hint("`imgprep push` and `serve` take its charts and artifacts, and `extract` its files")
}

func (a Artifact) validate() error {
	name, err := ref.Parse(a.Name)
	isOfChart := err == nil && chart.HasNoHost(a.Name) && (a.Chart != nil || a.Archive != "") && name.Digest == ""

	switch {
	case !isOfChart && !isFullName(a.Name):
		return fmt.Errorf("%.200q is not an artifact's full name", a.Name)
	case a.Digest.Algorithm != "sha256" || (name.Digest != "" && name.Digest != a.Digest.String()):
		return fmt.Errorf("%s lacks its digest, or has a digest other than the one in its name", a.Name)
	default:
		return nil
	}
}

// Extra is an entry of a bundle whose kind this imgprep does not know. It is verified and kept, and not used.
type Extra struct {
	Kind string `json:"kind" yaml:"kind"`
	// Path is below extra/ in the bundle.
	Path   string  `json:"path" yaml:"path"`
	Digest v1.Hash `json:"digest" yaml:"digest"`
	Size   int64   `json:"size" yaml:"size"`
}

// Name is the entry's name in the bundle's tar.
func (e Extra) Name() string { return "extra/" + e.Path }

func (l *Lock) validateExtra() error {
	if l.FormatVersion < 3 && len(l.Artifacts)+len(l.Extra) > 0 {
		return errors.New("only format 3 has artifacts and extra entries")
	}

	var paths []string
	for _, extra := range l.Extra {
		if extra.Digest.Algorithm != "sha256" || extra.Size < 0 || extra.Size > MaxFileSize {
			return fmt.Errorf("the entry %.200q lacks its digest or its size", extra.Name())
		}
		paths = append(paths, extra.Path)
	}
	return CheckPaths(paths)
}
