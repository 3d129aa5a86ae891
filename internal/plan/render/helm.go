package render

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

const helm = "helm"

const useBundle = "on a node, give --bundle with the bundle or the lock, which needs no rendering"

// Chart is one that has been rendered.
type Chart struct {
	Name, Version, Digest string
	// Archive is that of a chart that was downloaded.
	Archive []byte
	// Dirs are the local directories that were read: the chart's own, and then those of its file:// dependencies.
	Dirs []string
	// HasPrivateDependency: other users may not read all of a file:// dependency.
	HasPrivateDependency bool
	// Install is what `helm install` applies, hooks included. Upgrade is what `helm upgrade` adds or changes.
	Install, Upgrade []input.File
	// WithAPIs is what it adds or changes in a cluster that has the custom APIs which it asks about.
	WithAPIs []input.File
	// UpgradeErr is set if only the upgrade, or only WithAPIs, cannot be rendered.
	UpgradeErr error

	// completed has the files of a directory that lacks dependencies, with those.
	completed chartFiles
	listings  []listing
}

// Helm renders charts.
type Helm struct {
	// Versions are those of Kubernetes. With none, helm takes its own default.
	Versions []string
	// Fetch returns the archive of a remote chart.
	Fetch func(context.Context, chart.Origin) ([]byte, error)
	// FetchFound is Fetch for a chart that an input names, such as another chart. It keeps a locked range.
	FetchFound func(context.Context, chart.Origin) ([]byte, error)
	// OpenCache is called for helm's output, which is not kept if this is nil, and for a kustomization's remote chart.
	OpenCache func(context.Context) (*cache.Cache, error)
	// Within, if it is set, is the directory that a local chart, its links and its file:// dependencies must stay in.
	Within string
	// SkipsSchemas leaves the check of the values to whoever installs the chart. A schema may need the network.
	SkipsSchemas bool
}

// Render takes a remote chart at the release that keep names, if that is set.
func (h Helm) Render(ctx context.Context, chart project.Chart, keep Kept) (*Chart, error) {
	if !isOnPath(helm) {
		return nil, hint.Errorf("%s is a chart, and helm is %w", chart.Chart, ErrNoTool).
			Hint("install helm; or render the chart elsewhere with `helm template`, and give that to --manifests").
			Hint(useBundle)
	}

	result, err := h.render(ctx, chart, keep)
	if err != nil {
		return nil, fmt.Errorf("the chart %s: %w", chart.Chart, err)
	}
	return result, nil
}

func (h Helm) render(ctx context.Context, chart project.Chart, keep Kept) (*Chart, error) {
	result, files, err := h.load(ctx, chart, keep)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(chart, result.Version); err != nil {
		return nil, err
	}
	if h.SkipsSchemas {
		isSchema := func(file input.File) bool { return filepath.Base(file.Name) == "values.schema.json" }
		files = slices.DeleteFunc(slices.Clone(files), isSchema)
	}
	j, err := newJob(chart, files)
	if err != nil {
		return nil, err
	}

	for _, version := range h.eachVersion() {
		output, err := h.output(ctx, j, version)
		if err != nil {
			return nil, err
		}
		if err := result.add(output); err != nil {
			return nil, err
		}
	}
	return result, nil
}

func (c *Chart) add(output helmOutput) error {
	install := splitByTemplate(c.Name, output.Install)
	listings, err := listingsIn(install)
	c.listings = append(c.listings, listings...)

	c.Install = slices.DeleteFunc(append(c.Install, install...), isProbe)
	c.Upgrade = slices.DeleteFunc(append(c.Upgrade, splitByTemplate(c.Name, output.Upgrade)...), isProbe)
	if len(output.WithAPIs) > 0 {
		c.WithAPIs = slices.DeleteFunc(append(c.WithAPIs, splitByTemplate(c.Name, output.WithAPIs)...), isProbe)
	}
	if c.UpgradeErr == nil && output.UpgradeErr != "" {
		c.UpgradeErr = errors.New(output.UpgradeErr)
	}
	return err
}

// eachVersion has "" for helm's default.
func (h Helm) eachVersion() []string {
	if len(h.Versions) == 0 {
		return []string{""}
	}
	return h.Versions
}

// archiveOf returns the archive that `helm pull` or `helm package` writes.
func archiveOf(ctx context.Context, command string, args ...string) ([]byte, error) {
	dir, err := newScratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)

	if _, err := run(ctx, helm, append([]string{command, "--destination", dir}, args...)...); err != nil {
		return nil, err
	}

	written, err := os.ReadDir(dir)
	if err != nil || len(written) != 1 {
		return nil, hint.Errorf("helm %s did not write one archive", command).Hint("run it by hand, and give that file")
	}
	file, err := input.ReadFile(filepath.Join(dir, written[0].Name()), input.MaxInput)
	return file.Data, err
}

// splitByTemplate makes a file of each document that helm has headed with its template's path.
func splitByTemplate(chart string, output []byte) []input.File {
	const heading = "\n---\n# Source: "

	pieces := bytes.Split(append([]byte("\n"), output...), []byte(heading))
	files := []input.File{rendered(chart, pieces[0])}
	for _, piece := range pieces[1:] {
		template, text, _ := bytes.Cut(piece, []byte("\n"))
		files = append(files, rendered(string(template), text))
	}
	return files
}
