package yamldoc

import (
	"fmt"
	"iter"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/hint"
)

// Pos is a line of a file.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

type origin struct {
	file    string
	skipped int
}

// Node is a value in a document, with aliases followed. The zero Node is an absent value, as is a
// null, and every method works on it.
type Node struct {
	n    *yaml.Node
	from *origin
	line int
}

func (o *origin) wrap(n *yaml.Node) Node {
	line := n.Line
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.Kind == yaml.ScalarNode && n.Tag == "!!null" {
		return Node{}
	}
	return Node{n, o, line}
}

// Exists reports whether the value is there, and is not null.
func (n Node) Exists() bool { return n.n != nil }

// IsMap reports whether the value is a mapping.
func (n Node) IsMap() bool { return n.Exists() && n.n.Kind == yaml.MappingNode }

// IsList reports whether the value is a sequence.
func (n Node) IsList() bool { return n.Exists() && n.n.Kind == yaml.SequenceNode }

// IsScalar reports whether the value is a string, a number or a boolean.
func (n Node) IsScalar() bool { return n.Exists() && n.n.Kind == yaml.ScalarNode }

// IsString reports whether Kubernetes, which reads YAML 1.1, takes the value for a string.
func (n Node) IsString() bool {
	_, isBool := n.Bool()
	return n.IsScalar() && !isBool && n.n.Tag != "!!int" && n.n.Tag != "!!float"
}

// Bool reads a boolean in any spelling of YAML 1.1.
func (n Node) Bool() (value, ok bool) {
	if !n.IsScalar() || n.n.Style != 0 && n.n.Tag != "!!bool" {
		return false, false
	}
	switch n.n.Value {
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true, true
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

// Text is a scalar as it was written, or else empty.
func (n Node) Text() string {
	if !n.IsScalar() {
		return ""
	}
	return n.n.Value
}

// Pos is where the value stands. For a value from Get, that is its key's line.
func (n Node) Pos() Pos {
	if !n.Exists() {
		return Pos{}
	}
	return Pos{n.from.file, n.from.skipped + n.line}
}

// Errorf makes an error that starts with the value's file and line.
func (n Node) Errorf(format string, args ...any) *hint.Error {
	return hint.Errorf("%s: %w", n.Pos(), fmt.Errorf(format, args...))
}

// Get follows keys through mappings. Of two equal keys the last wins, as in Kubernetes.
func (n Node) Get(path ...string) Node {
	for _, want := range path {
		var found Node
		for key, value := range n.Pairs() {
			if key.Text() == want {
				if found = value; found.Exists() {
					found.line = key.line
				}
			}
		}
		n = found
	}
	return n
}

// Pairs yields a mapping's keys and values, those of a merge ("<<") in its place.
func (n Node) Pairs() iter.Seq2[Node, Node] {
	return func(yield func(key, value Node) bool) { n.pairs(yield) }
}

func (n Node) pairs(yield func(key, value Node) bool) bool {
	if !n.IsMap() {
		return true
	}
	for i := 0; i+1 < len(n.n.Content); i += 2 {
		key, value := n.n.Content[i], n.from.wrap(n.n.Content[i+1])
		if key.Tag != "!!merge" {
			if !yield(n.from.wrap(key), value) {
				return false
			}
			continue
		}
		for _, merged := range slices.Backward(append(value.Items(), value)) {
			if !merged.pairs(yield) {
				return false
			}
		}
	}
	return true
}

// Items returns a sequence's values.
func (n Node) Items() []Node {
	if !n.IsList() {
		return nil
	}
	items := make([]Node, len(n.n.Content))
	for i, item := range n.n.Content {
		items[i] = n.from.wrap(item)
	}
	return items
}

// Decode stores the value in the struct that out points to.
func (n Node) Decode(out any) error {
	if !n.Exists() {
		return nil
	}
	return n.n.Decode(out)
}
