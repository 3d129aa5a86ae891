package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/plan/project"
)

// This file renders the chart of an Application's source.

type argoHelm struct {
	ReleaseName, Namespace, KubeVersion string
	APIVersions, ValueFiles             []string
	Values                              string
	ValuesObject                        json.RawMessage
	Parameters                          []struct {
		Name, Value string
		ForceString bool
	}
	FileParameters []struct{ Name, Path string }

	IgnoreMissingValueFiles bool
}

func (a *argoJob) followChart(ctx context.Context, c localChart) error {
	h := cmp.Or(a.source.Helm, &argoHelm{})
	release := project.Chart{
		Release: cmp.Or(h.ReleaseName, a.name), Namespace: cmp.Or(h.Namespace, a.app.Destination.Namespace),
		HelmFlags: a.flagsOf(h),
	}

	for _, name := range h.ValueFiles {
		if err := a.addValueFiles(ctx, &release, c, name); err != nil {
			return err
		}
	}
	release.InlineValues = append(release.InlineValues, cmp.Or(string(h.ValuesObject), h.Values))

	for _, parameter := range h.FileParameters {
		t, name, err := a.placeOf(ctx, c, parameter.Path)
		if err != nil {
			return err
		}
		path, err := a.find(t, name)
		if err != nil {
			return err
		}
		a.noteRead(t, path)
		release.HelmFlags = append(release.HelmFlags, "--set-file="+parameter.Name+"="+escapeCommas(path))
	}

	helm := a.helm()
	if h.KubeVersion != "" {
		helm.Versions = []string{h.KubeVersion}
	}
	rendered, err := a.render(ctx, helm, c, release)
	if err != nil {
		return err
	}
	return a.inNamespace(release.Namespace, rendered.AddTo)
}

func (a *argoJob) flagsOf(h *argoHelm) (flags []string) {
	for _, parameter := range h.Parameters {
		flag := "--set="
		if parameter.ForceString {
			flag = "--set-string="
		}
		flags = append(flags, flag+parameter.Name+"="+escapeCommas(a.expand(parameter.Value)))
	}
	for _, api := range h.APIVersions {
		flags = append(flags, "--api-versions="+api)
	}
	return flags
}

// escapeCommas leaves a list, which is written in braces, as it is.
func escapeCommas(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return strings.NewReplacer(`\,`, `\,`, ",", `\,`).Replace(value)
}

// addValueFiles takes one item of valueFiles, which may be a pattern.
func (a *argoJob) addValueFiles(ctx context.Context, release *project.Chart, c localChart, item string) error {
	if scheme, rest, isURL := strings.Cut(item, "://"); isURL {
		public := chart.Origin{Chart: item}.WithoutCredentials().Chart
		if scheme != "http" && scheme != "https" { // It is for a plugin such as helm-secrets.
			a.fail(unreadSettings(path.Base(rest), "encrypted"))
		} else if text, err := a.Fetcher.File(ctx, item); err != nil {
			a.fail(a.cannotDownload(path.Base(public), public, "", err))
		} else {
			release.InlineValues = append(release.InlineValues, string(text))
		}
		return nil
	}

	t, name, err := a.placeOf(ctx, c, item)
	names := []string{name}
	if err == nil && strings.ContainsAny(name, "*?[") {
		names, err = a.glob(t, name, doublestar.WithFilesOnly())
	}
	for _, name := range names {
		if err == nil {
			err = a.addValuesFile(release, t, name, a.source.Helm.IgnoreMissingValueFiles)
		}
	}
	return err
}

// placeOf takes a name that starts from the chart, from the top of its repository, or with $REF from that of another
// source.
func (a *argoJob) placeOf(ctx context.Context, c localChart, item string) (t *tree, name string, err error) {
	first, rest, _ := strings.Cut(item, "/")
	for _, source := range a.app.Sources {
		if source.Ref != "" && first == "$"+source.Ref {
			t, err = a.checkoutOf(ctx, source.repository(), a.expand(rest))
			return t, a.expand(rest), err
		}
	}

	t, dir, err := a.filesOf(c)
	if item = a.expand(item); path.IsAbs(item) {
		return t, item, err
	}
	return t, path.Join(dir, item), err
}
