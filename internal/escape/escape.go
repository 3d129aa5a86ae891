// Package escape makes text from a file, a registry or a bundle safe to print on a terminal.
package escape

import (
	"strconv"
	"strings"
	"unicode"
)

// Text escapes control characters other than line ends, so that text from a file, a registry or a
// bundle cannot steer the terminal.
func Text(s string) string {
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

// Line is Text for text that must stay on one line.
func Line(s string) string { return strings.ReplaceAll(Text(s), "\n", `\n`) }
