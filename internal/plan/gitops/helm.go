package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file renders a release's chart.

// localChart is an archive or a directory.
type localChart struct {
	name, path string
	// tree holds a directory, or an archive that is in a checkout. It is nil for an archive that was downloaded.
	tree *tree
}

func (j *job) downloadChart(ctx context.Context, repo, name, version string) (localChart, error) {
	archive, err := j.fetchChart(ctx, chart.Origin{Chart: name, Repo: repo, Version: version})
	if err != nil {
		return localChart{}, err
	}
	return j.chartOfArchive(archive)
}

func (j *job) chartOfArchive(archive []byte) (localChart, error) {
	metadata, err := chart.Describe(archive)
	if err != nil {
		return localChart{}, err
	}
	path, err := j.scratch.newFile("chart.tgz", archive)
	return localChart{name: metadata.Name, path: path}, err
}

func (j *job) chartIn(t *tree, name string) (localChart, error) {
	path, err := j.find(t, name)
	j.noteRead(t, path)
	return localChart{name: t.nameOf(path), path: path, tree: t}, err
}

// filesOf returns the tree that has a chart's files, and the chart's directory in that.
func (j *job) filesOf(c localChart) (t *tree, dir string, err error) {
	if c.tree != nil {
		return c.tree, c.tree.nameOf(c.path), nil
	}
	archive, err := os.ReadFile(c.path)
	if err != nil {
		return nil, "", err
	}
	if t, err = j.unpack(archive, "its chart"); err != nil {
		return nil, "", err
	}
	found, _ := filepath.Glob(filepath.Join(t.root, "*", "Chart.yaml")) // Without one, helm will fail.
	if len(found) > 0 {
		t.root = filepath.Dir(found[0])
	}
	return t, ".", nil
}

// addValuesFile leaves out a file that is encrypted, with a doubt.
func (j *job) addValuesFile(release *project.Chart, t *tree, name string, mayLack bool) error {
	if isThere, err := j.exists(t, name); err != nil || (!isThere && mayLack) {
		return err
	}
	text, err := j.readFile(t, name)
	if isEncrypted(string(text)) {
		j.fail(unreadSettings(name, "encrypted"))
	} else {
		release.InlineValues = append(release.InlineValues, string(text))
	}
	return err
}

func (j *job) render(
	ctx context.Context, helm render.Helm, c localChart, release project.Chart,
) (*render.Chart, error) {
	if release.Chart = c.path; c.tree != nil {
		helm.Within = c.tree.root
	}

	rendered, err := helm.Render(ctx, release, render.Kept{})
	_, isGap := errors.AsType[*gap](err)
	switch {
	case isGap || errors.Is(err, render.ErrOutside) || errors.Is(err, ErrLocked):
		return nil, err
	case errors.Is(err, render.ErrNoTool):
		return nil, j.lacksTool("helm", "install it")
	case err != nil:
		return nil, &gap{
			about: "Chart/" + c.name, what: "helm cannot render its chart", fix: fixOrList,
			cause: fmt.Errorf("%s: %w", j.objectID, err), absent: []string{j.name, c.name},
		}
	}

	if rendered.UpgradeErr != nil {
		j.notes = append(j.notes, j.String()+": "+j.scratch.hide(rendered.UpgradeErr.Error()))
	}
	for _, dir := range rendered.Dirs {
		j.noteChartDir(c.tree, dir)
	}
	return rendered, nil
}

// noteChartDir takes a chart's directory in a copy for the one that its Chart.yaml came from.
func (j *job) noteChartDir(t *tree, dir string) {
	if t == nil {
		return
	}
	j.noteRead(t, input.RealPath(dir))
	if origin := t.origins[filepath.Join(dir, "Chart.yaml")]; origin != "" {
		j.read = append(j.read, filepath.Dir(origin))
	}
}

// inNamespace reads objects that a controller applies in a namespace, unless they name their own.
func (j *job) inNamespace(namespace string, read func(*addon.Scan) error) error {
	before := len(j.scan.Uses)
	err := read(&j.scan)
	for i := before; i < len(j.scan.Uses); i++ {
		j.scan.Uses[i].Namespace = cmp.Or(j.scan.Uses[i].Namespace, namespace)
	}
	return err
}
