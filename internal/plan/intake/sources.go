// Package intake decides what becomes of each file that is given as manifests, or lies below such a directory: it is
// read, it is irrelevant by a stated rule, or it is a doubt.
package intake

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/helmfile"
	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// Form is what becomes of a file: it is a doubt, it is irrelevant, or it is read in one of four ways.
type Form int

// The forms. The zero Form is a doubt, so that a file for which nothing was decided is not lost.
const (
	Unread Form = iota
	Irrelevant
	Plain
	Chart
	Kustomization
	Helmfile
)

// Source is a file and its Form. For a kustomization, and for a chart that is no archive, Path is the directory.
type Source struct {
	Form Form
	Path string
	// Why is the rule for an Irrelevant file, or the doubt about an Unread one, which Fix ends.
	Why, Fix string
	// Images is set if an Unread file is in doubt only for these full names.
	Images []string
	// Chart is set if an Unread file seems to be values for the chart in this directory.
	Chart string
}

func irrelevant(path, rule string) Source { return Source{Form: Irrelevant, Path: path, Why: rule} }

func unread(path, why, fix string) Source {
	return Source{Form: Unread, Path: path, Why: why, Fix: fix}
}

// Doubt is that of an Unread file. Its subject is the file's path below root, which is the same on every host.
func (s Source) Doubt(root string) addon.Doubt {
	doubt := addon.Doubt{Pos: yamldoc.Pos{File: input.Name(s.Path)}, What: s.Why, Fix: s.Fix}
	if below, _ := filepath.Rel(root, s.Path); below != "." {
		doubt.Subject = filepath.ToSlash(below)
	}
	for _, name := range s.Images {
		doubt.SettledBy = append(doubt.SettledBy, ref.Pattern(name))
	}
	return doubt
}

const chartFile = "Chart.yaml"

// ErrNoYAML is about a directory in which every file is irrelevant. Its sources are returned all the same.
var ErrNoYAML = errors.New("contains no .yaml, .yml or .json file")

// Sources returns one Source for each file of a path.
func Sources(path string) ([]Source, error) {
	name := filepath.Base(path)
	switch {
	case input.IsDir(path):
		return sourcesBelow(path, true)
	case name == chartFile && input.Exists(path):
		return []Source{{Form: Chart, Path: filepath.Dir(path)}}, nil
	case slices.Contains(kustomization.FileNames, name) && input.Exists(path):
		return []Source{{Form: Kustomization, Path: filepath.Dir(path)}}, nil
	case hasExtension(path, ".tgz") || isChartArchive(path):
		return []Source{{Form: Chart, Path: path}}, nil
	case helmfile.IsNamedSo(path) && input.Exists(path):
		return []Source{sourceOfHelmfile(path)}, nil
	default:
		return []Source{{Form: Plain, Path: path}}, nil // If anything is wrong with it, reading it will tell.
	}
}

// Files is Sources for a caller that renders nothing. It returns the files to read, and the doubts about the others.
func Files(path string) (files []string, doubts []addon.Doubt, err error) {
	if !input.IsDir(path) {
		return []string{path}, nil, nil
	}

	sources, err := sourcesBelow(path, false)
	for _, source := range sources {
		switch source.Form {
		case Irrelevant:
		case Plain:
			files = append(files, source.Path)
		case Chart:
			const why, fix = "this chart is not rendered", "give it to --manifests"
			doubts = append(doubts, unread(source.Path, why, fix).Doubt(path))
		default:
			doubts = append(doubts, source.Doubt(path))
		}
	}
	return files, doubts, err
}

// sourcesBelow takes the files of a chart or a kustomization for plain ones unless renders is true.
func sourcesBelow(root string, renders bool) ([]Source, error) {
	found := listing{renders: renders, entered: map[visit]bool{}}
	if err := found.add(entry{path: filepath.Clean(root)}); err != nil {
		return nil, err
	}
	builds := buildsAmong(found.entries, filepath.Clean(root))

	sources := make([]Source, len(found.entries))
	for i, e := range found.entries {
		sources[i] = sourceOf(e, builds)
	}
	if renders {
		leaveToHelmfiles(sources)
	}

	if !slices.ContainsFunc(sources, func(s Source) bool { return s.Form != Irrelevant }) {
		return sources, hint.Errorf("%s %w", root, ErrNoYAML).Hint("check the path")
	}
	return sources, nil
}

// leaveToHelmfiles passes over the values files and the charts that a helmfile uses. It is read, or it is a doubt.
func leaveToHelmfiles(sources []Source) {
	isUsed := map[string]bool{}
	for _, source := range sources {
		if source.Form == Irrelevant || !helmfile.IsNamedSo(source.Path) {
			continue
		}
		for _, release := range helmfile.Read(source.Path).Releases {
			for _, path := range release.Files {
				isUsed[input.RealPath(path)] = true
			}
			if source.Form == Helmfile && release.Chart.Chart != "" && !release.Chart.IsRemote() {
				isUsed[input.RealPath(release.Chart.Chart)] = true
			}
		}
	}

	for i, source := range sources {
		mayBeUsed := len(isUsed) > 0 && source.Form != Kustomization && !helmfile.IsNamedSo(source.Path)
		if mayBeUsed && isUsed[input.RealPath(source.Path)] {
			sources[i] = irrelevant(source.Path, "a helmfile uses it")
		}
	}
}

// sourceOf is the one place through which every file below a directory passes.
func sourceOf(e entry, builds *builds) Source {
	switch {
	case e.rule != "":
		return irrelevant(e.path, e.rule)
	case e.isKustomization && !e.isAside:
		return builds.sourceOfKustomization(e.path)
	case builds.uses(e):
		return irrelevant(e.path, "a kustomization uses it")
	case e.isAside:
		return sourceOfAside(e)
	case e.isChart:
		return sourceOfChart(e.chart)
	case e.chart != "" && isOtherValues(e.path) && input.IsRegular(e.path):
		return Source{
			Form: Unread, Path: e.path, Chart: e.chart,
			Why: "its chart is rendered without these values",
			Fix: "give the chart and its values under charts in imgprep.yaml",
		}
	default:
		return sourceOfFile(e.path)
	}
}

func sourceOfChart(dir string) Source {
	path := filepath.Join(dir, chartFile)
	if !input.IsRegular(path) {
		return sourceOfFile(path)
	}

	file, _ := input.ReadFile(path, input.MaxSettings) // helm reports any fault.
	if docs, _ := yamldoc.All(path, file.Data); len(docs) > 0 && docs[0].Get("type").Text() == "library" {
		return irrelevant(dir, "a library chart installs nothing")
	}
	return Source{Form: Chart, Path: dir}
}

// isOtherValues is true for a name such as values-prod.yaml. A chart's own values.yaml never gets here.
func isOtherValues(path string) bool {
	return hasYAMLExtension(path) && strings.Contains(strings.ToLower(filepath.Base(path)), "values")
}
