package gitops

import (
	"bytes"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	fluxtar "github.com/fluxcd/pkg/tar"

	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file reads a source's files, and never leaves that source.

// tree is the directory that holds a source. Its root has no links.
type tree struct {
	root string
	// label is set for a private copy, whose path means nothing to the user.
	label string
	// origins has, for each file of a copy that was made from a checkout, the file there.
	origins map[string]string
	// ignore, if it is set, replaces the patterns of the files that Flux leaves out by default.
	ignore *string
}

func isInside(dir, path string) bool {
	below, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(below)
}

func outside(path string) error {
	return hint.Errorf("%.200q: %w", path, render.ErrOutside).
		Hint("a controller sees only the repository, so move what this path or link leads to into it")
}

// refuseOutside takes a path from the top of a repository, which may start with a slash.
func refuseOutside(path string) error {
	if !filepath.IsLocal("./" + strings.TrimLeft(path, "/")) {
		return outside(path)
	}
	return nil
}

// shown returns a path as the user would type it.
func shown(path string) string {
	if below, err := filepath.Rel(input.RealPath("."), path); err == nil && filepath.IsLocal(below) {
		return below
	}
	return path
}

// nameOf is the same on every host.
func (t *tree) nameOf(path string) string {
	below, _ := filepath.Rel(t.root, path) // Both are absolute.
	return filepath.ToSlash(below)
}

func (t *tree) shown(path string) string {
	if t.label == "" {
		return shown(path)
	}
	return t.label + "/" + t.nameOf(path)
}

// locate returns the real path of what a name leads to. That need not exist.
func (j *job) locate(t *tree, name string) (string, error) {
	if err := refuseOutside(name); err != nil {
		return "", err
	}
	path := filepath.Join(t.root, name)
	resolved := input.RealPath(path)
	if !isInside(t.root, resolved) {
		return "", outside(name)
	}

	j.notePlace(t, path)
	j.notePlace(t, resolved)
	return resolved, nil
}

// find is locate for what has to exist.
func (j *job) find(t *tree, name string) (string, error) {
	path, err := j.locate(t, name)
	if err == nil && !input.IsDir(path) && !input.IsRegular(path) {
		err = &gap{what: fmt.Sprintf("its source has no %.200s", name), fix: "check the path, and --checkout"}
	}
	return path, err
}

func (j *job) notePlace(t *tree, path string) {
	if t.label == "" && isInside(t.root, path) {
		top, _, _ := strings.Cut(t.nameOf(path), "/")
		j.places = set.Add(j.places, filepath.Join(t.root, top))
	}
}

func (j *job) noteRead(t *tree, path string) {
	j.notePlace(t, path)
	if t.label != "" {
		path = t.origins[path]
	}
	if path != "" {
		j.read = append(j.read, path)
	}
}

func (j *job) noteReadBelow(t *tree, dir string) {
	names, _ := j.glob(t, path.Join(t.nameOf(dir), "**")) // What is not listed is read by itself.
	for _, name := range names {
		j.noteRead(t, filepath.Join(t.root, name))
	}
}

func (j *job) readFile(t *tree, name string) ([]byte, error) {
	path, err := j.find(t, name)
	if err != nil {
		return nil, err
	}
	j.noteRead(t, path)
	file, err := input.ReadFile(path, input.MaxInput)
	return yamldoc.Clean(file.Data), err
}

func (j *job) exists(t *tree, name string) (bool, error) {
	path, err := j.locate(t, name)
	return input.Exists(path), err
}

// glob returns the names that match a pattern in which ** stands for any directories. It follows no link.
func (j *job) glob(t *tree, pattern string, options ...doublestar.GlobOption) ([]string, error) {
	pattern = path.Clean(strings.TrimLeft(pattern, "/"))
	base, _ := doublestar.SplitPattern(pattern)
	if _, err := j.locate(t, base); err != nil {
		return nil, err
	}

	names, err := doublestar.Glob(os.DirFS(t.root), pattern, append(options, doublestar.WithNoFollow())...)
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return strings.Contains("/"+name+"/", "/.git/") }), err
}

// unpack makes a tree of an archive that was downloaded.
func (j *job) unpack(archive []byte, label string) (*tree, error) {
	dir, err := j.scratch.newDir()
	if err != nil {
		return nil, err
	}
	limit := fluxtar.WithMaxUntarSize(input.MaxInput)
	if err := fluxtar.Untar(bytes.NewReader(archive), dir, fluxtar.WithSkipSymlinks(), limit); err != nil {
		return nil, &gap{about: label, what: label + " cannot be unpacked", fix: fixOrList, cause: err}
	}
	return &tree{root: dir, label: label}, nil
}

// isManifest is false for other YAML, such as imgprep.yaml, which would fail a build. What is no YAML is a doubt.
func (j *job) isManifest(t *tree, name string) (bool, error) {
	path, err := j.find(t, name)
	if err != nil {
		return false, err
	}
	file, err := input.ReadFile(path, input.MaxInput)
	if err != nil || bytes.Contains(input.Decode(file.Data), []byte("apiVersion")) {
		return true, err
	}

	if docs, err := yamldoc.All(name, file.Data); err != nil || slices.ContainsFunc(docs, yamldoc.Node.IsScalar) {
		j.noteRead(t, path)
		j.fail(unreadable(name, err))
	}
	return false, nil
}

func unreadable(name string, cause error) error {
	return &gap{
		about: name, what: name + " cannot be read as Kubernetes YAML", cause: cause,
		fix: "correct it; if git-crypt or Git LFS keeps it, check out its content",
	}
}

// doubtIfEmpty takes an empty directory for a submodule, since Git stores no other.
func (j *job) doubtIfEmpty(t *tree, dir string) {
	if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
		name := t.nameOf(dir)
		const fix = "if it is a submodule, run `git submodule update --init`"
		j.fail(&gap{about: name, what: name + " is empty", fix: fix})
	}
}
