package gitops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file follows Flux's HelmRelease.

type releaseSpec struct {
	Chart                        struct{ Spec chartSpec }
	ChartRef                     reference
	ReleaseName, TargetNamespace string
	Values                       json.RawMessage
	ValuesFrom                   []valuesReference
	PostRenderers                []struct{ Kustomize fluxEdits }
}

// chartSpec is that of a HelmChart.
type chartSpec struct {
	Chart, Version           string
	SourceRef                reference
	ValuesFile               string
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
}

type valuesReference struct {
	reference
	ValuesKey, TargetPath string
	Literal               bool
}

func (j *job) followRelease(ctx context.Context) error {
	spec, err := decode[releaseSpec](j.object)
	if err != nil {
		return err
	}
	release := project.Chart{Release: spec.releaseName(j.name), Namespace: cmp.Or(spec.TargetNamespace, j.namespace)}

	c, err := j.chartOfRelease(ctx, spec, &release)
	if err != nil {
		return err
	}
	for _, from := range spec.ValuesFrom {
		if err := j.addValuesFrom(&release, from); err != nil {
			j.fail(err)
		}
	}
	release.InlineValues = append(release.InlineValues, string(spec.Values))

	// A post-renderer gets the objects for one version of Kubernetes at a time.
	helm := j.helm()
	versions := helm.Versions
	for i := range max(len(versions), 1) {
		helm.Versions = versions[i:min(i+1, len(versions))]
		if err := j.addRelease(ctx, helm, c, release, spec); err != nil {
			return err
		}
	}
	return nil
}

func (j *job) addRelease(
	ctx context.Context, helm render.Helm, c localChart, release project.Chart, spec releaseSpec,
) error {
	rendered, err := j.render(ctx, helm, c, release)
	if err != nil {
		return err
	}
	for _, renderer := range spec.PostRenderers {
		if err := j.postRender(ctx, rendered, renderer.Kustomize.edits()); err != nil {
			return err
		}
	}
	return j.inNamespace(release.Namespace, rendered.AddTo)
}

// releaseName is shortened as helm-controller does.
func (s releaseSpec) releaseName(own string) string {
	const longest, hashLength = 53, 12

	if s.TargetNamespace != "" {
		own = s.TargetNamespace + "-" + own
	}
	name := cmp.Or(s.ReleaseName, own)
	if len(name) > longest {
		name = name[:longest-hashLength-1] + "-" + oci.Sum([]byte(name)).Hex[:hashLength]
	}
	return name
}

// chartOfRelease also gives the release the values files of its chart.
func (j *job) chartOfRelease(ctx context.Context, spec releaseSpec, release *project.Chart) (localChart, error) {
	switch spec.ChartRef.Kind {
	case "":
		return j.chartOfSpec(ctx, spec.Chart.Spec, j.object, release)
	case externalArtifact:
		return j.chartOfSpec(ctx, chartSpec{Chart: ".", SourceRef: spec.ChartRef}, j.object, release)
	}

	source, err := j.require(spec.ChartRef, j.object)
	if err != nil {
		return localChart{}, err
	}
	if source.kind == helmChart {
		own, err := decode[chartSpec](source)
		if err != nil {
			return localChart{}, err
		}
		return j.chartOfSpec(ctx, own, source, release)
	}

	repository, err := decode[sourceSpec](source)
	if err != nil {
		return localChart{}, err
	}
	layer, err := j.fetchSource(ctx, repository.URL, repository.artifact())
	if err != nil {
		return localChart{}, err
	}
	return j.chartOfArchive(layer.Archive)
}

func (j *job) chartOfSpec(
	ctx context.Context, spec chartSpec, holder *object, release *project.Chart,
) (localChart, error) {
	c, err := j.chartInSource(ctx, spec, holder)
	names := slices.DeleteFunc(append([]string{spec.ValuesFile}, spec.ValuesFiles...), func(name string) bool {
		return name == ""
	})
	if err != nil || len(names) == 0 {
		return c, err
	}

	t, dir, err := j.filesOf(c)
	if err != nil {
		return c, err
	}
	for _, name := range names {
		if err := j.addValuesFile(release, t, name, spec.IgnoreMissingValuesFiles); err != nil {
			return c, err
		}
	}

	// Flux puts these in the place of the chart's own values, and helm lays them over those.
	isOwn := func(name string) bool { return path.Clean(name) == path.Join(dir, "values.yaml") }
	if !slices.ContainsFunc(names, isOwn) {
		j.fail(&gap{
			about: j.String() + "/valuesFiles",
			what:  "its valuesFiles leave out the chart's own values, and it is rendered with those",
			fix:   "add the chart's values.yaml to valuesFiles",
		})
	}
	return c, nil
}

