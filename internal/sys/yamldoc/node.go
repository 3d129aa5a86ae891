package yamldoc

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Node is a value in a document, with aliases followed. The zero Node is an absent value, as is a
// null, and every method works on it.
type Node struct {
	raw  *yaml.Node
	from *origin
	line int
}

// wrap makes a Node of a parsed value.
func (o *origin) wrap(raw *yaml.Node) Node {
	n := o.follow(raw)
	if n.IsScalar() && n.raw.Tag == "!!null" {
		return Node{}
	}
	return n
}

// follow is wrap that keeps a null. An alias keeps its own line, and not its anchor's.
func (o *origin) follow(raw *yaml.Node) Node {
	line := raw.Line
	if raw.Kind == yaml.AliasNode {
		raw = raw.Alias
	}
	return Node{raw: raw, from: o, line: line}
}

// Exists reports whether the value is there, and is not null.
func (n Node) Exists() bool { return n.raw != nil }

// IsMap reports whether the value is a mapping.
func (n Node) IsMap() bool { return n.Exists() && n.raw.Kind == yaml.MappingNode }

// IsList reports whether the value is a sequence.
func (n Node) IsList() bool { return n.Exists() && n.raw.Kind == yaml.SequenceNode }

// IsScalar reports whether the value is a string, a number or a boolean.
func (n Node) IsScalar() bool { return n.Exists() && n.raw.Kind == yaml.ScalarNode }

// IsString reports whether Kubernetes, which reads YAML 1.1, takes the value for a string.
func (n Node) IsString() bool {
	if !n.IsScalar() {
		return false
	}

	_, isBool := n.Bool()
	isNumber := n.raw.Tag == "!!int" || n.raw.Tag == "!!float"
	return !isBool && !isNumber
}

// Bool reads a boolean in any spelling of YAML 1.1.
func (n Node) Bool() (value, ok bool) {
	if !n.IsScalar() {
		return false, false
	}

	// Quotes, a block or another tag make a string of any word.
	isPlain := n.raw.Style == 0
	if !isPlain && n.raw.Tag != "!!bool" {
		return false, false
	}

	switch n.raw.Value {
	case "y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON":
		return true, true
	case "n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF":
		return false, true
	default:
		return false, false
	}
}

// Text is a scalar as it was written, or else empty.
func (n Node) Text() string {
	if !n.IsScalar() {
		return ""
	}
	return n.raw.Value
}

// Pos is where the value is in its file. For a value from Get, that is its key's line.
func (n Node) Pos() Pos {
	if !n.Exists() {
		return Pos{}
	}
	return n.from.pos(n.line)
}

// ID is the same for a value and for each alias that leads to it.
type ID struct{ raw *yaml.Node }

// ID tells a walk that it has met a value before.
func (n Node) ID() ID { return ID{n.raw} }

// Errorf makes an error that starts with the value's file and line.
func (n Node) Errorf(format string, args ...any) *hint.Error {
	return hint.Errorf("%s: %w", n.Pos(), fmt.Errorf(format, args...))
}

// Get follows keys through mappings. Of two equal keys the last wins, as in Kubernetes.
func (n Node) Get(path ...string) Node {
	for _, key := range path {
		n = n.field(key)
	}
	return n
}

func (n Node) field(name string) Node {
	var found Node
	for key, value := range n.Pairs() {
		if key.Text() == name {
			found = value.atLine(key.line)
		}
	}
	return found
}

func (n Node) atLine(line int) Node {
	if n.Exists() { // An absent value must stay equal to the zero Node.
		n.line = line
	}
	return n
}

// Pairs yields a mapping's keys and values, those of a merge ("<<") in its place. Every key exists, a null too, so
// that an error about it has a place.
func (n Node) Pairs() iter.Seq2[Node, Node] {
	return func(yield func(key, value Node) bool) { n.yieldPairs(yield) }
}

// yieldPairs returns false as soon as yield does.
func (n Node) yieldPairs(yield func(key, value Node) bool) bool {
	if !n.IsMap() {
		return true
	}

	for i := 0; i+1 < len(n.raw.Content); i += 2 {
		key := n.raw.Content[i]
		value := n.from.wrap(n.raw.Content[i+1])

		var more bool
		if key.Tag == "!!merge" {
			more = value.yieldMerged(yield)
		} else {
			more = yield(n.from.follow(key), value)
		}
		if !more {
			return false
		}
	}
	return true
}

// yieldMerged yields the pairs of a merge's value, which is a mapping or a list of them.
func (n Node) yieldMerged(yield func(key, value Node) bool) bool {
	if !n.IsList() {
		return n.yieldPairs(yield)
	}

	// The first mapping of the list takes precedence, so it comes last.
	for _, mapping := range slices.Backward(n.Items()) {
		if !mapping.yieldPairs(yield) {
			return false
		}
	}
	return true
}

// Items returns a sequence's values.
func (n Node) Items() []Node {
	if !n.IsList() {
		return nil
	}

	items := make([]Node, len(n.raw.Content))
	for i, item := range n.raw.Content {
		items[i] = n.from.wrap(item)
	}
	return items
}

// Texts returns the Text of each of a sequence's values.
func (n Node) Texts() []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Text())
	}
	return texts
}

// Decode stores the value in what out points to. An absent value leaves that as it is.
func (n Node) Decode(out any) error {
	if !n.Exists() {
		return nil
	}
	if err := n.checkKeys(n.raw); err != nil {
		return err
	}

	err := n.raw.Decode(out)
	if wrongTypes, ok := errors.AsType[*yaml.TypeError](err); ok { // There may be one for each value.
		wrongTypes.Errors = wrongTypes.Errors[:1]
	}
	return err
}
