package kubeadm

import (
	"bytes"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Group is the API group of kubeadm's own documents.
const Group = "kubeadm.k8s.io"

// APIs are all versions of Group, oldest first.
var APIs = []string{"v1alpha1", "v1alpha2", "v1alpha3", "v1beta1", "v1beta2", "v1beta3", "v1beta4"}

// Since reports whether api is first, or later than it.
func Since(api, first string) bool { return slices.Index(APIs, api) >= slices.Index(APIs, first) }

// Document is one object of a config file.
type Document struct {
	yamldoc.Node
	Group, API, Kind string
}

// Identify reads a document's group, version and kind.
func Identify(n yamldoc.Node) Document {
	doc := Document{Node: n}
	for key, value := range n.Pairs() {
		// These two keys alone are matched in any letter case.
		switch strings.ToLower(key.Text()) {
		case "kind":
			doc.Kind = value.Text()
		case "apiversion":
			var grouped bool
			if doc.Group, doc.API, grouped = strings.Cut(value.Text(), "/"); !grouped {
				doc.Group, doc.API = "", doc.Group
			}
		}
	}
	return doc
}

// splitAs parts a file as kubeadm does: by lines, before any decoding. That is why it refuses a
// document that holds only a comment, and most UTF-16.
func splitAs(rules release.Rules, file string, data []byte) (docs []yamldoc.Node, err error) {
	var part []byte
	line, start := 0, 0
	flush := func() error {
		doc, err := yamldoc.First(file, start, part)
		if err != nil {
			return hint.Wrap(err).Hint("kubeadm reads only UTF-8 reliably")
		}
		if !doc.Exists() {
			return hint.Errorf("%s:%d: kubeadm refuses a document without kind and apiVersion", file, start+1).
				Hint("remove the empty document, or the --- line beside it")
		}
		docs, part, start = append(docs, doc), nil, line
		return nil
	}
	for raw := range bytes.Lines(data) {
		line++
		if cut, ok := bytes.CutSuffix(raw, []byte("\n")); ok {
			raw = bytes.TrimSuffix(cut, []byte("\r"))
		}
		rest, parts := bytes.CutPrefix(raw, []byte("---"))
		if rest = bytes.TrimSpace(rest); parts && len(rest) > 0 {
			if parts = rules.CommentAfterSeparator; parts && rest[0] != '#' {
				return nil, hint.Errorf("%s:%d: kubeadm refuses text after ---", file, line).Hint("move it to the next line")
			}
		}
		if parts && len(part) > 0 {
			if err := flush(); err != nil {
				return nil, err
			}
			continue
		}
		part = append(append(part, raw...), '\n')
	}
	if len(part) > 0 {
		err = flush()
	}
	return docs, err
}

// identifyAll refuses the documents that every kubeadm refuses.
func identifyAll(nodes []yamldoc.Node) ([]Document, error) {
	var docs []Document
	seen := map[string]yamldoc.Pos{}
	for _, n := range nodes {
		doc := Identify(n)
		if doc.Kind == "" || doc.API == "" {
			return nil, n.Errorf("this document has no kind or no apiVersion").Hint("`kubeadm config print init-defaults` shows the form")
		}
		if first, twice := seen[doc.Kind]; twice {
			return nil, n.Errorf("a second %s; the first is at line %d", doc.Kind, first.Line).Hint("merge the two, as kubeadm takes each kind once")
		}
		seen[doc.Kind] = n.Pos()
		if doc.Group == Group && !slices.Contains(APIs, doc.API) {
			return nil, n.Errorf("unknown config API %s/%s", Group, doc.API).Hint("imgprep reads %s", strings.Join(APIs, ", "))
		}
		docs = append(docs, doc)
	}
	return docs, nil
}
