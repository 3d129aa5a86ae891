package gitops

import (
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file fills in the variables of a Kustomization's postBuild.

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

type postBuild struct {
	Substitute     map[string]string
	SubstituteFrom []reference
}

// variables has the values that could be read, and the sources that could not.
type variables struct {
	values map[string]variable
	unread []error
	// doubted is how many of unread, from the last, may set a variable that was used.
	doubted int
}

type variable struct {
	value string
	// overrides is how many of the unread sources come before it.
	overrides int
}

func (v *variables) add(data map[string]string) {
	for name, value := range data {
		v.values[name] = variable{strings.ReplaceAll(value, "\n", ""), len(v.unread)}
	}
}

func (j *job) substitute(spec postBuild, files []*input.File) error {
	v := &variables{values: map[string]variable{}}
	for _, from := range spec.SubstituteFrom {
		data, err := j.dataOf(from)
		if err != nil {
			v.unread = append(v.unread, err)
		}
		v.add(data)
	}
	if v.add(spec.Substitute); len(v.values)+len(v.unread) == 0 {
		return nil
	}

	for _, file := range files {
		docs := strings.Split(string(file.Data), "\n---\n")
		for i, doc := range docs {
			var err error
			if docs[i], err = v.fillIn(doc); err != nil {
				return &gap{what: "its variables cannot be filled in", fix: fixOrList, cause: err}
			}
		}
		file.Data = []byte(strings.Join(docs, "\n---\n"))
	}

	for _, err := range v.unread[len(v.unread)-v.doubted:] {
		j.fail(err)
	}
	return nil
}

func (v *variables) fillIn(doc string) (string, error) {
	if strings.Contains(doc, substituteKey) {
		parsed, _ := yamldoc.First("", 0, []byte(doc)) // Whatever reads the output reports its faults.
		isOff := func(field string) bool { return parsed.Get("metadata", field, substituteKey).Text() == "disabled" }
		if isOff("labels") || isOff("annotations") {
			return doc, nil
		}
	}

	return envsubst.Eval(doc, func(name string) (string, bool) {
		found, isSet := v.values[name]
		v.doubted = max(v.doubted, len(v.unread)-found.overrides)
		// What may be in a Secret stays a placeholder, and so never becomes the name of another image.
		if placeholder := "${" + name + "}"; !isSet && len(v.unread) > 0 && strings.Contains(doc, placeholder) {
			return placeholder, true
		}
		return found.value, true
	})
}