func (j *job) chartInSource(ctx context.Context, spec chartSpec, holder *object) (localChart, error) {
	if spec.SourceRef.Kind != helmRepository {
		t, err := j.treeOfSource(ctx, spec.SourceRef, holder, spec.Chart, 0)
		if err != nil {
			return localChart{}, err
		}
		return j.chartIn(t, spec.Chart)
	}

	source, err := j.require(spec.SourceRef, holder)
	if err != nil {
		return localChart{}, err
	}
	repository, err := decode[sourceSpec](source)
	if err != nil {
		return localChart{}, err
	}
	return j.downloadChart(ctx, repository.URL, spec.Chart, spec.Version)
}

// addValuesFrom gives a value with a targetPath to --set, which overrides the inline values, as Flux has it.
func (j *job) addValuesFrom(release *project.Chart, from valuesReference) error {
	data, err := j.dataOf(from.reference)
	key := cmp.Or(from.ValuesKey, "values.yaml")
	value, isSet := data[key]
	isQuoted := len(value) > 1 && value[0] == value[len(value)-1] && strings.ContainsAny(value[:1], `'"`)

	switch {
	case data == nil:
		return err
	case !isSet:
		return &gap{about: from.String(), what: from.String() + " has no key " + key, fix: "check valuesKey"}
	case from.TargetPath == "":
		release.InlineValues = append(release.InlineValues, value)
	case from.Literal:
		release.HelmFlags = append(release.HelmFlags, "--set-literal="+from.TargetPath+"="+value)
	case isQuoted:
		release.HelmFlags = append(release.HelmFlags, "--set-string="+from.TargetPath+"="+strings.Trim(value, `'"`))
	default:
		release.HelmFlags = append(release.HelmFlags, "--set="+from.TargetPath+"="+value)
	}
	return nil
}

// postRender patches all that a chart gives. Flux before 2.8 passes over the hooks, so those stay as they were too.
func (j *job) postRender(ctx context.Context, c *render.Chart, e edits) (err error) {
	hooks := slices.DeleteFunc(slices.Clone(c.Install), func(file input.File) bool {
		return !bytes.Contains(file.Data, []byte("helm.sh/hook"))
	})
	if c.Install, err = j.patch(ctx, c.Name, c.Install, e); err != nil {
		return err
	}

	// These have only the objects that differ, and a patch with no target fails without its own.
	e.PatchesStrategicMerge = nil
	e.Patches = slices.DeleteFunc(slices.Clone(e.Patches), func(patch json.RawMessage) bool {
		var has struct{ Target json.RawMessage }
		return json.Unmarshal(patch, &has) != nil || has.Target == nil
	})
	if c.WithAPIs, err = j.patch(ctx, c.Name, c.WithAPIs, e); err != nil {
		return err
	}
	c.Upgrade, err = j.patch(ctx, c.Name, c.Upgrade, e)
	c.WithAPIs = append(c.WithAPIs, hooks...)
	return err
}

func (j *job) patch(ctx context.Context, chart string, files []input.File, e edits) ([]input.File, error) {
	var all []byte
	var definitions []input.File
	for _, file := range files {
		if strings.Contains(file.Name, "/crds/") { // helm applies these by themselves.
			definitions = append(definitions, file)
		} else if len(bytes.TrimSpace(file.Data)) > 0 {
			all = fmt.Appendf(all, "\n---\n%s", file.Data)
		}
	}
	if all == nil {
		return files, nil
	}

	path, err := j.scratch.newFile("all.yaml", all)
	if err != nil {
		return nil, err
	}
	file := &kustomizationFile{edits: edits{Resources: []string{"all.yaml"}}}
	file.add(e, setFluxImage)
	build, err := j.kustomize(ctx, &tree{root: filepath.Dir(path), label: chart}, filepath.Dir(path), file)
	if err != nil {
		return nil, err
	}
	return append(definitions, input.File{Name: chart + " (post-rendered)", Data: build.Files[0].Data}), nil
}
