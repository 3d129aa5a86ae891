package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file builds a kustomization with the changes that a controller makes to it.

// edits are fields that an install lays over its kustomization. Their names are kustomize's.
type edits struct {
	Resources             []string          `json:"resources,omitempty"`
	Bases                 []string          `json:"bases,omitempty"`
	Components            []string          `json:"components,omitempty"`
	Namespace             string            `json:"namespace,omitempty"`
	NamePrefix            string            `json:"namePrefix,omitempty"`
	NameSuffix            string            `json:"nameSuffix,omitempty"`
	Images                []image           `json:"images,omitempty"`
	Patches               []json.RawMessage `json:"patches,omitempty"`
	PatchesStrategicMerge []json.RawMessage `json:"patchesStrategicMerge,omitempty"`
	PatchesJSON6902       []json.RawMessage `json:"patchesJson6902,omitempty"`
}

type image struct {
	Name      string `json:"name"`
	NewName   string `json:"newName,omitempty"`
	NewTag    string `json:"newTag,omitempty"`
	TagSuffix string `json:"tagSuffix,omitempty"`
	Digest    string `json:"digest,omitempty"`
}

// kustomizationFile keeps the fields that no controller changes as they are.
type kustomizationFile struct {
	edits
	Others jsontext.Value `json:",embed"` //nolint:staticcheck // That is jsonv2's option.
}

func parseKustomization(text []byte) (*kustomizationFile, error) {
	file := &kustomizationFile{}
	docs, err := yamldoc.All("kustomization", text)
	if err != nil || len(docs) == 0 {
		return file, err
	}
	if text, err = asJSON(docs[0]); err != nil {
		return nil, err
	}
	return file, jsonv2.Unmarshal(text, file, jsonv2.MatchCaseInsensitiveNames(true))
}

// add appends the lists, and replaces the texts. setImage changes the entry that an image has already.
func (k *kustomizationFile) add(e edits, setImage func(old, given image) image) {
	k.Namespace = cmp.Or(e.Namespace, k.Namespace)
	k.NamePrefix, k.NameSuffix = cmp.Or(e.NamePrefix, k.NamePrefix), cmp.Or(e.NameSuffix, k.NameSuffix)
	k.Resources, k.Components = append(k.Resources, e.Resources...), set.Add(k.Components, e.Components...)
	k.Patches, k.PatchesJSON6902 = append(k.Patches, e.Patches...), append(k.PatchesJSON6902, e.PatchesJSON6902...)
	k.PatchesStrategicMerge = append(k.PatchesStrategicMerge, e.PatchesStrategicMerge...)

	for _, img := range e.Images {
		i := slices.IndexFunc(k.Images, func(old image) bool { return old.Name == img.Name })
		if i < 0 {
			i, k.Images = len(k.Images), append(k.Images, image{Name: img.Name})
		}
		k.Images[i] = setImage(k.Images[i], img)
	}
}

// overlay is one build, with the kustomizations that differ from those on disk.
type overlay struct {
	*job
	dir string
	// trees are the sources that it may read. The first holds dir.
	trees    []*tree
	replaced map[string][]byte
}

// kustomize builds a directory, whose own kustomization is given. It is named after the directory.
func (j *job) kustomize(ctx context.Context, t *tree, dir string, own *kustomizationFile) (*render.Build, error) {
	o := &overlay{job: j, dir: dir, trees: []*tree{t}, replaced: map[string][]byte{}}
	if err := o.replace(dir, own); err != nil {
		return nil, err
	}

	files, err := o.resolve(ctx)
	if err != nil {
		return nil, err
	}
	build, err := j.helm().Overlay(ctx, t.shown(dir), files)
	if errors.Is(err, render.ErrNoTool) {
		return nil, j.lacksTool("kustomize", "install it, or kubectl")
	}
	if _, isGap := errors.AsType[*gap](err); err != nil && !isGap && !errors.Is(err, ErrLocked) {
		err = &gap{what: "kustomize cannot build it", fix: fixOrList, cause: err, absent: []string{j.name}}
	}
	return build, err
}

// readKustomization returns nil for a directory that has none.
func (j *job) readKustomization(t *tree, dir string) (*kustomizationFile, error) {
	path := kustomization.FileIn(dir)
	if path == "" {
		return nil, nil
	}
	text, err := j.readFile(t, t.nameOf(path))
	if err != nil {
		return nil, err
	}
	file, err := parseKustomization(text)
	if err != nil {
		return nil, &gap{what: t.nameOf(path) + " is not valid", fix: fixOrList, cause: err}
	}
	return file, nil
}

