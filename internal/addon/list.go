package addon

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

var (
	comment = regexp.MustCompile(`(^|\s)#.*`)
	// pullCommand is what comes before the name in a pasted pull command, with or without its prompt.
	pullCommand = regexp.MustCompile(`^(\S*[$#>%] )?(sudo )?(docker|podman|crictl|nerdctl) pull `)
)

// ParseList reads image names, separated by line ends, commas or spaces. It skips comments, bullets,
// quotes and a pasted prompt.
func ParseList(file string, data []byte) ([]Use, error) {
	var uses []Use
	for i, line := range strings.Split(string(input.Decode(data)), "\n") {
		pos := yamldoc.Pos{File: file, Line: i + 1}

		names, err := namesInLine(line)
		if err != nil {
			return nil, hint.Errorf("%s: %w", pos, err).
				Hint("write one NAME:TAG on each line; Kubernetes YAML goes to --manifests")
		}
		for _, name := range names {
			uses = append(uses, Use{Name: ref.Full(name), Spelling: name, Pos: pos})
		}
	}

	if len(uses) == 0 {
		return nil, hint.Errorf("%s names no image", file).Hint("write one NAME:TAG on each line")
	}
	return uses, nil
}

// namesInLine returns a line's image names, as they are written.
func namesInLine(line string) ([]string, error) {
	words := wordsInLine(line)

	var names []string
	for _, word := range words {
		word = strings.Trim(word, `"'`)
		if _, err := ref.Parse(word); err != nil {
			return nil, err
		}

		// Almost any word is a valid name, so a table or a sentence would pass for a list.
		hasTagOrDigest := strings.ContainsAny(word, ":@")
		if !hasTagOrDigest && len(words) > 1 {
			return nil, fmt.Errorf("%q has no tag, and is not alone on its line", word)
		}
		names = append(names, word)
	}
	return names, nil
}

// wordsInLine returns the words of a line that have to be image names.
func wordsInLine(line string) []string {
	line = pullCommand.ReplaceAllString(strings.TrimSpace(line), "")
	if line == "---" || strings.HasPrefix(line, "```") || input.IsPrompt(line) {
		return nil
	}

	line = comment.ReplaceAllString(line, "")
	words := strings.FieldsFunc(line, isSeparator)
	return slices.DeleteFunc(words, isListSyntax)
}

func isSeparator(r rune) bool {
	return r == ',' || r == ';' || unicode.IsSpace(r)
}

// isListSyntax is true for the bullets and keys of a list in Markdown or YAML.
func isListSyntax(word string) bool {
	return word == "-" || word == "*" || word == "image:" || word == "images:"
}
