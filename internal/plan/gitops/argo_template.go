package gitops

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"

	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file fills an ApplicationSet's templates with a generator's parameters.

// templateTimeout limits a Go template, which may loop for ever.
const templateTimeout = 10 * time.Second

// parameters are any JSON, since a template may read whatever the user has written.
type parameters map[string]any

// with returns a copy in which those of other override, at any depth.
func (p parameters) with(other parameters) parameters {
	merged := parameters{}
	maps.Copy(merged, p)
	for key, value := range other {
		own, isOwnMap := merged[key].(map[string]any)
		if inner, isMap := value.(map[string]any); isMap && isOwnMap {
			value = map[string]any(parameters(own).with(inner))
		}
		merged[key] = value
	}
	return merged
}

// flat has each value under its keys with dots between them.
func (p parameters) flat() map[string]string {
	flat := map[string]string{}

	var add func(key string, value any)
	add = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for name, inner := range value {
				add(key+"."+name, inner)
			}
		case []any:
			for i, inner := range value {
				add(key+"."+strconv.Itoa(i), inner)
			}
		default:
			flat[key[1:]] = fmt.Sprint(value)
		}
	}
	add("", map[string]any(p))
	return flat
}

// placeParameters are those of a Git generator. file is empty for a directory.
func placeParameters(dir, file string, isForGo bool) parameters {
	parts := map[string]any{"basename": path.Base(dir), "basenameNormalized": normalName(path.Base(dir))}
	if file != "" {
		parts["filename"], parts["filenameNormalized"] = file, normalName(file)
	}
	if isForGo {
		parts["path"], parts["segments"] = dir, strings.Split(dir, "/")
		return parameters{"path": parts}
	}

	params := parameters{"path": dir}
	for name, value := range parts {
		params["path."+name] = value
	}
	for i, segment := range strings.Split(dir, "/") {
		params[fmt.Sprintf("path[%d]", i)] = segment
	}
	return params
}

var notInName = regexp.MustCompile(`[^-a-z0-9.]`)

func normalName(text string) string {
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(text), "-"), "-.")
}

// fill takes each string of a JSON value, keys too, for a template.
func (s *setJob) fill(value json.RawMessage, params parameters) (json.RawMessage, error) {
	var filled bytes.Buffer
	in, out := jsontext.NewDecoder(bytes.NewReader(value)), jsontext.NewEncoder(&filled)

	for {
		token, err := in.ReadToken()
		if errors.Is(err, io.EOF) {
			return filled.Bytes(), nil
		}
		if err == nil && token.Kind() == '"' {
			var text string
			text, err = s.fillText(token.String(), params)
			token = jsontext.String(text)
		}
		if err == nil {
			err = out.WriteToken(token)
		}
		if err != nil {
			return nil, &gap{what: "its template cannot be filled in", fix: fixOrList, cause: err}
		}
	}
}

var plainPlaceholder = regexp.MustCompile(`\{\{(.*?)\}\}`)

func (s *setJob) fillText(text string, params parameters) (string, error) {
	if !strings.Contains(text, "{{") {
		return text, nil
	}
	if s.set.GoTemplate {
		return runTemplate(text, s.set.GoTemplateOptions, params)
	}

	flat := params.flat()
	return plainPlaceholder.ReplaceAllStringFunc(text, func(placeholder string) string {
		if value, isSet := flat[strings.Trim(placeholder, "{} ")]; isSet {
			return value
		}
		return placeholder
	}), nil
}

// templateFunctions are those of Argo CD that give the same result in each run, and that take little memory.
var templateFunctions = sync.OnceValue(func() template.FuncMap {
	functions := sprig.HermeticTxtFuncMap()
	maps.DeleteFunc(functions, func(name string, _ any) bool {
		return slices.Contains([]string{"repeat", "seq", "until", "untilStep", "shuffle", "randInt"}, name) ||
			strings.HasPrefix(name, "gen")
	})
	functions["normalize"] = normalName
	functions["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(text), "\n"), err
	}
	return functions
})

func runTemplate(text string, options []string, params parameters) (string, error) {
	t := template.New("").Funcs(templateFunctions())
	if slices.Contains(options, "missingkey=error") {
		t.Option("missingkey=error")
	}
	if _, err := t.Parse(text); err != nil {
		return "", err
	}

	var output limitedText
	done := make(chan error, 1)
	go func() { done <- t.Execute(&output, map[string]any(params)) }()

	select {
	case err := <-done:
		return output.text.String(), err
	case <-time.After(templateTimeout):
		return "", fmt.Errorf("it runs for longer than the limit of %s", templateTimeout)
	}
}

type limitedText struct{ text strings.Builder }

func (l *limitedText) Write(p []byte) (int, error) {
	if l.text.Len()+len(p) > input.MaxSettings {
		return 0, input.TooLarge("its output", input.MaxSettings)
	}
	return l.text.Write(p)
}
