package render

// This file puts a kustomization's charts where kustomize looks for them, so that it downloads none itself.

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// AsRequested returns a kustomization's chart as an entry of charts would name it.
func AsRequested(chart kustomization.Chart) project.Chart {
	switch {
	case chart.Repo == "":
		return project.Chart{Chart: chart.Dir()}
	case strings.HasPrefix(chart.Repo, "oci://"):
		return project.Chart{Chart: strings.TrimSuffix(chart.Repo, "/") + "/" + chart.Name, Version: chart.Version}
	default:
		return project.Chart{Chart: chart.Name, Repo: chart.Repo, Version: chart.Version}
	}
}

// addChart prefers the copy that is in the user's tree, as kustomize does. The digest is that of the directory, so
// that it stays the same when kustomize downloads the chart there later.
func (h Helm) addChart(ctx context.Context, copied *mirror, chart kustomization.Chart, keep Kept) (Kept, error) {
	var err error
	switch {
	case input.IsDir(chart.Dir()):
		err = copied.addTree(chart.Dir())
	case chart.Repo == "":
		err = hint.Errorf("it has no repo, and is not in %s", chart.Home).Hint("check its name, and chartHome")
	case chart.HasAbsoluteHome:
		err = hint.Errorf("kustomize would download it into %s", chart.Home).
			Hint("make chartHome a relative path, or build the kustomization once yourself")
	case !input.IsDir(copied.pathOf(chart.Dir())): // Else another entry has the same chart.
		err = h.download(ctx, copied, chart, keep)
	}
	if err != nil {
		return Kept{}, err
	}

	described, err := describe(input.RealPath(copied.pathOf(chart.Dir())))
	if err != nil {
		return Kept{}, err
	}
	return Kept{Version: described.Version, Digest: described.Digest}, nil
}

func (h Helm) download(ctx context.Context, copied *mirror, chart kustomization.Chart, keep Kept) error {
	blobs, err := h.OpenCache(ctx)
	if err != nil {
		return err
	}
	defer blobs.Close()

	// The cache has the archive, and this tag leads there from the digest of its files.
	const tag = "files of the chart "
	if checkVersion(project.Chart{Version: chart.Version}, keep.Version) != nil {
		keep = Kept{}
	}
	if keep != (Kept{}) {
		digest, err := blobs.Tag(tag + keep.Digest)
		if keep.Digest = digest.String(); err != nil {
			keep.Digest = ""
		}
	}
	archive, err := h.archive(ctx, AsRequested(chart), keep)
	if err != nil {
		return err
	}

	dir, err := copied.makeDir(chart.Dir())
	if err != nil {
		return err
	}
	if err := unpack(archive, dir); err != nil {
		return err
	}
	digest, err := DigestOf(dir)
	if err != nil {
		return err
	}
	return blobs.SetTag(tag+digest, oci.Sum(archive))
}

// unpack writes a chart's files as `helm pull --untar` does.
func unpack(archive []byte, dir string) error {
	files, err := filesOfArchive(bytes.NewReader(archive))
	if err != nil {
		return err
	}

	for _, file := range files {
		if !filepath.IsLocal(file.Name) {
			return hint.Errorf("its archive has the path %.200q", file.Name).Hint("check that it is a Helm chart")
		}
		path := filepath.Join(dir, file.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, bytes.TrimPrefix(file.Data, []byte("\ufeff")), 0o600); err != nil {
			return err
		}
	}
	return nil
}
