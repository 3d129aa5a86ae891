package publish

import (
	"path"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// MovedSource is a URL that Flux, Argo CD or a chart downloads from, and the one that replaces it after a push.
type MovedSource struct {
	From string `json:"from" yaml:"from"`
	To   string `json:"to" yaml:"to"`
}

// movedSources has each URL once.
func movedSources(l *lock.Lock, placed []Placed) []MovedSource {
	var moved []MovedSource
	for _, p := range placed {
		for _, found := range l.Charts {
			if source, isIts := movedSource(found, p); isIts && found.Wanted != "" {
				moved = set.Add(moved, source)
			}
		}
	}
	return moved
}

func movedSource(found lock.Chart, p Placed) (source MovedSource, isIts bool) {
	if !p.IsArtifact() {
		return source, false
	}

	source = MovedSource{From: found.Chart, To: "oci://" + p.To.Repo}
	if chart := p.Artifact.Chart; chart != nil && chart.Address() == found.Chart {
		if chart.Repo != "" {
			source = MovedSource{From: chart.Repo, To: "oci://" + path.Dir(p.To.Repo)}
		}
		return source, true
	}
	address, isInRegistry := strings.CutPrefix(found.Chart, "oci://")
	return source, isInRegistry && ref.Split(ref.Full(address)).Repo == ref.Split(p.Name).Repo
}
