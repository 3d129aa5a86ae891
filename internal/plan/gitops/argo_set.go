package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file makes the Applications of an ApplicationSet.

type setSpec struct {
	Generators        []json.RawMessage
	Template          json.RawMessage
	TemplatePatch     string
	GoTemplate        bool
	GoTemplateOptions []string
}

type generator struct {
	List *struct {
		Elements     []parameters
		ElementsYaml string
	}
	Git      *gitGenerator
	Matrix   *struct{ Generators []json.RawMessage }
	Selector *metav1.LabelSelector
}

type gitGenerator struct {
	RepoURL, Revision, PathParamPrefix string
	Directories, Files                 []gitPattern
	Values                             map[string]string
}

type gitPattern struct {
	Path    string
	Exclude bool
}

// setJob makes the Applications of one ApplicationSet.
type setJob struct {
	*job
	set setSpec
}

func (j *job) followApplicationSet(ctx context.Context) error {
	spec, err := decode[setSpec](j.object)
	if err != nil {
		return err
	}

	s := &setJob{j, spec}
	for _, text := range spec.Generators {
		all, err := s.generate(ctx, text, 0)
		if err == nil && len(all) == 0 {
			err = &gap{
				about: s.String() + "/empty-generator", what: "one of its generators gives no Application",
				fix: "check its paths, and --checkout",
			}
		}
		for _, params := range all {
			if err == nil {
				err = s.addApplication(params)
			}
		}
		if err != nil {
			j.fail(err)
		}
	}
	return nil
}

func (s *setJob) notFollowed(part string) error {
	return &gap{
		about: s.String() + "/" + strings.ReplaceAll(part, " ", "-"), what: "its " + part + " is not followed",
		fix: "give the output of `argocd appset generate -o yaml` to --manifests",
	}
}

func (s *setJob) addApplication(params parameters) error {
	if patch, err := s.fillText(s.set.TemplatePatch, params); err != nil || strings.Contains(patch, "source") {
		s.fail(s.notFollowed("templatePatch"))
	}

	filled, err := s.fill(s.set.Template, params)
	if err != nil {
		return err
	}
	var app struct{ Metadata, Spec json.RawMessage }
	if err := json.Unmarshal(filled, &app); err != nil {
		return err
	}

	text := fmt.Appendf(nil, `{"apiVersion":"argoproj.io/v1alpha1","kind":"Application","metadata":%s,"spec":%s}`,
		cmp.Or(string(app.Metadata), "{}"), cmp.Or(string(app.Spec), "{}"))
	return s.scan.Read(s.String()+" (generated)", text)
}

// generate returns the parameters of each Application.
func (s *setJob) generate(ctx context.Context, text json.RawMessage, depth int) (all []parameters, err error) {
	var g generator
	var kinds map[string]struct {
		Template struct{ Spec applicationSpec }
	}
	if err := cmp.Or(json.Unmarshal(text, &g), json.Unmarshal(text, &kinds)); err != nil {
		return nil, &gap{what: "one of its generators is not valid", fix: fixOrList, cause: err}
	}
	delete(kinds, "selector")
	for _, own := range kinds {
		if len(own.Template.Spec.sources()) > 0 {
			return nil, s.notFollowed("generator template")
		}
	}

	switch {
	case g.List != nil:
		err = yaml.Unmarshal([]byte(g.List.ElementsYaml), &all)
		all = append(g.List.Elements, all...)
	case g.Git != nil:
		all, err = s.generateFromGit(ctx, g.Git)
	case g.Matrix != nil && len(g.Matrix.Generators) == 2 && depth < 2: // Argo CD allows no more.
		all, err = s.generateMatrix(ctx, g.Matrix.Generators, depth)
	default:
		err = s.notFollowed(strings.Join(slices.Sorted(maps.Keys(kinds)), ", ") + " generator")
	}
	if err != nil || g.Selector == nil {
		return all, err
	}

	selector, err := metav1.LabelSelectorAsSelector(g.Selector)
	if err != nil {
		return all, nil //nolint:nilerr // Argo CD takes values that no label may have. More Applications miss no image.
	}
	return slices.DeleteFunc(all, func(p parameters) bool { return !selector.Matches(labels.Set(p.flat())) }), nil
}

