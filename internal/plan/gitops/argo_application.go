package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	jsonv2 "github.com/go-json-experiment/json"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file follows Argo CD's Application.

const askArgo = "give the output of `argocd app manifests` to --manifests"

type applicationSpec struct {
	Source         *argoSource
	Sources        []argoSource
	SourceHydrator struct{ DrySource *argoSource }
	Destination    struct{ Namespace string }
}

type argoSource struct {
	RepoURL, TargetRevision, Path, Chart, Ref string

	// At most one of these is set. Without any, the files in Path tell.
	Helm      *argoHelm
	Kustomize *argoKustomize
	Directory *argoDirectory
	Plugin    *struct{ Name string }
}

type argoKustomize struct {
	Namespace, NamePrefix, NameSuffix string
	Images, Components                []string
	IgnoreMissingComponents           bool
	Patches                           []json.RawMessage
}

type argoDirectory struct {
	Recurse          bool
	Include, Exclude string
}

func (s applicationSpec) sources() []argoSource {
	if one := cmp.Or(s.SourceHydrator.DrySource, s.Source); one != nil && len(s.Sources) == 0 {
		return []argoSource{*one}
	}
	return s.Sources
}

func (s argoSource) repository() repository {
	return repository{url: s.RepoURL, revision: s.TargetRevision}
}

// argoRepositoriesOf returns the paths of Git repositories that an Application or an ApplicationSet names.
func argoRepositoriesOf(value yamldoc.Node) (uses []repositoryUse) {
	if repo := (repository{url: value.Get("repoURL").Text()}); repo.url != "" {
		uses = append(uses, repositoryUse{repo, value.Get("path").Text()})
		for _, item := range slices.Concat(value.Get("directories").Items(), value.Get("files").Items()) {
			base, _ := doublestar.SplitPattern(item.Get("path").Text())
			uses = append(uses, repositoryUse{repo, base})
		}
		return uses
	}

	for _, source := range value.Get("sources").Items() {
		for _, file := range source.Get("helm", "valueFiles").Texts() {
			name, below, _ := strings.Cut(file, "/")
			for _, other := range value.Get("sources").Items() {
				if "$"+other.Get("ref").Text() == name {
					uses = append(uses, repositoryUse{repository{url: other.Get("repoURL").Text()}, below})
				}
			}
		}
	}
	for _, field := range value.Pairs() {
		uses = append(uses, argoRepositoriesOf(field)...)
	}
	for _, item := range value.Items() {
		uses = append(uses, argoRepositoriesOf(item)...)
	}
	return uses
}

// argoJob follows one source of an Application.
type argoJob struct {
	*job
	app    applicationSpec
	source argoSource
}

func (j *job) followApplication(ctx context.Context) error {
	spec, err := decode[applicationSpec](j.object)
	if err != nil {
		return err
	}
	if len(spec.sources()) == 0 {
		return &gap{what: "it has no source", fix: "if it is a patch, give the patched object"}
	}

	for _, source := range spec.sources() {
		before := len(j.gaps)
		if err := (&argoJob{j, spec, source}).follow(ctx); err != nil {
			j.gaps = j.gaps[:before]
			j.fail(err)
		}
	}
	return nil
}

func (a *argoJob) follow(ctx context.Context) error {
	s := a.source
	switch {
	case s.Plugin != nil && s.Path == "":
		return pluginGap(s.Plugin.Name)
	case s.Chart != "":
		if !strings.Contains(s.RepoURL, "://") {
			s.RepoURL = "oci://" + s.RepoURL
		}
		c, err := a.downloadChart(ctx, s.RepoURL, s.Chart, s.TargetRevision)
		if err != nil {
			return err
		}
		return a.followChart(ctx, c)
	case s.Path == "" && s.Ref != "": // It only has files for another source.
		return nil
	case strings.HasPrefix(s.RepoURL, "oci://"):
		return a.followArtifact(ctx)
	}

	t, err := a.checkoutOf(ctx, s.repository(), s.Path)
	if err != nil {
		return err
	}
	return a.followPath(ctx, t)
}

func pluginGap(name string) error {
	return &gap{
		what: strings.Join(strings.Fields("the plugin "+name+" makes its manifests, and is not run"), " "),
		fix:  askArgo,
	}
}

func (a *argoJob) followArtifact(ctx context.Context) error {
	want, revision := Source{}, a.source.TargetRevision
	switch {
	case strings.Contains(revision, ":"):
		want.Digest = revision
	case strings.ContainsAny(revision, "*^~<>= ") || strings.HasSuffix(revision, ".x"):
		want.Range = revision
	default:
		want.Tag = revision
	}

	layer, err := a.fetchSource(ctx, a.source.RepoURL, want)
	if err != nil {
		return err
	}
	if layer.IsChart {
		c, err := a.chartOfArchive(layer.Archive)
		if err != nil {
			return err
		}
		return a.followChart(ctx, c)
	}

	t, err := a.unpack(layer.Archive, normalURL(a.source.RepoURL))
	if err != nil {
		return err
	}
	return a.followPath(ctx, t)
}

