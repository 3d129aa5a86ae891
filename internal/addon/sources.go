package addon

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Form is how Kubernetes YAML comes.
type Form int

// The forms. All but the first have to be rendered.
const (
	Plain Form = iota
	Chart
	Kustomization
)

// Source is a file of plain YAML, the directory of a chart or a kustomization, or a chart's archive.
type Source struct {
	Form Form
	Path string
}

const chartFile = "Chart.yaml"

var kustomizationFiles = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// Sources returns what a path holds. It leaves out a kustomization that is only a part of another, such as a base.
func Sources(path string) ([]Source, error) {
	name := filepath.Base(path)
	standsForDirectory := name == chartFile || slices.Contains(kustomizationFiles, name)
	if standsForDirectory && input.Exists(path) {
		path = filepath.Dir(path)
	}
	if !isDirectory(path) {
		return []Source{{Form: formOf(path), Path: path}}, nil
	}

	paths, err := find(path, func(dir string) bool { return formOf(dir) != Plain })
	if err != nil {
		return nil, err
	}

	var sources []Source
	var parts []string
	for _, path := range paths {
		source := Source{Form: formOf(path), Path: path}
		sources = append(sources, source)
		if source.Form == Kustomization {
			parts = append(parts, partsOf(path)...)
		}
	}

	isPart := func(source Source) bool { return slices.Contains(parts, source.Path) }
	if whole := slices.DeleteFunc(slices.Clone(sources), isPart); len(whole) > 0 {
		return whole, nil
	}
	return sources, nil // They form a cycle, which kustomize reports.
}

func formOf(path string) Form {
	switch {
	case !isDirectory(path) && hasExtension(path, ".tgz", ".gz"):
		return Chart
	case !isDirectory(path):
		return Plain
	case kustomizationIn(path) != "":
		return Kustomization
	case input.Exists(filepath.Join(path, chartFile)):
		return Chart
	default:
		return Plain
	}
}

func kustomizationIn(dir string) string {
	var found string
	for _, name := range kustomizationFiles {
		if path := filepath.Join(dir, name); input.Exists(path) {
			found = cmp.Or(found, path)
		}
	}
	return found
}

// partsOf returns the paths that a kustomization builds on. Its faults are left to kustomize.
func partsOf(dir string) []string {
	file, _ := input.ReadFile(kustomizationIn(dir), input.MaxSettings)
	docs, _ := yamldoc.All(file.Name, file.Data)

	var parts []string
	for _, doc := range docs {
		for _, key := range []string{"resources", "bases", "components"} {
			for _, item := range doc.Get(key).Items() {
				parts = append(parts, filepath.Join(dir, item.Text()))
			}
		}
	}
	return parts
}
