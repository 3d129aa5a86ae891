package compat

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// facts describe an interface. Each name, such as a flag or a function, has properties. A later
// build may have more of both.
type facts map[string][]string

// marshal writes a line for each name, with tabs before its properties.
func (f facts) marshal() []byte {
	var out []byte
	for _, name := range slices.Sorted(maps.Keys(f)) {
		fields := append([]string{name}, f[name]...)
		out = fmt.Appendln(out, strings.Join(fields, "\t"))
	}
	return out
}

func readFacts(t *testing.T, path string) facts {
	t.Helper()
	f := facts{}
	for line := range strings.Lines(string(readFile(t, path))) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		f[fields[0]] = fields[1:]
	}

	if len(f) == 0 {
		t.Fatalf("%s is empty", path)
	}
	return f
}

// lostIn says what a later build no longer has.
func (f facts) lostIn(later facts) []string {
	var lost []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		properties, exists := later[name]
		if !exists {
			lost = append(lost, name+" is gone")
			continue
		}

		for _, property := range f[name] {
			if !slices.Contains(properties, property) {
				lost = append(lost, fmt.Sprintf("%s has %q, and not %q", name, properties, property))
			}
		}
	}
	return lost
}

func TestFactsMayOnlyGrow(t *testing.T) {
	released := facts{"pack --output": {"value", "-o"}}
	tests := []struct {
		name     string
		later    facts
		wantLost int
	}{
		{name: "the same", later: released},
		{name: "a new name and a new property", later: facts{"pack --output": {"value", "-o", "-f"}, "extract": nil}},
		{name: "a lost name", later: facts{"pack --out": {"value", "-o"}}, wantLost: 1},
		{name: "a lost and a changed property", later: facts{"pack --output": {"switch"}}, wantLost: 2},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if lost := released.lostIn(test.later); len(lost) != test.wantLost {
				t.Errorf("got %q, want %d losses", lost, test.wantLost)
			}
		})
	}
}
