package render

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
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
	// Install is what `helm install` applies, hooks included. Upgrade is what `helm upgrade` adds or changes.
	Install, Upgrade []input.File
	// WithAPIs is what it adds or changes in a cluster that has the custom APIs which it asks about.
	WithAPIs []input.File
	// UpgradeErr is set if only the upgrade, or only WithAPIs, cannot be rendered.
	UpgradeErr error
}

// Helm renders charts.
type Helm struct {
	// Versions are those of Kubernetes. With none, helm takes its own default.
	Versions []string
	// Fetch returns the archive of a remote chart.
	Fetch func(context.Context, chart.Origin) ([]byte, error)
	// FetchFound is Fetch for a chart that an input names, such as another chart. It keeps a range at its locked release.
	FetchFound func(context.Context, chart.Origin) ([]byte, error)
	// OpenCache is called for a kustomization's remote chart.
	OpenCache func(context.Context) (*cache.Cache, error)
	// Within, if it is set, is the directory that a local chart, its links and its file:// dependencies must stay in.
	Within string
}

// Render takes a remote chart at the release that keep names, if that is set.
func (h Helm) Render(ctx context.Context, chart project.Chart, keep Kept) (*Chart, error) {
	if !isOnPath(helm) {
		return nil, hint.Errorf("%s is a chart, and helm is %w", chart.Chart, ErrNoTool).
			Hint("install helm; or render the chart elsewhere with `helm template`, and give that to --manifests").
			Hint(useBundle)
	}

	scratch, err := newScratch()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	result, err := h.renderIn(ctx, scratch, chart, keep)
	if err != nil {
		return nil, fmt.Errorf("the chart %s: %w", chart.Chart, err)
	}
	return result, nil
}

func (h Helm) renderIn(ctx context.Context, scratch string, chart project.Chart, keep Kept) (*Chart, error) {
	path, err := h.locate(ctx, scratch, chart, keep)
	if err != nil {
		return nil, err
	}
	result, err := describe(ctx, path)
	if err != nil {
		return nil, err
	}
	if err := checkVersion(chart, result.Version); err != nil {
		return nil, err
	}
	if input.IsDir(path) {
		result.Dirs = []string{path}
	}
	if chart.IsRemote() {
		if result.Archive, err = os.ReadFile(path); err != nil {
			return nil, err
		}
	}

	values, err := writeValues(scratch, chart)
	if err != nil {
		return nil, err
	}

	for _, version := range h.eachVersion() {
		install := template(ctx, chart, path, version, values)
		upgrade := template(ctx, chart, path, version, append(slices.Clone(values), "--is-upgrade"))

		both, err := renderBothWays(ctx, install, upgrade)
		if err != nil {
			return nil, hint.Wrap(err).
				Hint("set its values under charts in imgprep.yaml").
				Hint("for missing dependencies, run `helm dependency build`")
		}
		result.Install = append(result.Install, splitByTemplate(result.Name, both.main)...)
		result.Upgrade = append(result.Upgrade, splitByTemplate(result.Name, both.other)...)
		result.UpgradeErr = cmp.Or(result.UpgradeErr, both.otherErr)

		if apis := customAPIsOf(path, apisOf(version)); len(apis) > 0 {
			flags := append(slices.Clone(values), "--api-versions="+strings.Join(apis, ","))
			both, err := renderBothWays(ctx, install, template(ctx, chart, path, version, flags))
			result.WithAPIs = append(result.WithAPIs, splitByTemplate(result.Name, both.other)...)
			result.UpgradeErr = cmp.Or(result.UpgradeErr, err, both.otherErr)
		}
	}
	return result, nil
}

// eachVersion has "" for helm's default.
func (h Helm) eachVersion() []string {
	if len(h.Versions) == 0 {
		return []string{""}
	}
	return h.Versions
}

func template(ctx context.Context, chart project.Chart, path, version string, flags []string) renderer {
	args := []string{
		"template", "--include-crds", "--namespace=" + cmp.Or(chart.Namespace, "default"),
		"--api-versions=" + strings.Join(apisOf(version), ","),
	}
	if version != "" {
		args = append(args, "--kube-version", version)
	}
	args = slices.Concat(args, flags, []string{"--", cmp.Or(chart.Release, "release-name"), asArgument(path)})

	return func(variable string) ([]byte, error) { return runWith(ctx, []string{variable}, helm, args...) }
}

// apisOf returns what a cluster would tell helm, which by itself knows only the groups.
func apisOf(version string) []string {
	if parsed, err := release.ParseVersion(version); err == nil {
		return release.APIs(parsed)
	}
	return release.NewestAPIs()
}

// describe returns a chart's name, version and digest.
func describe(ctx context.Context, path string) (*Chart, error) {
	digest, err := DigestOf(path)
	if err != nil {
		return nil, hint.Wrap(err).Hint("give a directory, an archive, an oci:// address, or a name with repo")
	}

	output, err := run(ctx, helm, "show", "chart", asArgument(path))
	if err != nil {
		return nil, hint.Wrap(err).Hint("check that it is a Helm chart")
	}
	metadata, err := yamldoc.First(path, 0, output)
	if err != nil {
		return nil, err
	}
	return &Chart{Name: metadata.Get("name").Text(), Version: metadata.Get("version").Text(), Digest: digest}, nil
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

// writeValues returns helm's flags for the values. It gets clean copies, as it reads only UTF-8.
func writeValues(scratch string, chart project.Chart) ([]string, error) {
	if chart.HasInlineValues && len(chart.InlineValues) == 0 {
		return nil, hint.Errorf("its inline values are not in the lock").Hint("give the project file, with --project")
	}

	var texts [][]byte
	for _, path := range chart.Values {
		file, err := input.ReadFile(path, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		if _, err := yamldoc.All(path, file.Data); err != nil { // helm would name the copy.
			return nil, err
		}
		texts = append(texts, yamldoc.Clean(file.Data))
	}
	for _, text := range chart.InlineValues {
		texts = append(texts, []byte(text))
	}

	var flags []string
	for i, text := range texts {
		path := filepath.Join(scratch, fmt.Sprintf("values-%d.yaml", i+1))
		if err := os.WriteFile(path, text, 0o600); err != nil {
			return nil, err
		}
		flags = append(flags, "--values", path)
	}
	return append(flags, chart.HelmFlags...), nil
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
