package serve

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/chart"
)

// This file answers as a Helm repository, whose archives are the registry's blobs under other paths.

// Chart is one release in the repository.
type Chart struct {
	chart.Release
	// blob is the path at which the registry has its archive.
	blob string
}

// Charts returns the artifacts that are charts. It leaves out a name and version that two different ones claim, since
// helm would take either.
func Charts(bundles *bundle.Set) []Chart {
	var all []Chart
	for _, member := range bundles.Members() {
		if !member.IsArtifact() {
			continue
		}
		metadata, archive, isChart := chart.Of(member.Graph())
		isSame := func(c Chart) bool { return c.Digest == archive.Digest.Hex }
		if !isChart || slices.ContainsFunc(all, isSame) {
			continue
		}

		file := "charts/" + url.PathEscape(metadata.Name+"-"+metadata.Version+".tgz")
		all = append(all, Chart{
			Release: chart.Release{Metadata: metadata, Digest: archive.Digest.Hex, URLs: []string{file}},
			blob:    "/v2/" + behindHost(member.Ref.Host(), member.Ref.Path()) + "/blobs/" + archive.Digest.String(),
		})
	}

	return slices.DeleteFunc(slices.Clone(all), func(c Chart) bool {
		isRival := func(other Chart) bool { return other.URLs[0] == c.URLs[0] && other.Digest != c.Digest }
		return slices.ContainsFunc(all, isRival)
	})
}

func withHelmRepository(charts []Chart, registry http.Handler) http.Handler {
	var releases []chart.Release
	blobs := map[string]string{}
	for _, c := range charts {
		releases = append(releases, c.Release)
		path, _ := url.PathUnescape(c.URLs[0]) // It has just been escaped.
		blobs["/"+path] = c.blob
	}
	index := chart.WriteIndex(releases)

	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch blob, isChart := blobs[req.URL.Path]; {
		case req.URL.Path == "/index.yaml" && len(charts) > 0:
			w.Header().Set("Content-Type", "application/yaml")
			http.ServeContent(w, req, "", time.Time{}, bytes.NewReader(index))
		case isChart:
			req = req.Clone(req.Context())
			req.URL.Path, req.URL.RawQuery = blob, ""
			registry.ServeHTTP(w, req)
		default:
			registry.ServeHTTP(w, req)
		}
	})
}
