package listing

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/cluster"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

const (
	// peekLength is how far ahead the start of JSON or YAML is looked for.
	peekLength = 200

	saveWholeOutput = "save the command's whole output to a file, with >"
)

var (
	// A bracket alone may start a prompt or a log line, so the next character counts too.
	jsonStartPattern = regexp.MustCompile(`^[ \t]*(\{\s*["}]|\[\s*[{\]"])`)
	yamlStartPattern = regexp.MustCompile(`^[ \t]*(apiVersion|kind|items|images|containers):(\s|$)`)
	yamlKeyPattern   = regexp.MustCompile(`^[a-z]\w*:(\s|$)`)
)

func startsWithJSON(data []byte) bool { return jsonStartPattern.Match(peek(data)) }

func startsWithYAML(data []byte) bool { return yamlStartPattern.Match(peek(data)) }

func peek(data []byte) []byte { return data[:min(len(data), peekLength)] }

// readJSON reads the value that data starts with, and returns its length.
func (p *parser) readJSON(data []byte) (int, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))

	var value json.RawMessage
	if err := decoder.Decode(&value); err != nil {
		return 0, p.jsonError(err)
	}
	if err := p.readJSONValue(value); err != nil {
		return 0, p.jsonError(err)
	}
	return int(decoder.InputOffset()), nil
}

func (p *parser) jsonError(cause error) error {
	return hint.Errorf("%s:%d: the JSON that starts here cannot be read: %w", p.file, p.line, cause).
		Hint(saveWholeOutput)
}

func (p *parser) readJSONValue(value json.RawMessage) error {
	if isKubectlJSON(value) {
		var object cluster.Object
		if err := json.Unmarshal(value, &object); err != nil {
			return err
		}
		p.addObject(&object)
		return nil
	}

	// podman prints a list of records, and the others one record, or one on each line.
	if value[0] != '[' {
		value = slices.Concat([]byte("["), value, []byte("]"))
	}
	var records []record
	if err := json.Unmarshal(value, &records); err != nil {
		return err
	}

	for _, rec := range records {
		p.addRecord(rec)
	}
	return nil
}

// isKubectlJSON knows a Kubernetes object by its kind. The kind Images is kubeadm's list of names.
func isKubectlJSON(value json.RawMessage) bool {
	var head struct{ Kind string }
	err := json.Unmarshal(value, &head)
	return err == nil && head.Kind != "" && head.Kind != "Images"
}

// readYAML reads the documents that data starts with, and returns their length.
func (p *parser) readYAML(data []byte) (int, error) {
	length := yamlLength(data)

	// The blank lines keep the line numbers of errors right.
	padded := append(bytes.Repeat([]byte("\n"), p.line-1), data[:length]...)
	return length, yamldoc.Each(p.file, padded, p.readYAMLDocument)
}

// yamlLength finds where the YAML at the start of data gives way to a prompt or to other output.
func yamlLength(data []byte) int {
	length := 0
	for line := range bytes.Lines(data) {
		if length > 0 && !continuesYAML(line) {
			break
		}
		length += len(line)
	}
	return length
}

func continuesYAML(line []byte) bool {
	if line[0] == ' ' || line[0] == '-' {
		return true
	}

	// A root's prompt looks like a comment.
	text := strings.TrimSpace(string(line))
	if _, isCommand := parseCommand(text); isCommand {
		return false
	}
	return text == "" || strings.HasPrefix(text, "#") || yamlKeyPattern.MatchString(text)
}

// readYAMLDocument reads a document both as kubectl's and as crictl's. The wrong reading finds nothing.
func (p *parser) readYAMLDocument(doc yamldoc.Node) error {
	var object cluster.Object
	var rec record
	if err := cmp.Or(doc.Decode(&object), doc.Decode(&rec)); err != nil {
		return doc.Errorf("%w", err).Hint(saveWholeOutput)
	}

	p.addObject(&object)
	p.addRecord(rec)
	return nil
}

func (p *parser) addObject(object *cluster.Object) {
	p.found += p.into.cluster.Add(object)
}

func (p *parser) addRecord(rec record) {
	for _, inner := range slices.Concat(rec.Images, rec.Containers) {
		p.addRecord(inner)
	}

	if rec.isContainer() {
		p.addContainer(rec.container())
		return
	}

	img, ok := rec.image()
	if !ok {
		return
	}
	p.addImage(img)

	if rec.looksLikeDockers() && p.command.tool != toolPodman {
		p.into.host.Runtime = node.Docker
	}
}
