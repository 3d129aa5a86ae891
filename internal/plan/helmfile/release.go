package helmfile

// This file turns an entry of releases into what helm is given.

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// Release is one that may be installed.
type Release struct {
	// Chart has all the values inline, in their order. Its own Chart is empty if that cannot be found.
	Chart project.Chart
	// Files are the values files that it names.
	Files []string
	// Unfollowed are the things that may change its images, and that Chart lacks. They quote no value.
	Unfollowed []string
}

// state is one helmfile, whose keys may be spread over several documents.
type state struct {
	parts   []yamldoc.Node
	dir     string
	isBuilt bool
}

func (s state) get(key string) yamldoc.Node {
	for _, part := range s.parts {
		if value := part.Get(key); value.Exists() {
			return value
		}
	}
	return yamldoc.Node{}
}

func (s state) pathOf(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.dir, name)
}

// installs takes a condition for true until helmfile has chosen an environment.
func (s state) installs(entry yamldoc.Node) bool {
	condition := s.get("renderedvalues").Get(strings.Split(entry.Get("condition").Text(), ".")...)
	return entry.Get("installed").Text() != "false" && condition.Text() != "false"
}

func (s state) release(entry yamldoc.Node) Release {
	r := Release{Chart: s.chartOf(entry)}
	r.Chart.Release = entry.Get("name").Text()
	r.Chart.Namespace = cmp.Or(s.get("namespace").Text(), entry.Get("namespace").Text())
	if r.Chart.Chart == "" {
		r.miss("a chart from none of its repositories")
	}

	handler := cmp.Or(entry.Get("missingFileHandler").Text(), "Error")
	for _, item := range entry.Get("values").Items() {
		if item.IsScalar() {
			r.addFile(s.pathOf(item.Text()), handler != "Error" && !strings.ContainsAny(item.Text(), "*?[:"))
		} else {
			r.addValues(asHelmfileWrites(item))
		}
	}
	r.addFlags("--set", entry.Get("set"))
	r.addFlags("--set-string", entry.Get("setString"))

	apis := entry.Get("apiVersions").Texts()
	if len(apis) == 0 {
		apis = s.get("apiVersions").Texts()
	}
	for _, api := range apis {
		r.Chart.HelmFlags = append(r.Chart.HelmFlags, "--api-versions="+api)
	}
	const skips = "skipSchemaValidation"
	if entry.Get(skips).Text() == "true" || s.get("helmDefaults").Get(skips).Text() == "true" {
		r.Chart.HelmFlags = append(r.Chart.HelmFlags, "--skip-schema-validation")
	}
	return r
}

func (s state) chartOf(entry yamldoc.Node) project.Chart {
	name, version := entry.Get("chart").Text(), entry.Get("version").Text()
	alias, rest, _ := strings.Cut(name, "/")
	switch {
	case name == "" || strings.Contains(name, "::"):
		return project.Chart{}
	case strings.Contains(name, "://"):
		return project.Chart{Chart: name, Version: version}
	case input.IsDir(s.pathOf(name)) || input.IsRegular(s.pathOf(name)):
		return project.Chart{Chart: s.pathOf(name)}
	}

	for _, repository := range slices.Backward(s.get("repositories").Items()) {
		address := strings.TrimSuffix(repository.Get("url").Text(), "/")
		switch {
		case repository.Get("name").Text() != alias || address == "":
		case repository.Get("oci").Text() == "true" || strings.HasPrefix(address, "oci://"):
			return project.Chart{Chart: "oci://" + strings.TrimPrefix(address, "oci://") + "/" + rest, Version: version}
		default:
			return project.Chart{Chart: rest, Repo: address, Version: version}
		}
	}
	return project.Chart{}
}

func (r *Release) miss(what string) { r.Unfollowed = set.Add(r.Unfollowed, what) }

func (r *Release) addFile(path string, isOptional bool) {
	r.Files = append(r.Files, path)
	switch {
	case input.IsRegular(path):
		file, err := input.ReadFile(path, input.MaxSettings)
		r.addValues(yamldoc.Clean(file.Data), err)
	case !isOptional || input.Exists(path):
		r.miss(unreadableValues)
	}
}

const unreadableValues = "values that cannot be read"

func (r *Release) addValues(text []byte, err error) {
	if err != nil {
		r.miss(unreadableValues)
		return
	}
	r.checkForReference(text)
	r.Chart.InlineValues = append(r.Chart.InlineValues, string(text))
}

func (r *Release) checkForReference(text []byte) {
	if bytes.Contains(text, []byte("ref+")) {
		r.miss("values from a ref+ back-end")
	}
}

var escapes = strings.NewReplacer("{", `\{`, "}", `\}`, ",", `\,`)

func (r *Release) addFlags(flag string, entries yamldoc.Node) {
	for _, entry := range entries.Items() {
		value, items := escapes.Replace(entry.Get("value").Text()), entry.Get("values").Texts()
		for i, item := range items {
			items[i] = escapes.Replace(item)
		}

		switch {
		case value != "":
		case entry.Get("file").Text() != "":
			r.miss("a value that is set from a file")
			continue
		case len(items) > 0:
			value = "{" + strings.Join(items, ",") + "}"
		default:
			continue
		}
		r.checkForReference([]byte(value))
		r.Chart.HelmFlags = append(r.Chart.HelmFlags,
			fmt.Sprintf("%s=%s=%s", flag, escapes.Replace(entry.Get("name").Text()), value))
	}
}

// asHelmfileWrites quotes each string. To helmfile an inline "no" is one, and to helm a boolean.
func asHelmfileWrites(values yamldoc.Node) ([]byte, error) {
	if !values.IsMap() {
		return nil, values.Errorf("values are no mapping")
	}

	var doc yaml.Node
	text, err := values.YAML()
	if err := cmp.Or(err, yaml.Unmarshal(text, &doc)); err != nil {
		return nil, err
	}
	quoteStrings(&doc)
	return yaml.Marshal(&doc)
}

func quoteStrings(node *yaml.Node) {
	if node.Tag == "!!str" && node.Style == 0 {
		node.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteStrings(child)
	}
}
