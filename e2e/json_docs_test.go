package e2e_test

import (
	"cmp"
	"encoding"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/ui/report"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

const jsonPage = "../docs/json.md"

// jsonSections has the type that each section of the page describes. Those of inspect and verify are not exported.
var jsonSections = map[string]reflect.Type{
	"list":               reflect.TypeFor[resolver.Plan](),
	"load":               reflect.TypeFor[load.Result](),
	"check, preflight":   reflect.TypeFor[verdict.Verdict](),
	"diff":               reflect.TypeFor[lock.Changes](),
	"status":             reflect.TypeFor[load.Status](),
	"prune":              reflect.TypeFor[load.Pruned](),
	"push, serve":        reflect.TypeFor[publish.Published](),
	"cache, cache prune": reflect.TypeFor[cache.Usage](),
	"version":            reflect.TypeFor[report.Build](),
	"A node":             reflect.TypeFor[node.Info](),
	"A finding":          reflect.TypeFor[finding.Finding](),
	"The lock":           reflect.TypeFor[lock.Lock](),
}

var (
	firstCell = regexp.MustCompile(`(?m)^\| ([^|]*)\|`)
	codeSpan  = regexp.MustCompile("`([^`]+)`")
	// commandHeading is a heading of the command reference, up to its flags and arguments.
	commandHeading = regexp.MustCompile(`^imgprep((?: [a-z]+)+)`)
	jsonFormat     = regexp.MustCompile(`--output FORMAT.*json`)
)

func TestJSONPageHasEveryFieldOfTheTypes(t *testing.T) {
	for section, object := range jsonSections {
		fields := fieldsOfStruct("", object)
		if section == "The lock" { // The request's own MarshalJSON adds these.
			fields = append(fields, "request.runtime", "request.sandbox-image")
		}
		requireDocumented(t, section, fields)
	}
}

func TestJSONPageHasEveryFieldOfInspectAndVerify(t *testing.T) {
	// A signed binary delta with a file and an artifact leaves none of their fields empty.
	sh, _ := packed(t, small)
	sh.Do(0, "ssh-keygen -q -t ed25519 -N '' -f key && echo text >notes")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --file notes --artifact registry.k8s.io/kube-apiserver:v1.34.3 "+
		"--role worker --sign key --since bundle.tar --binary -o delta.tar")
	sh.Do(0, "imgprep rebuild delta.tar --base bundle.tar -o new.tar && tar -xOf new.tar imgprep.lock >new.lock")

	verified := decode[map[string]any](t, sh.Do(0, "imgprep verify delta.tar --key key.pub --lock new.lock -o json"))
	maps.Copy(verified, decode[map[string]any](t, sh.Do(0, "imgprep verify delta.tar --base bundle.tar -o json")))
	requireDocumented(t, "verify", fieldsOfValue("", verified))

	inspected := decode[map[string]any](t, sh.Do(0, "imgprep inspect delta.tar --key key.pub -o json"))
	for field := range reflect.TypeFor[lock.Lock]().Fields() {
		delete(inspected, jsonName(field))
	}
	requireDocumented(t, "inspect", fieldsOfValue("", inspected))
}

func TestJSONPageHasEveryCommand(t *testing.T) {
	var documented []string
	for heading := range sectionsOf(lab.Read(t, jsonPage)) {
		documented = append(documented, strings.Split(heading, ", ")...)
	}

	commands := 0
	for heading, text := range sectionsOf(lab.Read(t, "../docs/commands.md")) {
		match := commandHeading.FindStringSubmatch(heading)
		if match == nil || !jsonFormat.MatchString(text) {
			continue
		}

		commands++
		if command := strings.TrimSpace(match[1]); !slices.Contains(documented, command) {
			t.Errorf("%s has no section for %s", jsonPage, command)
		}
	}

	if commands < 10 {
		t.Errorf("only %d commands were found", commands)
	}
}

// requireDocumented requires a section's table to have exactly these fields.
func requireDocumented(t *testing.T, section string, fields []string) {
	t.Helper()
	documented := fieldsOfTable(sectionsOf(lab.Read(t, jsonPage))[section])

	for _, field := range fields {
		if !slices.Contains(documented, field) {
			t.Errorf("%s lacks %s under %q", jsonPage, field, section)
		}
	}
	for _, field := range documented {
		if !slices.Contains(fields, field) {
			t.Errorf("%s has %s under %q, which is never printed", jsonPage, field, section)
		}
	}
}

// sectionsOf returns the text under each heading of the second level.
func sectionsOf(page string) map[string]string {
	sections := map[string]string{}
	for _, section := range strings.Split(page, "\n## ")[1:] {
		heading, text, _ := strings.Cut(section, "\n")
		sections[heading] = text
	}
	return sections
}

// fieldsOfTable reads a first cell such as "`images[].name`, `id`" as images[].name and images[].id.
func fieldsOfTable(table string) []string {
	var fields []string
	for _, cell := range firstCell.FindAllStringSubmatch(table, -1) {
		var parent string
		for _, span := range codeSpan.FindAllStringSubmatch(cell[1], -1) {
			field := parent + span[1]
			fields = append(fields, field)
			parent = field[:strings.LastIndex(field, ".")+1]
		}
	}
	return fields
}

func fieldsOfStruct(path string, object reflect.Type) []string {
	var fields []string
	for _, field := range reflect.VisibleFields(object) {
		name := jsonName(field)
		if field.IsExported() && !field.Anonymous && name != "-" {
			fields = append(fields, fieldsOfType(fieldPath(path, name), field.Type)...)
		}
	}
	return fields
}

// fieldsOfType stops at a type that has a section of its own.
func fieldsOfType(path string, kind reflect.Type) []string {
	hasSection := slices.Contains(slices.Collect(maps.Values(jsonSections)), kind)
	isText := kind.Implements(reflect.TypeFor[encoding.TextMarshaler]())

	switch {
	case hasSection || isText:
		return []string{path}
	case kind.Kind() == reflect.Pointer:
		return fieldsOfType(path, kind.Elem())
	case kind.Kind() == reflect.Slice:
		return fieldsOfType(path+"[]", kind.Elem())
	case kind.Kind() == reflect.Struct:
		return fieldsOfStruct(path, kind)
	default:
		return []string{path}
	}
}

func fieldsOfValue(path string, value any) []string {
	var fields []string

	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			fields = append(fields, fieldsOfValue(fieldPath(path, name), child)...)
		}
	case []any:
		for _, item := range value {
			fields = append(fields, fieldsOfValue(path+"[]", item)...)
		}
	default:
		fields = append(fields, path)
	}
	return fields
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return cmp.Or(name, field.Name)
}

func fieldPath(parent, name string) string {
	return strings.TrimPrefix(parent+"."+name, ".")
}
