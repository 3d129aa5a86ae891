package yamldoc

import (
	"bytes"
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// parserMessage takes apart the parser's errors, which have no fields. It matches any text.
var parserMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

// parserTooDeep is the parser's own limit, which a document can reach before MaxDepth is checked.
const parserTooDeep = "exceeded max depth of 10000"

// syntaxError rewrites an error of the parser, with the place in the file and a likely cause.
func syntaxError(err error, text []byte, from *origin) error {
	match := parserMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(cmp.Or(match[1], "1"))
	cause := match[2]
	if cause == parserTooDeep {
		cause = errTooDeep.Error()
	}
	if name, isAlias := strings.CutPrefix(cause, "unknown anchor '"); isAlias { // It may be a password.
		before, _, _ := bytes.Cut(text, []byte("*"+strings.TrimSuffix(name, "' referenced")))
		return hint.Errorf("%s: not valid YAML: a value starts with *, and no anchor has that name",
			from.pos(1+countLines(before))).Hint("put the value in quotes")
	}
	return hint.Errorf("%s: not valid YAML: %s", from.pos(line), cause).Hint("%s", syntaxHint(text, line))
}

// syntaxHint looks near a syntax error for a cause that is easy to miss in an editor.
func syntaxHint(text []byte, line int) string {
	near := linesAround(text, line)
	switch {
	case bytes.Contains(near, []byte("\n//")):
		return "remove the // comment"
	case bytes.ContainsRune(near, '\u00a0'):
		return "there is a no-break space there, as a web page gives; type a plain space"
	case bytes.Contains(near, []byte("\n\t")):
		return "there is a tab there; YAML is indented with spaces"
	default:
		return "look at that line and the one after it; a template must be rendered first"
	}
}

// linesAround returns a line and its two neighbours, each after a line end and without its leading spaces.
func linesAround(text []byte, middle int) []byte {
	var near []byte
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if middle-1 <= number && number <= middle+1 {
			near = append(near, '\n')
			near = append(near, bytes.TrimLeft(line, " ")...)
		}
	}
	return near
}
