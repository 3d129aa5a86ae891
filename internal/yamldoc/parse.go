// Package yamldoc reads YAML and JSON from users: within limits, and with the file and line of
// every value.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
)

// Limits on one document.
const (
	MaxDepth = 500
	// MaxAliased is how many values aliases may add to a document.
	MaxAliased = 1_000_000
)

// Each decodes a file as people save it, and calls visit with every document that is not empty.
func Each(file string, data []byte, visit func(Node) error) error {
	data = clean(input.Decode(data))
	dec := yaml.NewDecoder(bytes.NewReader(data))
	for {
		doc, err := next(dec, data, &origin{file: file})
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && doc.Exists() {
			err = visit(doc)
		}
		if err != nil {
			return err
		}
	}
}

// All returns the documents that Each visits.
func All(file string, data []byte) (docs []Node, err error) {
	err = Each(file, data, func(doc Node) error {
		docs = append(docs, doc)
		return nil
	})
	return docs, err
}

// First parses the first document of data, which starts after skipped lines of file, byte for byte.
func First(file string, skipped int, data []byte) (Node, error) {
	doc, err := next(yaml.NewDecoder(bytes.NewReader(data)), data, &origin{file, skipped})
	if errors.Is(err, io.EOF) {
		return Node{}, nil
	}
	return doc, err
}

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)

func next(dec *yaml.Decoder, data []byte, from *origin) (Node, error) {
	var doc yaml.Node
	if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
		return Node{}, io.EOF
	} else if err != nil {
		line, cause := 1, err.Error()
		if m := syntaxError.FindStringSubmatch(cause); m != nil {
			cause = m[2]
			if n, err := strconv.Atoi(m[1]); err == nil {
				line = n
			}
		}
		if cause == "exceeded max depth of 10000" {
			cause = errTooDeep.Error()
		}
		return Node{}, hint.Errorf("%s: not valid YAML: %s", Pos{from.file, from.skipped + line}, cause).
			Hint("%s", likelyCause(data, line))
	}
	root := from.wrap(doc.Content[0])
	m := measurer{anchors: map[*yaml.Node]extent{}}
	if _, err := m.measure(doc.Content[0], 1); err != nil {
		return Node{}, hint.Errorf("%s: %w", Pos{from.file, from.skipped + m.line}, err).Hint("write the document out more plainly")
	}
	return root, nil
}

var (
	errTooDeep  = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
	errTooAlias = fmt.Errorf("aliases expand to more than the limit of %d values", MaxAliased)
)

type extent struct{ values, depth int }

// measurer finds the size that a document would have with its aliases written out, in one pass.
type measurer struct {
	anchors map[*yaml.Node]extent
	aliased int
	line    int
}

func (m *measurer) measure(n *yaml.Node, depth int) (extent, error) {
	m.line = n.Line
	e := extent{values: 1, depth: 1}
	if n.Kind == yaml.AliasNode {
		var closed bool
		if e, closed = m.anchors[n.Alias]; !closed {
			return e, fmt.Errorf("the alias *%s is inside its own anchor, or outside that anchor's document", n.Value)
		}
		if m.aliased += e.values; m.aliased > MaxAliased {
			return e, errTooAlias
		}
	}
	if depth+e.depth-1 > MaxDepth {
		return e, errTooDeep
	}
	for _, child := range n.Content {
		inner, err := m.measure(child, depth+1)
		if err != nil {
			return e, err
		}
		e = extent{e.values + inner.values, max(e.depth, inner.depth+1)}
	}
	if n.Anchor != "" {
		m.anchors[n] = e
	}
	return e, nil
}
