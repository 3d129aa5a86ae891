package gitops

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file finds the object that another names.

const (
	helmRelease       = "HelmRelease"
	fluxKustomization = "Kustomization"
	application       = "Application"
	applicationSet    = "ApplicationSet"

	gitRepository     = "GitRepository"
	ociRepository     = "OCIRepository"
	helmRepository    = "HelmRepository"
	helmChart         = "HelmChart"
	externalArtifact  = "ExternalArtifact"
	artifactGenerator = "ArtifactGenerator"
	configMap         = "ConfigMap"
)

type objectID struct{ kind, namespace, name string }

// String is as --accept matches it.
func (id objectID) String() string { return id.kind + "/" + id.name }

type object struct {
	objectID
	node yamldoc.Node
	seed *Seed
	// spec is JSON, as the API server would store it. For a ConfigMap it is empty.
	spec []byte
}

func objectsOf(seed *Seed, nodes []yamldoc.Node) []*object {
	var objects []*object
	for _, node := range nodes {
		metadata := node.Get("metadata")
		id := objectID{node.Get("kind").Text(), metadata.Get("namespace").Text(), metadata.Get("name").Text()}
		spec, _ := asJSON(node.Get("spec")) // If it is left empty, decode says so.
		objects = append(objects, &object{objectID: id, node: node, seed: seed, spec: spec})
	}
	return objects
}

func asJSON(node yamldoc.Node) ([]byte, error) {
	if !node.Exists() {
		return nil, nil
	}
	text, err := node.YAML()
	if err != nil {
		return nil, err
	}
	return yaml.YAMLToJSON(text)
}

func decode[T any](o *object) (spec T, err error) {
	if err := json.Unmarshal(o.spec, &spec); err != nil {
		return spec, &gap{what: "the spec of " + o.String() + " is not valid", fix: "correct it", cause: err}
	}
	return spec, nil
}

// data returns that of a ConfigMap.
func (o *object) data() map[string]string {
	data := map[string]string{}
	for key, value := range o.node.Get("data").Pairs() {
		data[key.Text()] = value.Text()
	}
	return data
}

// isEncrypted is true for a text in which SOPS has encrypted a value.
func isEncrypted(text string) bool { return strings.Contains(text, "ENC[AES256_GCM,") }

// index has the objects that can be named, by their kinds and names.
type index map[objectID][]*object

func newIndex(seeds []*Seed, live []*install) index {
	known := index{}
	for _, seed := range seeds {
		if !seed.IsSuperseded {
			known.add(seed.referenced)
		}
	}
	for _, i := range live {
		known.add([]*object{i.object})
		if i.outcome != nil {
			known.add(i.outcome.referenced)
		}
	}
	return known
}

// add takes an ArtifactGenerator for each ExternalArtifact that it makes.
func (known index) add(objects []*object) {
	for _, o := range objects {
		key := objectID{kind: o.kind, name: o.name}
		if o.kind != artifactGenerator {
			known[key] = append(known[key], o)
			continue
		}
		for _, artifact := range o.node.Get("spec", "artifacts").Items() {
			key = objectID{kind: externalArtifact, name: artifact.Get("name").Text()}
			known[key] = append(known[key], o)
		}
	}
}

type question struct {
	id   objectID
	from *Seed
}

type answer struct {
	// found is nil if there is no such object.
	found *object
	// isAmbiguous: another that is as near has other content. isFar: it may be that of another cluster.
	isAmbiguous, isFar bool
}

// ask prefers the object that was given nearest to the asker, since one run may have the directories of several
// clusters.
func (known index) ask(q question) answer {
	var a answer
	best := -1
	for _, o := range known[objectID{kind: q.id.kind, name: q.id.name}] {
		if o.namespace != q.id.namespace && o.namespace != "" && q.id.namespace != "" {
			continue
		}
		switch shared, isFar := nearness(q.from, o.seed); {
		case shared > best:
			a, best = answer{found: o, isFar: isFar}, shared
		case shared == best && !isSame(o, a.found):
			a.isAmbiguous = true
		}
	}
	return a
}

// nearness counts the steps that two seeds' paths share. They are far if neither's directory holds the other, unless
// the user has named the second by itself.
func nearness(from, to *Seed) (shared int, isFar bool) {
	a, b := strings.Split(from.Mark, string(filepath.Separator)), strings.Split(to.Mark, string(filepath.Separator))
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return shared, shared < min(len(a), len(b))-1 && !to.isNamedFile
}

func isSame(a, b *object) bool {
	if a == nil || b == nil || a == b {
		return a == b
	}
	return bytes.Equal(a.spec, b.spec) && maps.Equal(a.data(), b.data())
}

func (known index) stillAnswers(asked map[question]answer) bool {
	for q, then := range asked {
		now := known.ask(q)
		if !isSame(now.found, then.found) || now.isAmbiguous != then.isAmbiguous || now.isFar != then.isFar {
			return false
		}
	}
	return true
}
