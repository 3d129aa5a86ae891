// Package text turns the files that people save into plain UTF-8, and their words into safe output.
package text

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/imgprep/imgprep/internal/hint"
)

// Size limits on what users give.
const (
	MaxSettings = 4 << 20   // a kubeadm config, a project file, a list of images
	MaxInput    = 256 << 20 // Kubernetes YAML, and saved output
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

// Name is what messages call the file at path.
func Name(path string) string {
	if path == "-" {
		return "standard input"
	}
	return path
}

// ReadFile reads at most limit bytes, undecoded. The path "-" is standard input.
func ReadFile(path string, limit int64) (data []byte, err error) {
	if path != "-" {
		return readFile(path, limit)
	}
	if stdin == nil {
		stdin, err = readFile(path, limit)
	}
	return stdin, err
}

// stdin is kept, since preflight reads one file both for its rules and for the resolver.
var stdin []byte

func readFile(path string, limit int64) ([]byte, error) {
	f := os.Stdin
	if path != "-" {
		var err error
		if f, err = os.Open(path); err != nil {
			return nil, hint.Wrap(err).Hint("check the path, and that you may read it")
		}
		defer f.Close()
	}
	var buf bytes.Buffer
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		if info.Size() > limit {
			return nil, TooLarge(Name(path), limit)
		}
		buf.Grow(int(info.Size()) + bytes.MinRead)
	}
	if n, err := buf.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
		return nil, hint.Wrap(err).Hint("give a file that you may read")
	} else if n > limit {
		return nil, TooLarge(Name(path), limit)
	}
	return buf.Bytes(), nil
}

// TooLarge is the error for input beyond a size limit.
func TooLarge(name string, limit int64) error {
	return hint.Errorf("%s is larger than the limit of %d MiB", name, limit>>20).Hint("check that it is the right file, or split it")
}

// Safe escapes control characters other than line ends, so that text from a file, a registry or a
// bundle cannot steer the terminal.
func Safe(s string) string {
	unsafe := func(r rune) bool { return r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) }
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unsafe(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Line is Safe for text that must stay on one line.
func Line(s string) string { return strings.ReplaceAll(Safe(s), "\n", `\n`) }

// Nearest returns the choice that word most resembles, and how many edits apart they are.
func Nearest(word string, choices []string) (nearest string, edits int) {
	word = strings.ToLower(word[:min(len(word), 100)])
	for _, choice := range choices {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(choice)); nearest == "" || d < edits {
			nearest, edits = choice, d
		}
	}
	return nearest, edits
}

// Count writes a number with its noun: "1 image", "2 images".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Some lists the first few items, and counts the rest.
func Some(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
