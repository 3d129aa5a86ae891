package yamldoc

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/imgprep/imgprep/internal/hint"
)

func TestSavedFormsReadAlike(t *testing.T) {
	const clean = "# é\n---\n---\na: &one 1.30\nb:\n  c: *one\n...\n"
	forms := map[string]string{"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean}
	forms["a prompt"] = "root@node:~# cat f\n" + clean[len("# é\n"):] + "root@node:~#\n"
	forms["a fence"] = "```yaml\n" + clean[len("# é\n"):] + "```"
	forms["JSON"] = "\n\n\n\n\n" + `{"a": "\/\ud83d\ude00\\/", "b": {"c": "1.30"}}`
	for name, order := range map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian} {
		forms[name], _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(forms["CRLF"])
	}
	for name, data := range forms {
		docs, err := All("f", []byte(data))
		if err != nil || len(docs) != 1 || docs[0].Get("b", "c").Text() != "1.30" || docs[0].Get("b", "c").Pos().String() != "f:6" {
			t.Errorf("%s: %v, %v", name, docs, err)
		}
	}
}

func TestLimits(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 60 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for data, want := range map[string]string{
		laughs:                          "aliases expand to more than the limit",
		"a: &a [*a]":                    "f:1: the alias *a is inside its own anchor",
		"a: &a {<<: *a}":                "inside its own anchor",
		strings.Repeat("[", 1_000_000):  "f:1: not valid YAML: nested deeper than the limit of 500",
		strings.Repeat("- ", 501) + "x": "nested deeper than the limit of 500",
		"a: 1\nb: c: d\n":               "f:2: not valid YAML",
	} {
		if _, err := All("f", []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q: %v", data, err)
		}
	}
}

func TestHintNamesWhatCannotBeSeen(t *testing.T) {
	for data, want := range map[string]string{"a:\u00a01\nb: 2": "no-break space", "a:\n\tb: 2": "a tab", "// a\n{\"b\": 2,\n\"c\": 3}": "// comment"} {
		if _, err := All("f", []byte(data)); !strings.Contains(fmt.Sprint(hint.Of(err)), want) {
			t.Errorf("%q: %v %v", data, err, hint.Of(err))
		}
	}
}
