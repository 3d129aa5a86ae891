package input

import (
	"bytes"
	"regexp"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a copy of data as UTF-8 with LF line ends. A byte order mark selects UTF-16.
func Decode(data []byte) []byte {
	// The decoder replaces bad bytes, and has no other way to fail.
	data, _, _ = transform.Bytes(encoding.BOMOverride(encoding.UTF8.NewDecoder()), data)
	if bytes.IndexByte(data, '\r') < 0 {
		return data
	}
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

var prompt = regexp.MustCompile(`^(\(\S+\) )?([\w@:~/.-]*[$>%]|[\w@:~/.-]+#|\[[\w@:~/. -]*\][$#]|PS .*>) `)

// IsPrompt reports whether a line is a shell's prompt, with or without a command.
func IsPrompt(line string) bool { return prompt.MatchString(line + " ") }
