package finding

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// declaredCodes reads the constants of type Code from the package's source.
func declaredCodes(t *testing.T) []Code {
	t.Helper()
	paths, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}

	var codes []Code
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}

		for n := range ast.Preorder(file) {
			if spec, ok := n.(*ast.ValueSpec); ok {
				codes = append(codes, codesOf(spec)...)
			}
		}
	}
	return codes
}

func codesOf(spec *ast.ValueSpec) []Code {
	typeName, ok := spec.Type.(*ast.Ident)
	if !ok || typeName.Name != "Code" {
		return nil
	}

	var codes []Code
	for _, value := range spec.Values {
		if literal, ok := value.(*ast.BasicLit); ok {
			codes = append(codes, Code(strings.Trim(literal.Value, `"`)))
		}
	}
	return codes
}

// documentedCodes reads the first column of the manual's tables that are headed "Code".
func documentedCodes(t *testing.T) []Code {
	t.Helper()
	page, err := os.ReadFile("../../../docs/verdict.md")
	if err != nil {
		t.Fatal(err)
	}

	quoted := regexp.MustCompile("`([^`]+)`")
	var codes []Code
	for paragraph := range strings.SplitSeq(string(page), "\n\n") {
		if !strings.HasPrefix(paragraph, "| Code |") {
			continue
		}

		for row := range strings.Lines(paragraph) {
			firstCell, _, _ := strings.Cut(strings.TrimPrefix(row, "|"), "|")
			for _, match := range quoted.FindAllStringSubmatch(firstCell, -1) {
				codes = append(codes, Code(match[1]))
			}
		}
	}
	return codes
}

func assertSameAsCodes(t *testing.T, source string, codes []Code) {
	t.Helper()
	for _, code := range codes {
		if !slices.Contains(Codes, code) {
			t.Errorf("%s is in %s, and not in Codes", code, source)
		}
	}

	for _, code := range Codes {
		if !slices.Contains(codes, code) {
			t.Errorf("%s is in Codes, and not in %s", code, source)
		}
	}

	if len(codes) != len(Codes) {
		t.Errorf("there are %d codes in %s, and %d in Codes", len(codes), source, len(Codes))
	}
}

func TestCodesListsEveryConstant(t *testing.T) {
	assertSameAsCodes(t, "the constants", declaredCodes(t))
}

func TestTheGuideExplainsEveryCode(t *testing.T) {
	assertSameAsCodes(t, "the tables of docs/verdict.md", documentedCodes(t))
}