func (a *argoJob) followPath(ctx context.Context, t *tree) error {
	dir, err := a.find(t, a.source.Path)
	if err != nil {
		return err
	}
	if err := a.readOverrides(t, dir); err != nil {
		return err
	}

	s := a.source
	isChart, hasKustomization := input.Exists(filepath.Join(dir, "Chart.yaml")), kustomization.FileIn(dir) != ""
	switch {
	case s.Plugin != nil:
		a.noteReadBelow(t, dir) // The one doubt is for all its files.
		return pluginGap(s.Plugin.Name)
	case s.Directory != nil && *s.Directory != argoDirectory{}: // Argo CD drops settings that are all empty.
		return a.followDirectory(t, dir)
	case isChart && (s.Kustomize == nil || !hasKustomization):
		c, err := a.chartIn(t, s.Path)
		if err != nil {
			return err
		}
		return a.followChart(ctx, c)
	case hasKustomization:
		return a.followKustomization(ctx, t, dir)
	default:
		return a.followDirectory(t, dir)
	}
}

// readOverrides lays the files over the source in which Argo CD's image updater writes its tags.
func (a *argoJob) readOverrides(t *tree, dir string) error {
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + a.name + ".yaml"} {
		name = path.Join(t.nameOf(dir), name)
		if isThere, err := a.exists(t, name); !isThere || err != nil {
			continue
		}
		text, err := a.readFile(t, name)
		if err != nil {
			return err
		}

		// A list replaces another whole, and a mapping is merged, as in a JSON merge patch.
		docs, err := yamldoc.All(name, text)
		if err == nil && len(docs) > 0 {
			text, _ = asJSON(docs[0]) // If it is left empty, the next line says so.
			err = jsonv2.Unmarshal(text, &a.source, jsonv2.MatchCaseInsensitiveNames(true))
		}
		if err != nil {
			return &gap{what: name + " is not valid", fix: fixOrList, cause: err}
		}
	}
	return nil
}

// expand fills in the variables that Argo CD has for a build. Those of the commit stay placeholders.
func (a *argoJob) expand(text string) string {
	known := map[string]string{
		"$": "$", "ARGOCD_APP_NAME": a.name, "ARGOCD_APP_NAMESPACE": a.app.Destination.Namespace,
		"ARGOCD_APP_SOURCE_PATH": a.source.Path, "ARGOCD_APP_SOURCE_TARGET_REVISION": a.source.TargetRevision,
	}
	return os.Expand(text, func(name string) string {
		if _, isKnown := known[name]; !isKnown && strings.HasPrefix(name, "ARGOCD_") {
			return "${" + name + "}"
		}
		return known[name]
	})
}

func (a *argoJob) followKustomization(ctx context.Context, t *tree, dir string) error {
	file, err := a.readKustomization(t, dir)
	if err != nil {
		return err
	}

	k := cmp.Or(a.source.Kustomize, &argoKustomize{})
	e := edits{Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix, Patches: k.Patches}
	e.Components = componentsIn(dir, k.Components, k.IgnoreMissingComponents)
	for _, text := range k.Images {
		e.Images = append(e.Images, parseImage(a.expand(text)))
	}
	file.add(e, setArgoImage)

	build, err := a.kustomize(ctx, t, dir, file)
	if err != nil {
		return err
	}
	return a.inNamespace(a.app.Destination.Namespace, build.AddTo)
}

// parseImage takes an argument of `kustomize edit set image`.
func parseImage(text string) image {
	name, rest, isRenamed := strings.Cut(text, "=")
	if !isRenamed {
		parts := ref.Split(text)
		return image{Name: parts.Repo, NewTag: parts.Tag, Digest: parts.Digest}
	}
	parts := ref.Split(rest)
	return image{Name: name, NewName: parts.Repo, NewTag: parts.Tag, Digest: parts.Digest}
}

// setArgoImage replaces the entry, but for each part that is written as *.
func setArgoImage(old, given image) image {
	choose := func(kept, part string) string {
		if part == "*" {
			return kept
		}
		return part
	}
	return image{
		Name: old.Name, NewName: choose(old.NewName, given.NewName),
		NewTag: choose(old.NewTag, given.NewTag), Digest: choose(old.Digest, given.Digest),
	}
}

func (a *argoJob) followDirectory(t *tree, dir string) error {
	d := cmp.Or(a.source.Directory, &argoDirectory{})
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, path) // It lies below.
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != dir && (!d.Recurse || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.IsDir():
			a.doubtIfEmpty(t, path)
		case (d.Include != "" && !matches(d.Include, name)) || matches(d.Exclude, name):
		case filepath.Ext(name) == ".jsonnet":
			a.noteRead(t, path)
			a.fail(&gap{about: t.nameOf(path), what: "it has Jsonnet, which is not run", fix: askArgo})
		case slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name)):
			return a.readManifest(t, path)
		}
		return nil
	})
}

// matches takes a pattern in which * also matches /.
func matches(pattern, name string) bool {
	flatten := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") }
	return doublestar.MatchUnvalidated(flatten(pattern), flatten(filepath.ToSlash(name)))
}

func (a *argoJob) readManifest(t *tree, path string) error {
	name := t.nameOf(path)
	if isManifest, err := a.isManifest(t, name); !isManifest || err != nil {
		return err
	}
	text, err := a.readFile(t, name)
	if err != nil {
		return err
	}

	read := func(scan *addon.Scan) error { return scan.Read(t.shown(path), text) }
	if err := a.inNamespace(a.app.Destination.Namespace, read); err != nil {
		a.fail(unreadable(name, err))
	}
	return nil
}