func (o *overlay) replace(dir string, file *kustomizationFile) (err error) {
	if len(file.Resources)+len(file.Bases)+len(file.Components) == 0 { // kustomize refuses one that is empty.
		file.Namespace = cmp.Or(file.Namespace, "default")
	}
	o.replaced[dir], err = jsonv2.Marshal(file)
	return err
}

// resolve returns all that kustomize will read. It has replaced each remote resource, so kustomize downloads nothing.
func (o *overlay) resolve(ctx context.Context) (*kustomization.Tree, error) {
	for range maxDepth {
		files := kustomization.ReadWith(o.dir, o.replaced)
		if err := o.confine(files); err != nil {
			return nil, err
		}
		if len(files.Remote) == 0 {
			return files, nil
		}
		for _, dir := range set.Sorted(files.Remote) {
			if err := o.replaceRemote(ctx, dir); err != nil {
				return nil, err
			}
		}
	}
	return nil, &gap{what: "its kustomization names a patch by a URL", fix: "save that file in the repository"}
}

// treeOf returns nil for a path that is in none.
func (o *overlay) treeOf(path string) *tree {
	for _, t := range slices.Backward(o.trees) {
		if isInside(t.root, path) {
			return t
		}
	}
	return nil
}

func (o *overlay) confine(files *kustomization.Tree) error {
	paths := slices.Concat(files.Dirs, files.Files, files.Absent)
	for _, chart := range files.Charts {
		_ = filepath.WalkDir(chart.Dir(), func(path string, _ fs.DirEntry, _ error) error { // It need not be there.
			paths = append(paths, path)
			return nil
		})
	}

	for _, path := range paths {
		resolved := input.RealPath(path)
		t := o.treeOf(resolved)
		if t == nil {
			return outside(o.trees[0].nameOf(path))
		}
		if resolved == t.root && kustomization.FileIn(resolved) != "" {
			continue // Only its files count, and not all that lies in the checkout.
		}
		o.notePlace(t, path)
		o.noteRead(t, resolved)
	}
	return nil
}

func (o *overlay) replaceRemote(ctx context.Context, dir string) (err error) {
	var file *kustomizationFile
	if text, isReplaced := o.replaced[dir]; isReplaced {
		file, err = parseKustomization(text)
	} else {
		file, err = o.readKustomization(o.treeOf(dir), dir)
	}
	if err != nil {
		return err
	}

	for _, list := range []*[]string{&file.Resources, &file.Bases, &file.Components} {
		var kept []string
		for _, name := range *list {
			if !kustomization.IsRemote(name) {
				kept = append(kept, name)
			} else if path, err := o.fetchResource(ctx, name); err != nil {
				o.fail(err)
			} else if name, err = filepath.Rel(dir, path); err == nil {
				kept = append(kept, name)
			}
		}
		*list = kept
	}
	return o.replace(dir, file)
}

var (
	fileURL = regexp.MustCompile(`^https?://[^?]*\.(ya?ml|json)(\?.*)?$`)
	// gitURL has the repository, and the path in it: after //, after .git, or after an owner and a name.
	gitURL = regexp.MustCompile(`^(?:git::)?((?:\w+://)?(?:[^/].*?//|[^/].*?\.git(?:/|$)|[^/@]+@[^/:]+:[^/]+/[^/]+/?|` +
		`[^/]+/[^/]+/[^/]+/?))(.*)$`)
)

// fetchResource returns the path that stands for a remote one.
func (o *overlay) fetchResource(ctx context.Context, address string) (string, error) {
	if fileURL.MatchString(address) {
		public := chart.Origin{Chart: address}.WithoutCredentials().Chart
		data, err := o.Fetcher.File(ctx, address)
		if err != nil {
			return "", o.cannotDownload(path.Base(public), public, "", err)
		}
		file, err := o.scratch.newFile("download.yaml", data)
		o.trees = append(o.trees, &tree{root: filepath.Dir(file), label: public})
		return file, err
	}

	repo, below := parseBase(address)
	t, err := o.checkoutOf(ctx, repo, below)
	if err != nil {
		return "", err
	}
	o.trees = append(o.trees, t)
	return o.find(t, below)
}

func parseBase(address string) (repository, string) {
	address, text, _ := strings.Cut(address, "?")
	query, _ := url.ParseQuery(text) // What it can read of a malformed one will do.
	repo, below := repository{url: address, revision: cmp.Or(query.Get("ref"), query.Get("version"))}, ""
	if parts := gitURL.FindStringSubmatch(address); parts != nil {
		repo.url, below = strings.TrimRight(parts[1], "/"), parts[2]
	}

	return repo, below
}
