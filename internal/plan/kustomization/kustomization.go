// Package kustomization tells which files and charts kustomize reads for a directory, without running it.
package kustomization

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// FileNames are those that a kustomization's own file may have.
var FileNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// Tree is a kustomization, with its bases and components. Its paths are absolute, and are those that kustomize
// opens: they may lead through links.
type Tree struct {
	// Dirs are the directories of the kustomizations, and Files all that those name. Each starts with its own.
	Dirs, Files []string
	Charts      []Chart
	// IsComponent: it is meant to be used by another.
	IsComponent bool
	// HasResources: it has objects of its own, and not just changes to those of others.
	HasResources bool
	// HasRemote: it names something that is not on this host, such as a base in a Git repository.
	HasRemote bool
	// Remote has the directories whose kustomizations have an address. Absent has what their other names would be.
	Remote, Absent []string
	// Replaced has, by its real directory, each kustomization that stands in for the one on disk.
	Replaced map[string][]byte
	// IsPrivate: other users may not read one of the files.
	IsPrivate bool

	entered map[string]bool
}

// Chart is one that kustomize has helm render.
type Chart struct {
	Name, Repo, Version string
	// Home is where the charts of its kustomization are. HasAbsoluteHome: the kustomization says so from the root.
	Home            string
	HasAbsoluteHome bool
}

// Dir is where kustomize looks for the chart, and where it downloads one that is absent.
func (c Chart) Dir() string {
	if c.Repo != "" && c.Version != "" {
		return filepath.Join(c.Home, c.Name+"-"+c.Version, c.Name)
	}
	return filepath.Join(c.Home, c.Name)
}

// FileIn returns the path of a directory's kustomization, or "".
func FileIn(dir string) string {
	for _, name := range FileNames {
		if path := filepath.Join(dir, name); input.Exists(path) {
			return path
		}
	}
	return ""
}

// Read follows a kustomization as far as it can. What is wrong with it is left for kustomize to say.
func Read(dir string) *Tree { return ReadWith(dir, nil) }

// ReadWith is Read for a build in which some kustomizations are replaced.
func ReadWith(dir string, replaced map[string][]byte) *Tree {
	t := &Tree{entered: map[string]bool{}, Replaced: replaced}
	t.addDir(input.RealPath(dir))
	return t
}

var address = regexp.MustCompile(`(?i)^(git::|[a-z]+://|github\.com[/:]|[^/@\s]+@[^/\s]+[/:])`)

// IsRemote reports whether kustomize would download what a kustomization names.
func IsRemote(name string) bool { return address.MatchString(name) }

func (t *Tree) addDir(dir string) {
	t.Dirs = append(t.Dirs, dir)

	root := input.RealPath(dir) // kustomize takes ".." from there.
	file := FileIn(root)
	text, isReplaced := t.Replaced[root]
	if (file == "" && !isReplaced) || t.entered[root] {
		return
	}
	t.entered[root] = true
	docs, _ := yamldoc.All(file, text)
	if !isReplaced {
		t.addFile(root, file)
		docs = documentsOf(file)
	}

	for _, doc := range docs {
		if len(t.entered) == 1 && textAt(doc, "kind") == "Component" {
			t.IsComponent = true
		}
		t.addFields(root, doc)
	}
}

func (t *Tree) addFields(root string, doc yamldoc.Node) {
	for _, name := range textsAt(doc, resourceFields...) {
		t.addResource(root, name)
	}
	for _, name := range textsAt(doc, fileFields...) {
		t.addFile(root, name)
	}
	for _, name := range textsAt(doc, keyedFileFields...) {
		t.addKeyedFile(root, name)
	}
	for _, name := range textsAt(doc, pluginFields...) {
		t.addPlugins(root, name)
	}

	home := textAt(doc, "helmGlobals.chartHome")
	for _, chart := range valuesAt(doc, "helmCharts") {
		t.addChart(root, home, chart)
	}

	// This older form has a home in each entry, of which the last holds for all.
	if homes := textsAt(doc, "helmChartInflationGenerator.chartHome"); len(homes) > 0 {
		home = cmp.Or(home, homes[len(homes)-1])
	}
	for _, chart := range valuesAt(doc, "helmChartInflationGenerator") {
		t.addChart(root, home, chart)
	}
}

func (t *Tree) addResource(root, name string) {
	t.HasResources = true

	switch path := pathOf(root, name); {
	case input.IsDir(path) && !IsRemote(name):
		t.addDir(path)
	default:
		t.HasRemote = t.HasRemote || !isThere(path)
		t.addFile(root, name)
	}
}

// addFile passes over an inline patch.
func (t *Tree) addFile(root, name string) {
	switch path := pathOf(root, name); {
	case IsRemote(name):
		t.HasRemote, t.Remote = true, append(t.Remote, root)
	case !isThere(path) && !strings.ContainsAny(name, "\n{"):
		t.Absent = append(t.Absent, path)
	case isThere(path) && !input.IsDir(path):
		t.Files = append(t.Files, path)
		t.IsPrivate = t.IsPrivate || input.IsPrivate(root, path)
	}
}

// addKeyedFile takes PATH or KEY=PATH.
func (t *Tree) addKeyedFile(root, name string) {
	t.addFile(root, name[strings.Index(name, "=")+1:])
}

// addPlugins takes the settings of kustomize's built-in plugins: inline, in a file, or among the resources of another
// kustomization. Wherever they are, the paths in them start from root.
func (t *Tree) addPlugins(root, name string) {
	docs, _ := yamldoc.All("", []byte(name))
	if isInline := slices.ContainsFunc(docs, yamldoc.Node.IsMap); !isInline {
		before := len(t.Files)
		t.addResource(root, name)
		for _, file := range t.Files[before:] {
			docs = append(docs, documentsOf(file)...)
		}
	}

	for _, doc := range docs {
		if textAt(doc, "apiVersion") == "builtin" {
			t.addPlugin(root, doc)
		}
	}
}

func (t *Tree) addPlugin(root string, plugin yamldoc.Node) {
	for _, name := range textsAt(plugin, pluginFileFields...) {
		t.addFile(root, name)
	}
	for _, name := range textsAt(plugin, "files") {
		t.addKeyedFile(root, name)
	}
	if textAt(plugin, "kind") == "HelmChartInflationGenerator" {
		t.addChart(root, textAt(plugin, "chartHome"), plugin)
	}
}

func (t *Tree) addChart(root, home string, chart yamldoc.Node) {
	for _, name := range textsAt(chart, "valuesFile", "additionalValuesFiles", "values") {
		t.addFile(root, name)
	}

	t.Charts = append(t.Charts, Chart{
		Name:            textAt(chart, "name", "chartName"),
		Repo:            textAt(chart, "repo", "chartRepoUrl"),
		Version:         textAt(chart, "version", "chartVersion"),
		Home:            pathOf(root, cmp.Or(home, "charts")),
		HasAbsoluteHome: filepath.IsAbs(home),
	})
}

func pathOf(root, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(root, name)
}

// isThere, unlike input.Exists, is false for a text that is too long to be a path.
func isThere(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func documentsOf(path string) []yamldoc.Node {
	if !input.IsRegular(path) {
		return nil
	}

	file, _ := input.ReadFile(path, input.MaxSettings)
	docs, _ := yamldoc.All(path, file.Data)
	return docs
}
