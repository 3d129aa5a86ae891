package yamldoc

import (
	"bytes"
	"encoding/json"
	"regexp"

	"github.com/imgprep/imgprep/internal/input"
)

// jsonOnlyEscape matches the escapes that JSON has and the YAML parser lacks, and an escaped backslash.
var jsonOnlyEscape = regexp.MustCompile(`\\(\\|/|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w)`)

// clean takes off what a paste puts around a document, and keeps the lines' numbers.
func clean(data []byte) []byte {
	around := func(line []byte) bool {
		return bytes.HasPrefix(line, []byte("```")) || input.IsPrompt(string(line[:min(len(line), 200)]))
	}
	for start := 0; start < len(data); {
		line, _, _ := bytes.Cut(data[start:], []byte("\n"))
		if len(bytes.TrimSpace(line)) > 0 && !around(line) {
			break
		}
		copy(line, bytes.Repeat([]byte(" "), len(line)))
		start += len(line) + 1
	}
	for {
		content := bytes.TrimRight(data, " \n")
		start := bytes.LastIndexByte(content, '\n') + 1
		if !around(content[start:]) {
			break
		}
		data = content[:start]
	}
	if !bytes.Contains(data, []byte(`\`)) || !json.Valid(data) {
		return data
	}
	return jsonOnlyEscape.ReplaceAllFunc(data, func(escape []byte) []byte {
		var char string
		if escape[1] == '\\' || json.Unmarshal([]byte(`"`+string(escape)+`"`), &char) != nil {
			return escape
		}
		return []byte(char)
	})
}

// likelyCause names a character near a syntax error that an editor does not show.
func likelyCause(data []byte, line int) string {
	var near []byte
	number := 0
	for one := range bytes.Lines(data) {
		if number++; line-1 <= number && number <= line+1 {
			near = append(append(near, '\n'), bytes.TrimLeft(one, " ")...)
		}
	}
	switch {
	case bytes.Contains(near, []byte("\n//")):
		return "remove the // comment"
	case bytes.ContainsRune(near, '\u00a0'):
		return "there is a no-break space there, as a web page gives; type a plain space"
	case bytes.Contains(near, []byte("\n\t")):
		return "there is a tab there; YAML is indented with spaces"
	}
	return "look at that line and the one after it; a template must be rendered first"
}
