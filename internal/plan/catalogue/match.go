package catalogue

// This file tells whose an image or a resource is.

import (
	"path"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
)

// imageEnds are the ends of repositories.
type imageEnds []string

// match also knows an image in a mirror that keeps the end of its path, or joins that with dashes.
func (ends imageEnds) match(image string) bool {
	repository := ref.Split(image).Repo
	return slices.ContainsFunc(ends, func(end string) bool {
		start := len(repository) - len(end)
		if start < 0 || (start > 0 && repository[start-1] != '/') {
			return false
		}
		return repository[start:] == end || repository[start:] == strings.ReplaceAll(end, "/", "-")
	})
}

// apis are custom resources, each as GROUP or GROUP/KIND. Both may have a *.
type apis []string

func (a apis) has(group, kind string) bool {
	return slices.ContainsFunc(a, func(api string) bool {
		ownGroup, ownKind, hasKind := strings.Cut(api, "/")
		return matches(ownGroup, group) && (!hasKind || matches(ownKind, kind))
	})
}

func (a apis) hasGroup(group string) bool {
	return slices.ContainsFunc(a, func(api string) bool {
		ownGroup, _, _ := strings.Cut(api, "/")
		return matches(ownGroup, group)
	})
}

func matches(pattern, text string) bool {
	isMatch, _ := path.Match(pattern, text) // The patterns are the catalogue's own.
	return isMatch
}

// isResourceOf reports whether the resource in a role's rule, such as workflows or *, is that of a kind.
func isResourceOf(kind, resource string) bool {
	kind = strings.ToLower(kind)
	return slices.Contains([]string{"*", kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}, resource)
}
