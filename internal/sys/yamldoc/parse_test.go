package yamldoc

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// parseOne parses a file named f, which must hold one document.
func parseOne(t *testing.T, text string) Node {
	t.Helper()
	docs, err := All("f", []byte(text))
	if err != nil || len(docs) != 1 {
		t.Fatalf("got %d documents, %v", len(docs), err)
	}
	return docs[0]
}

func utf16(t *testing.T, order unicode.Endianness, text string) string {
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestSavedFormsReadAlike(t *testing.T) {
	const body = "---\n---\na: &one 1.30\nb:\n  c: *one\n...\n"
	const plain = "# é\n" + body
	crlf := strings.ReplaceAll(plain, "\n", "\r\n")

	for name, text := range map[string]string{
		"plain":    plain,
		"CRLF":     crlf,
		"BOM":      "\ufeff" + plain,
		"UTF-16LE": utf16(t, unicode.LittleEndian, crlf),
		"UTF-16BE": utf16(t, unicode.BigEndian, crlf),
		"prompts":  "root@node:~# cat f\n" + body + "root@node:~#\n",
		"a fence":  "```yaml\n" + body + "```",
		"both":     "```console\n\t\n$ cat f\na: 1\nb:\n  c: 1.30\n$ \n\n```\n",
		"JSON":     "\n\n\n\n\n" + `{"b": {"c": "1.30"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			value := parseOne(t, text).Get("b", "c")
			if value.Text() != "1.30" || value.Pos().String() != "f:6" {
				t.Errorf("got %q at %s", value.Text(), value.Pos())
			}
		})
	}
}

func TestTheCallersBytesAreNotChanged(t *testing.T) {
	const text = "$ cat f\na: 1\n"
	data := []byte(text)

	if _, err := All("f", data); err != nil || string(data) != text {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestEscapes(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{name: "a slash in JSON", text: `{"a": "x\/y"}`, want: "x/y"},
		{name: "a surrogate pair in JSON", text: `{"a": "\ud83d\ude00"}`, want: "😀"},
		{name: "a backslash before a slash", text: `{"a": "\\/"}`, want: `\/`},
		{name: "YAML is left alone", text: `a: x\/y`, want: `x\/y`},
	} {
		t.Run(test.name, func(t *testing.T) {
			if got := parseOne(t, test.text).Get("a").Text(); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestEachSkipsEmptyDocumentsAndStopsAtAnError(t *testing.T) {
	enough := errors.New("enough")
	var visited []string

	err := Each("f", []byte("---\n---\none\n---\nnull\n---\ntwo\n---\nthree\n"), func(doc Node) error {
		visited = append(visited, doc.Text())
		if doc.Text() == "two" {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) || !slices.Equal(visited, []string{"one", "two"}) {
		t.Errorf("got %q, %v", visited, err)
	}
}

func TestFirst(t *testing.T) {
	doc, err := First("f", 10, []byte("a: 1\nb: 2\n---\nc: 3\n"))
	if err != nil || doc.Get("b").Pos().String() != "f:12" || doc.Get("c").Exists() {
		t.Errorf("two documents: got b at %s, %v", doc.Get("b").Pos(), err)
	}

	doc, err = First("f", 10, nil)
	if err != nil || doc.Exists() {
		t.Errorf("no document: got %v, %v", doc, err)
	}

	_, err = First("f", 10, []byte("a: 1\nb: c: d\n"))
	if err == nil || !strings.HasPrefix(err.Error(), "f:12: not valid YAML") {
		t.Errorf("a syntax error: got %v", err)
	}
}

func nested(levels int, inner string) string {
	return strings.Repeat("[", levels) + inner + strings.Repeat("]", levels)
}

// aliasesAdding is a document whose aliases add the given number of thousands of values.
func aliasesAdding(thousands int) string {
	return "a: &a [" + strings.Repeat("x,", 999) + "]\nb: [" + strings.Repeat("*a,", thousands) + "]"
}

func TestDocumentsAtTheLimitsAreRead(t *testing.T) {
	parseOne(t, nested(MaxDepth-1, "x"))
	parseOne(t, aliasesAdding(MaxAliased/1000))

	largest := "--- " + strings.Repeat("x", MaxDocument-len("--- \n")) + "\n"
	if docs, err := All("f", []byte(largest+"---\nx")); err != nil || len(docs) != 2 {
		t.Errorf("got %d documents, %v", len(docs), err)
	}
}

func TestRefusedDocuments(t *testing.T) {
	const (
		tooDeep    = "nested deeper than the limit of 500 levels"
		tooMany    = "aliases expand to more than the limit of 1000000 values"
		notVisible = "the alias *a is inside its own anchor, or outside that anchor's document"
	)
	doubling := "a0: &a0 [x, x]\n"
	for i := range 60 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}

	for _, test := range []struct{ name, text, want string }{
		{name: "one alias too many", text: aliasesAdding(MaxAliased/1000 + 1), want: "f:2: " + tooMany},
		{
			name: "aliases of a long string",
			text: "a: &a " + strings.Repeat("x", 1<<20) + "\nb: [" + strings.Repeat("*a,", 257) + "]",
			want: "f:2: aliases expand to more than the limit of 256 MiB",
		},
		{
			name: "too large",
			text: "a: 1\n---\n" + strings.Repeat("---x: 1 # thirty-two bytes long\n", MaxDocument/32),
			want: "f:2: the YAML document that starts here is larger than the limit of 16 MiB",
		},
		{name: "aliases that double", text: doubling, want: "f:18: " + tooMany},
		{name: "an alias of itself", text: "a: &a [*a]", want: "f:1: " + notVisible},
		{name: "a merge of itself", text: "a: &a {<<: *a}", want: "f:1: " + notVisible},
		{
			name: "a password", text: "a: b\nc: *hunter2",
			want: "f:2: not valid YAML: a value starts with *, and no anchor has that name",
		},
		{name: "an anchor of another document", text: "&a x\n---\n*a", want: "f:3: " + notVisible},
		{name: "one level too deep", text: nested(MaxDepth, "x"), want: "f:1: " + tooDeep},
		{
			name: "too deep through an alias",
			text: "a: &a " + nested(300, "x") + "\nb: " + nested(300, "*a"),
			want: "f:2: " + tooDeep,
		},
		{name: "too deep to parse", text: strings.Repeat("[", 20_000), want: "f:1: not valid YAML: " + tooDeep},
		{
			name: "bad syntax",
			text: "a: 1\nb: c: d\n",
			want: "f:2: not valid YAML: mapping values are not allowed in this context",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			if _, err := All("f", []byte(test.text)); err == nil || err.Error() != test.want {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}

func TestHintNamesWhatIsEasyToMiss(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{name: "a no-break space", text: "a:\u00a01\nb: 2", want: "no-break space"},
		{name: "a tab", text: "a:\n\tb: 2", want: "a tab"},
		{name: "a comment of another language", text: "// a\n{\"b\": 2,\n\"c\": 3}", want: "// comment"},
		{name: "a no-break space far away", text: "# \u00a0\n\n\na: b: c", want: "look at that line"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := All("f", []byte(test.text))
			if hints := hint.Of(err); len(hints) != 1 || !strings.Contains(hints[0], test.want) {
				t.Errorf("got %v with the hints %q, want %q", err, hints, test.want)
			}
		})
	}
}