// generateMatrix lets the second generator use the parameters of the first.
func (s *setJob) generateMatrix(ctx context.Context, pair []json.RawMessage, depth int) (all []parameters, err error) {
	outer, err := s.generate(ctx, pair[0], depth+1)
	if err != nil {
		return nil, err
	}

	for _, first := range outer {
		text, err := s.fill(pair[1], first)
		if err != nil {
			return nil, err
		}
		inner, err := s.generate(ctx, text, depth+1)
		if err != nil {
			return nil, err
		}
		for _, second := range inner {
			all = append(all, second.with(first))
		}
		if len(all) > maxInstalls {
			return nil, tooMany()
		}
	}
	return all, nil
}

func (s *setJob) generateFromGit(ctx context.Context, g *gitGenerator) (all []parameters, err error) {
	patterns := slices.Concat(g.Directories, g.Files)
	if len(patterns) == 0 {
		return nil, nil
	}
	base, _ := doublestar.SplitPattern(patterns[0].Path)
	t, err := s.checkoutOf(ctx, repository{url: g.RepoURL, revision: g.Revision}, base)
	if err != nil {
		return nil, err
	}

	names, err := s.matchesOf(t, patterns, len(g.Directories) > 0)
	for _, name := range names {
		found, place := []parameters{{}}, placeParameters(name, "", s.set.GoTemplate)
		if len(g.Directories) == 0 {
			place = placeParameters(path.Dir(name), path.Base(name), s.set.GoTemplate)
			if found, err = s.readParameters(t, name); err != nil {
				return nil, err
			}
		}
		if g.PathParamPrefix != "" {
			place = parameters{g.PathParamPrefix: map[string]any(place)}
		}

		for _, params := range found {
			if params, err = s.withValues(params.with(place), g.Values); err != nil {
				return nil, err
			}
			all = append(all, params)
		}
	}
	return all, err
}

// matchesOf returns directories or files. In a pattern of files, * also matches /, as for `git ls-files`.
func (s *setJob) matchesOf(t *tree, patterns []gitPattern, wantsDirs bool) ([]string, error) {
	isMatch := func(p gitPattern, name string) bool {
		if wantsDirs {
			return doublestar.MatchUnvalidated(strings.ReplaceAll(p.Path, "**", "*"), name)
		}
		return matches(p.Path, name) || doublestar.MatchUnvalidated(p.Path, name)
	}

	var found []string
	for _, p := range patterns {
		base, _ := doublestar.SplitPattern(p.Path)
		names, err := s.glob(t, path.Join(base, "**"))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			isHidden := strings.Contains("/"+name, "/.")
			excludes := func(p gitPattern) bool { return p.Exclude && isMatch(p, name) }
			isWanted := input.IsDir(filepath.Join(t.root, name)) == wantsDirs && (!wantsDirs || !isHidden)
			if isWanted && isMatch(p, name) && !slices.ContainsFunc(patterns, excludes) {
				found = append(found, name)
			}
		}
	}
	return set.Sorted(found), nil
}

// readParameters takes a file with a mapping, or with a list of them.
func (s *setJob) readParameters(t *tree, name string) (all []parameters, err error) {
	text, err := s.readFile(t, name)
	if err != nil {
		return nil, err
	}
	if isEncrypted(string(text)) {
		s.fail(unreadSettings(name, "encrypted"))
	}
	docs, err := yamldoc.All(name, text)
	if err != nil || len(docs) == 0 {
		return []parameters{{}}, err
	}

	if text, err = asJSON(docs[0]); docs[0].IsMap() {
		text = fmt.Appendf(nil, "[%s]", text)
	}
	return all, cmp.Or(err, json.Unmarshal(text, &all))
}

func (s *setJob) withValues(params parameters, values map[string]string) (_ parameters, err error) {
	filled := map[string]any{}
	for name, text := range values {
		if filled[name], err = s.fillText(text, params); err != nil {
			return nil, err
		}
	}
	return params.with(parameters{"values": filled}), nil
}
