package plan

// This file lists the files that the images came from, for a bundle that is to carry them.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Source is a file that images came from.
type Source struct {
	// Name is Path as seen from the lock's directory. What lies outside that is under the base name of its root.
	Name string
	// Path need not exist if Data is set.
	Path string
	Data []byte
	// IsPrivate: other users may not read it, or something that it was made from.
	IsPrivate bool
	// LeftOut says what Data lacks.
	LeftOut []string
}

// Sources returns the config, its patches, the manifests and the charts, each file once.
func (in *Inputs) Sources(ctx context.Context) ([]Source, error) {
	if in.Settings.StdinUses() > 0 {
		return nil, hint.Errorf("standard input cannot be carried, as it has no name").Hint("save it to a file")
	}

	// The lock cannot stand in for a file that is to be carried. A copy reads what it stood in for.
	own := *in
	if in.isBareLock() {
		own.Origin, own.manifests, own.sources, own.charts, own.downloaded = FromFlags, nil, nil, nil, nil
	}
	if _, err := own.Manifests(ctx); err != nil {
		return nil, err
	}

	patches, err := in.patches()
	if err != nil {
		return nil, err
	}
	if path := in.Settings.Config; path != "" {
		own.keepSource(path, Source{Path: path})
	}
	for dir, paths := range patches {
		for _, path := range paths {
			own.keepSource(dir, Source{Path: path})
		}
	}
	return own.sources, nil
}

// patches returns the paths of the config's patches, by their directories.
func (in *Inputs) patches() (map[string][]string, error) {
	if in.Settings.Config == "" {
		return nil, nil
	}

	config, err := in.options.Files.Read(in.Settings.Config, input.MaxSettings)
	if err != nil {
		return nil, err
	}
	return machine.PatchesOf(config), nil
}

// keepSource names and records a file that is root, which the request names, or lies below that.
func (in *Inputs) keepSource(root string, source Source) {
	if !in.Settings.CarryInputs {
		return
	}

	// Without a working directory, Rel fails, and the name is refused.
	lockDir, _ := filepath.Abs(filepath.Dir(in.LockPath))
	root, _ = filepath.Abs(root)
	source.Path, _ = filepath.Abs(source.Path)

	name, _ := filepath.Rel(lockDir, source.Path)
	if !filepath.IsLocal(name) {
		name, _ = filepath.Rel(filepath.Dir(root), source.Path)
	}
	source.Name = filepath.ToSlash(name)
	source.IsPrivate = source.IsPrivate || input.IsPrivate(root, source.Path)

	in.addSource(source)
}

// addSource keeps two different files of one name, so that they are refused.
func (in *Inputs) addSource(source Source) {
	isSame := func(kept Source) bool {
		return kept.Name == source.Name && kept.Path == source.Path && bytes.Equal(kept.Data, source.Data)
	}
	if !slices.ContainsFunc(in.sources, isSame) {
		in.sources = append(in.sources, source)
	}
}

// keepBuild keeps only a kustomization's result, since its bases may be anywhere, even remote.
func (in *Inputs) keepBuild(root, dir string, tree *kustomization.Tree, build *render.Build) error {
	if !in.Settings.CarryInputs {
		return nil
	}

	data, leftOut, err := build.Carried()
	in.keepSource(root, Source{
		Path: filepath.Join(dir, "rendered.yaml"), Data: append([]byte{}, data...),
		IsPrivate: tree.IsPrivate, LeftOut: leftOut,
	})
	return err
}

func (in *Inputs) keepChart(ctx context.Context, root string, chart project.Chart, rendered *render.Chart) error {
	if !in.Settings.CarryInputs {
		return nil
	}

	stem := filepath.Join(filepath.Dir(in.LockPath), "charts", rendered.Name+"-"+rendered.Version)
	for _, path := range chart.Values {
		in.keepSource(path, Source{Path: path})
	}
	for i, text := range chart.InlineValues {
		path := fmt.Sprintf("%s-%s-values-%d.yaml", stem, cmp.Or(chart.Release, "release"), i+1)
		isPrivate := input.IsPrivate(in.projectPath, in.projectPath)
		in.keepSource(path, Source{Path: path, Data: []byte(text), IsPrivate: isPrivate})
	}

	if chart.IsRemote() {
		in.keepSource(stem, Source{Path: stem + ".tgz", Data: rendered.Archive})
		return nil
	}
	if info, err := os.Stat(chart.Chart); err != nil || !info.IsDir() {
		in.keepSource(root, Source{Path: chart.Chart})
		return err
	}

	files, err := rendered.Files(ctx)
	for _, file := range files {
		in.keepSource(root, Source{
			Path: filepath.Join(chart.Chart, file.Name), Data: append([]byte{}, file.Data...),
			IsPrivate: rendered.HasPrivateDependency && strings.HasPrefix(file.Name, "charts/"),
		})
	}
	return err
}
