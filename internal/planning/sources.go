package planning

// This file lists the files that the images came from, for a bundle that is to carry them.

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/addon"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/project"
	"github.com/imgprep/imgprep/internal/render"
)

// Source is a file that images came from.
type Source struct {
	// Name is Path as seen from the project's directory. What lies outside that is under its base name.
	Name string
	// Path does not exist if Data is set.
	Path string
	Data []byte
}

func (in *Inputs) keepText(path string, data []byte) {
	if in.Settings.CarryInputs {
		in.sources = append(in.sources, Source{Path: path, Data: append([]byte{}, data...)})
	}
}

func (in *Inputs) keepChart(chart project.Chart, rendered *render.Chart) {
	stem := filepath.Join(filepath.Dir(in.LockPath), "charts", rendered.Name+"-"+rendered.Version)
	if chart.IsRemote() {
		in.keepText(stem+".tgz", rendered.Archive)
	} else {
		in.sources = append(in.sources, Source{Path: chart.Chart})
	}

	for _, path := range chart.Values {
		in.sources = append(in.sources, Source{Path: path})
	}
	for i, text := range chart.InlineValues {
		in.keepText(fmt.Sprintf("%s-%s-values-%d.yaml", stem, cmp.Or(chart.Release, "release"), i+1), []byte(text))
	}
}

// Sources returns the config, the given directories of its patches, the manifests and the charts, file by file.
func (in *Inputs) Sources(ctx context.Context, patchDirs func(config input.File) []string) ([]Source, error) {
	if in.Settings.StdinUses() > 0 {
		return nil, hint.Errorf("standard input cannot be carried, as it has no name").Hint("save it to a file")
	}

	// A plan that is the lock's has read nothing yet, and has its charts from there.
	charts := in.charts
	if _, err := in.Manifests(ctx); err != nil {
		return nil, err
	}
	in.charts = charts

	roots := slices.Clone(in.sources)
	if in.Settings.Config != "" {
		config, err := in.options.Files.Read(in.Settings.Config, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		for _, path := range append(patchDirs(config), in.Settings.Config) {
			roots = append(roots, Source{Path: path})
		}
	}
	return in.filesBelow(roots)
}

// filesBelow lists a file once, however many roots lead to it.
func (in *Inputs) filesBelow(roots []Source) ([]Source, error) {
	var files []Source
	seen := map[string]string{}
	for _, root := range roots {
		paths, err := addon.AllFiles(root.Path)
		if err != nil {
			return nil, err
		}
		if root.Data != nil {
			paths = []string{root.Path}
		}

		for _, path := range paths {
			file := Source{Name: in.nameOf(root, path), Path: path, Data: root.Data}
			identity := filepath.Clean(path) + "\x00" + string(root.Data)
			if seen[file.Name] != identity {
				seen[file.Name] = identity
				files = append(files, file)
			}
		}
	}
	return files, nil
}

func (in *Inputs) nameOf(root Source, path string) string {
	projectDir, _ := filepath.Abs(filepath.Dir(in.LockPath)) // Without a working directory, Rel fails.
	absolute, _ := filepath.Abs(path)
	if name, err := filepath.Rel(projectDir, absolute); err == nil && filepath.IsLocal(name) {
		return filepath.ToSlash(name)
	}

	top, _ := filepath.Abs(root.Path)
	if root.Data != nil {
		top = filepath.Dir(top)
	}
	name, _ := filepath.Rel(filepath.Dir(top), absolute)
	return filepath.ToSlash(name)
}
