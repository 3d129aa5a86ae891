package gitops

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file follows Flux's Kustomization.

// fluxEdits are those of a Kustomization, or of a HelmRelease's post-renderer.
type fluxEdits struct {
	Images  []image           `json:"images"`
	Patches []json.RawMessage `json:"patches"`
	// These two are of the APIs before v1, and have their patches as objects.
	PatchesStrategicMerge []json.RawMessage `json:"patchesStrategicMerge"`
	PatchesJSON6902       []struct {
		Patch, Target json.RawMessage
	} `json:"patchesJson6902"`
}

func (f fluxEdits) edits() edits {
	e := edits{Images: f.Images, Patches: f.Patches}
	for _, patch := range f.PatchesStrategicMerge {
		text, _ := json.Marshal(string(patch))
		e.PatchesStrategicMerge = append(e.PatchesStrategicMerge, text)
	}
	for _, patch := range f.PatchesJSON6902 {
		text, _ := json.Marshal(string(patch.Patch))
		e.PatchesJSON6902 = append(e.PatchesJSON6902, fmt.Appendf(nil, `{"patch":%s,"target":%s}`, text, patch.Target))
	}
	return e
}

// setFluxImage keeps the name or the version that the given entry does not set.
func setFluxImage(old, given image) image {
	old.NewName = cmp.Or(given.NewName, old.NewName)
	if given.NewTag != "" || given.Digest != "" {
		old.NewTag, old.Digest = given.NewTag, given.Digest
	}
	return old
}

type kustomizationSpec struct {
	fluxEdits
	SourceRef                               reference
	Path                                    string
	TargetNamespace, NamePrefix, NameSuffix string
	Components                              []string
	IgnoreMissingComponents                 bool
	PostBuild                               postBuild
}

func (j *job) followKustomization(ctx context.Context) error {
	spec, err := decode[kustomizationSpec](j.object)
	if err != nil {
		return err
	}
	t, err := j.treeOfSource(ctx, spec.SourceRef, j.object, spec.Path, 0)
	if err != nil {
		return err
	}
	dir, err := j.find(t, spec.Path)
	if err != nil {
		return err
	}

	file, err := j.readKustomization(t, dir)
	if file == nil && err == nil {
		file, err = j.generateKustomization(t, dir)
	}
	if err != nil {
		return err
	}

	e := spec.edits()
	e.Namespace, e.NamePrefix, e.NameSuffix = spec.TargetNamespace, spec.NamePrefix, spec.NameSuffix
	e.Components = componentsIn(dir, spec.Components, spec.IgnoreMissingComponents)
	file.add(e, setFluxImage)

	build, err := j.kustomize(ctx, t, dir, file)
	if err != nil {
		return err
	}
	if err := j.substitute(spec.PostBuild, slices.Concat(pointers(build.Files), pointers(build.Optional))); err != nil {
		return err
	}
	return build.AddTo(&j.scan)
}

func pointers(files []input.File) (all []*input.File) {
	for i := range files {
		all = append(all, &files[i])
	}
	return all
}

func componentsIn(dir string, names []string, mayLack bool) []string {
	isAbsent := func(name string) bool { return mayLack && !input.Exists(filepath.Join(dir, name)) }
	return slices.DeleteFunc(names, isAbsent)
}

// generateKustomization lists, as Flux does, the YAML below a directory, and the directories that have their own.
func (j *job) generateKustomization(t *tree, dir string) (*kustomizationFile, error) {
	ignored, err := j.ignoredIn(t, dir)
	if err != nil {
		return nil, err
	}

	file := &kustomizationFile{}
	return file, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(dir, path) // It lies below.
		isIgnored := ignored.Match(strings.Split(t.nameOf(path), "/"), entry.IsDir())

		switch {
		case entry.IsDir() && path != dir && (entry.Name() == ".git" || (isIgnored && t.ignore == nil)):
			return fs.SkipDir
		case entry.IsDir() && !isIgnored && kustomization.FileIn(path) != "":
			file.Resources = append(file.Resources, "./"+name)
			return fs.SkipDir
		case isIgnored:
		case entry.IsDir():
			j.doubtIfEmpty(t, path)
		case slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(name)):
			isManifest, err := j.isManifest(t, t.nameOf(path))
			if isManifest {
				file.Resources = append(file.Resources, "./"+name)
			}
			return err
		}
		return nil
	})
}

// ignoredIn has the patterns that hold below a directory: Flux's own, and those of each .sourceignore.
func (j *job) ignoredIn(t *tree, dir string) (gitignore.Matcher, error) {
	var patterns []gitignore.Pattern
	if t.ignore == nil {
		patterns = sourceignore.DefaultPatterns(nil)
	}

	names, err := j.glob(t, path.Join(t.nameOf(dir), "**", sourceignore.IgnoreFile))
	for above := t.nameOf(dir); above != "."; {
		above = path.Dir(above)
		names = append(names, path.Join(above, sourceignore.IgnoreFile))
	}
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })

	for _, name := range names {
		if isThere, _ := j.exists(t, name); isThere && err == nil { // A link that leads outside is not read.
			var text []byte
			text, err = j.readFile(t, name)
			domain := strings.Split(name, "/")
			patterns = append(patterns, sourceignore.ReadPatterns(bytes.NewReader(text), domain[:len(domain)-1])...)
		}
	}
	if t.ignore != nil {
		patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(*t.ignore), nil)...)
	}
	return sourceignore.NewMatcher(patterns), err
}
