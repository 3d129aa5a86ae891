package listing

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/node/cluster"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

const (
	// peekLength is how far ahead the start of JSON or YAML is looked for.
	peekLength = 200

	saveWholeOutput = "save the command's whole output to a file, with >"

	// kubeadmsList is the kind of `kubeadm config images list -o json`.
	kubeadmsList = "Images"
)

var (
	// A bracket alone may start a prompt or a log line, so the next character counts too.
	jsonStartPattern = regexp.MustCompile(`^[ \t]*(\{\s*["}]|\[\s*[{\]"])`)
	yamlStartPattern = regexp.MustCompile(`^[ \t]*(apiVersion|kind|formatVersion|items|images|containers):(\s|$)`)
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

	length := int(decoder.InputOffset())
	p.span(data[:length])
	if err := p.readJSONValue(value); err != nil {
		return 0, p.jsonError(err)
	}
	return length, nil
}

func (p *parser) jsonError(cause error) error {
	return hint.Errorf("%s:%d: the JSON that starts here cannot be read: %w", p.file, p.at.first, cause).
		Hint(saveWholeOutput)
}

func (p *parser) readJSONValue(value json.RawMessage) error {
	switch kindOfJSON(value) {
	case "":
		return p.readJSONRecords(value)
	case kubeadmsList:
		p.passOver(isPlan)
		return nil
	}

	var object cluster.Object
	if err := json.Unmarshal(value, &object); err != nil {
		return err
	}
	p.addObject(&object)
	return nil
}

func (p *parser) readJSONRecords(value json.RawMessage) error {
	// podman prints a list of records, and the others one record, or one on each line.
	if value[0] != '[' {
		value = slices.Concat([]byte("["), value, []byte("]"))
	}
	var records []record
	if err := json.Unmarshal(value, &records); err != nil {
		return err
	}

	p.addRecords(records)
	return nil
}

// kindOfJSON returns the kind of a Kubernetes object, and "" for any other value.
func kindOfJSON(value json.RawMessage) string {
	var head struct{ Kind string }
	if json.Unmarshal(value, &head) != nil {
		return ""
	}
	return head.Kind
}

// readYAML reads the documents that data starts with, and returns their length.
func (p *parser) readYAML(data []byte) (int, error) {
	text := data[:yamlLength(data)]
	p.span(text)
	if yamldoc.Each(p.file, text, p.readYAMLDocument) == nil {
		return len(text), nil
	}

	// Blank lines give the error its line number. Before every block, they would take quadratic time.
	padded := append(bytes.Repeat([]byte("\n"), p.at.first-1), text...)
	return len(text), yamldoc.Each(p.file, padded, p.readYAMLDocument)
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

func (p *parser) readYAMLDocument(doc yamldoc.Node) error {
	var object cluster.Object
	var rec record
	if err := cmp.Or(doc.Decode(&object), doc.Decode(&rec)); err != nil {
		return doc.Errorf("%w", err).Hint(saveWholeOutput)
	}

	switch object.Kind {
	case "":
		p.addRecords([]record{rec})
	case kubeadmsList:
		p.passOver(isPlan)
	default:
		p.addObject(&object)
	}
	return nil
}

func (p *parser) addObject(object *cluster.Object) {
	p.endBlock()
	if p.cluster.Add(object) == 0 {
		p.passOver("it contains no Node or Pod; " + saveClusterJSON)
		return
	}
	p.hasObjects = true
}

func (p *parser) addRecords(records []record) {
	if slices.ContainsFunc(records, record.isOfPlanOrArchive) {
		p.passOver(isElsewhere)
		return
	}

	found := false
	for _, rec := range records {
		found = p.addRecord(rec) || found
	}

	if !found {
		p.skip()
	}
}

// addRecord reports whether the record was an image, a container or a list of them.
func (p *parser) addRecord(rec record) bool {
	if rec.looksLikeCrictls() {
		p.startList()
	}

	found := rec.looksLikeCrictls()
	for _, inner := range slices.Concat(rec.Images, rec.Containers) {
		found = p.addRecord(inner) || found
	}

	if rec.isContainer() {
		p.addContainer(rec.container())
		return true
	}

	img, ok := rec.image()
	if !ok {
		return found
	}

	if img.ID == "" && rec.Repository == "" {
		p.addImage(img, asNames)
	} else {
		p.addImage(img, asRecords)
	}
	return true
}
