package preflight

// This file finds the pods inside strings: Cluster API's files, and the data of a ConfigMap. A Secret is never
// looked into, and no message quotes a string.

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/imgprep/imgprep/internal/addon"
	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/kubeadm/patch"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

const (
	// maxEmbedding is how many strings deep, one inside another, pods are looked for.
	maxEmbedding = 3

	defaultStaticPodDir = "/etc/kubernetes/manifests"

	ownFileFix = "give that pod as a rendered file of its own, and --waive " + string(finding.PlanIncomplete)
)

// The quotes around a key may be escaped, in JSON inside JSON.
var (
	containersKey = regexp.MustCompile(`[cC]ontainers[\\"']*\s*:`)
	imageKey      = regexp.MustCompile(`image[\\"']*\s*:`)
)

// contents is the pods in some files, and what could not be read there.
type contents struct {
	Pods   addon.Scan
	doubts []finding.Finding
}

// doubt notes something that may hold an image or a pull policy, and was not judged.
func (c *contents) doubt(pos yamldoc.Pos, what, fix string) {
	c.doubts = append(c.doubts, newDoubt(pos, what, fix))
}

// addObject adds an object that lies inside depth strings.
func (c *contents) addObject(object yamldoc.Node, depth int) error {
	if err := c.Pods.Add(object); err != nil {
		return err
	}

	c.addConfigMaps(object, depth)
	return nil
}

func (c *contents) addConfigMaps(object yamldoc.Node, depth int) {
	for _, item := range firstSet(object.Get("items"), object).Items() {
		c.addConfigMaps(item, depth)
	}

	if object.Get("kind").Text() != "ConfigMap" {
		return
	}
	for key, value := range object.Get("data").Pairs() {
		if text := []byte(value.Text()); seemsToHoldPod(text) {
			c.addText(key.Text(), value, text, depth+1)
		}
	}
}

// seemsToHoldPod keeps other text from being parsed, such as a script or a credential.
func seemsToHoldPod(text []byte) bool {
	return containersKey.Match(text) && imageKey.Match(text)
}

// addText adds the pods in a string, whose decoded form is text.
func (c *contents) addText(name string, source yamldoc.Node, text []byte, depth int) {
	if err := c.addDocuments(source, text, depth); err != nil {
		c.doubt(source.Pos(), fmt.Sprintf("%s seems to hold a pod, which is not judged: %v", name, err), ownFileFix)
	}
}

func (c *contents) addDocuments(source yamldoc.Node, text []byte, depth int) error {
	if depth > maxEmbedding {
		return fmt.Errorf("it is inside more than the limit of %d strings", maxEmbedding)
	}

	docs, err := source.Embedded(text)
	if err != nil {
		return errNotYAML
	}

	before := c.Pods.Objects + len(c.Pods.Uses)
	for _, doc := range docs {
		if err := c.addObject(doc, depth); err != nil {
			return err
		}
	}
	if c.Pods.Objects+len(c.Pods.Uses) == before {
		return errors.New("it is no Kubernetes object")
	}
	return nil
}

// errNotYAML stands for the parser's errors, which may quote the text.
var errNotYAML = errors.New("it is not valid YAML")

// writtenFile is an entry of a Cluster API object's files, which is written on the machine before kubeadm runs.
type writtenFile struct {
	path  string
	entry yamldoc.Node
}

func (m *Machine) readWrittenFiles(entries yamldoc.Node) {
	for _, entry := range entries.Items() {
		file := writtenFile{path: path.Clean(entry.Get("path").Text()), entry: entry}
		m.written = append(m.written, file)
		if !m.isPatch(file) {
			m.readWrittenFile(file)
		}
	}
}

func (m *Machine) readWrittenFile(file writtenFile) {
	text, err := file.text()
	if err == nil && seemsToHoldPod(text) {
		m.addText(file.path, file.entry.Get("content"), text, 1)
		return
	}

	if err == nil && len(bytes.TrimSpace(text)) > 0 {
		err = errors.New("its content shows no container, and may be a placeholder")
	}

	isStaticPod := path.Dir(file.path) == defaultStaticPodDir && !strings.HasPrefix(path.Base(file.path), ".")
	if err != nil && isStaticPod {
		m.doubt(file.entry.Pos(), fmt.Sprintf("the static pod %s is not judged: %v", file.path, err), ownFileFix)
	}
}

func (m *Machine) isPatch(file writtenFile) bool {
	for _, run := range m.runs() {
		if _, isPatch := file.nameAsPatch(run.directory.Text()); isPatch {
			return true
		}
	}
	return false
}

// nameAsPatch returns the file's path below a patches directory, if kubeadm takes it for one of its patches.
func (f writtenFile) nameAsPatch(dir string) (string, bool) {
	below, isBelow := strings.CutPrefix(f.path, path.Clean(dir)+"/")
	return below, dir != "" && isBelow && patch.IsFileName(path.Base(below))
}

// text returns the decoded content.
func (f writtenFile) text() ([]byte, error) {
	if f.entry.Get("contentFrom").Exists() {
		return nil, errors.New("its content is in a Secret, which imgprep never reads")
	}

	text := []byte(f.entry.Get("content").Text())
	encoding := f.entry.Get("encoding").Text()

	var from io.Reader = bytes.NewReader(text)
	switch encoding {
	case "":
		return text, nil
	case "base64", "gzip+base64":
		from = base64.NewDecoder(base64.StdEncoding, bytes.NewReader(bytes.Join(bytes.Fields(text), nil)))
	case "gzip":
	default:
		return nil, errors.New("its encoding is none of base64, gzip and gzip+base64")
	}

	if strings.HasPrefix(encoding, "gzip") {
		unzipped, err := gzip.NewReader(from)
		if err != nil {
			return nil, errors.New("its content is not " + encoding)
		}
		from = unzipped
	}

	text, err := io.ReadAll(io.LimitReader(from, input.MaxSettings+1))
	if err != nil {
		return nil, errors.New("its content is not " + encoding)
	}
	if len(text) > input.MaxSettings {
		return nil, input.TooLarge("its content", input.MaxSettings)
	}
	return text, nil
}
