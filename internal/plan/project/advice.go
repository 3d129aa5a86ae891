package project

// This file keeps a suggested flag from dropping what a project or a lock has under the same key.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Lists are settings that were read from a file. A flag replaces the list of its key, and does not add to it.
type Lists struct {
	Settings Settings
	// Given are the keys that the command line has already. One more flag adds to those.
	Given []string
	// File is the project file. It is empty for a lock, which is not edited.
	File string
}

// mostRepeated is how many items a suggestion repeats, if the file can be edited instead.
const mostRepeated = 3

var (
	// suggestion is how a message offers a flag to paste: one of these words, the flag, and a word of a shell.
	suggestion = regexp.MustCompile(`\b(give|with|add|or|as) --([a-z-]+) ('[^']*'|[^\s,;]*[^\s,;:.])`)
	// noValue is the next word of the sentence, a placeholder, or another flag.
	noValue = regexp.MustCompile(`^([a-z']+|[A-Z@.=,]+|--.*)$`)
)

// Complete returns a message in which each flag that is offered with a value keeps the items of its list.
func (l Lists) Complete(message string) string {
	return suggestion.ReplaceAllStringFunc(message, func(offer string) string {
		parts := suggestion.FindStringSubmatch(offer)
		verb, name, value := parts[1], parts[2], parts[3]

		key, isKey := findKey(name)
		isValue := strings.HasPrefix(value, "'") || !noValue.MatchString(value)
		if !isKey || !isValue || key.List == nil || key.HasNoFlag || key.SelectsVersion {
			return offer
		}
		items := key.values(&l.Settings)
		if slices.Contains(l.Given, name) || slices.Contains(items, strings.Trim(value, "'")) {
			return offer
		}

		// A path in the file would be relative to another directory.
		if len(items) > mostRepeated && l.File != "" && !key.IsPath {
			return fmt.Sprintf("%s %s as one more item of `%s` in %s", verb, value, name, l.File)
		}

		words := []string{verb}
		for _, item := range items {
			words = append(words, "--"+name, hint.Word(item))
		}
		return strings.Join(append(words, "--"+name, value), " ")
	})
}
