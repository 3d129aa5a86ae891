package listing

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/cluster"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

var (
	// A bracket alone may start a prompt or a log line.
	jsonStart = regexp.MustCompile(`^[ \t]*(\{\s*["}]|\[\s*[{\]"])`)
	yamlStart = regexp.MustCompile(`^[ \t]*(apiVersion|kind|items|images|containers):(\s|$)`)
)

// readStructured reads JSON or YAML if that is what data starts with, and returns its length.
func (r *Reader) readStructured(data []byte, line int) (used int, err error) {
	switch head := data[:min(len(data), 200)]; {
	case jsonStart.Match(head):
		dec := json.NewDecoder(bytes.NewReader(data))
		var raw json.RawMessage
		if err = dec.Decode(&raw); err == nil {
			err = r.readJSON(raw)
		}
		if err != nil {
			return 0, hint.Errorf("%s:%d: the JSON that starts here cannot be read: %w", r.file, line, err).Hint("save the command's whole output to a file, with >")
		}
		return int(dec.InputOffset()), nil
	case yamlStart.Match(head):
		for next := range bytes.Lines(data) {
			if next[0] != ' ' && next[0] != '-' && used > 0 {
				trimmed := strings.TrimSpace(string(next))
				if _, _, isCommand := parseCommand(trimmed); isCommand || trimmed != "" && trimmed[0] != '#' && !yamlKey.MatchString(trimmed) {
					break
				}
			}
			used += len(next)
		}
		// The blank lines keep the line numbers of errors right.
		return used, yamldoc.Each(r.file, append(bytes.Repeat([]byte("\n"), line-1), data[:used]...), r.readYAML)
	}
	return 0, nil
}

var yamlKey = regexp.MustCompile(`^[a-z]\w*:(\s|$)`)

func (r *Reader) readYAML(doc yamldoc.Node) error {
	var object cluster.Object
	var rec record
	if err := cmp.Or(doc.Decode(&object), doc.Decode(&rec)); err != nil {
		return doc.Errorf("%w", err).Hint("save the command's whole output to a file, with >")
	}
	r.rows += r.cluster.Add(&object)
	r.readRecord(rec)
	return nil
}

func (r *Reader) readJSON(raw json.RawMessage) error {
	var kind struct{ Kind string }
	if json.Unmarshal(raw, &kind) == nil && kind.Kind != "" && kind.Kind != "Images" {
		var object cluster.Object
		err := json.Unmarshal(raw, &object)
		r.rows += r.cluster.Add(&object)
		return err
	}
	if raw[0] != '[' {
		raw = slices.Concat([]byte("["), raw, []byte("]"))
	}
	var records []record
	err := json.Unmarshal(raw, &records)
	for _, rec := range records {
		r.readRecord(rec)
	}
	return err
}

// record is an image, a container or a list of them, in any tool's JSON, which is matched in any
// letter case, or in crictl's YAML.
type record struct {
	Images     []record `yaml:"images"`
	Containers []record `yaml:"containers"`

	ID                                                    string `yaml:"id"`
	Name, Repository, Tag, Digest, Platform, Architecture string `yaml:"-"`
	RepoTags                                              words  `yaml:"repoTags"`
	RepoDigests                                           words  `yaml:"repoDigests"`
	Pinned                                                *bool  `yaml:"pinned"`

	Names    words  `yaml:"-"`
	Image    words  `yaml:"image"`
	ImageID  string `yaml:"imageId"`
	ImageRef string `yaml:"imageRef"`
	State    words  `yaml:"state"`
	Status   words  `yaml:"-"`
	Metadata struct {
		Name string `yaml:"name"`
	} `yaml:"metadata"`
	Labels labels `yaml:"labels"`
}

// UnmarshalJSON also takes a bare name, as in kubeadm's list, and ignores a number, which is what
// podman has under Containers.
func (rec *record) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		_ = json.Unmarshal(data, &rec.Name) // Anything but a string is no record.
		return nil
	}
	type plain record
	fields := struct {
		*plain
		Containers json.RawMessage
	}{plain: (*plain)(rec)}
	if err := json.Unmarshal(data, &fields); err != nil || !bytes.HasPrefix(fields.Containers, []byte("[")) {
		return err
	}
	return json.Unmarshal(fields.Containers, &rec.Containers)
}

// UnmarshalYAML also takes a bare name.
func (rec *record) UnmarshalYAML(unmarshal func(any) error) error {
	type plain record
	if unmarshal(&rec.Name) == nil {
		return nil
	}
	return unmarshal((*plain)(rec))
}

// words is a value that one tool writes as a string, another as a list, and a third as an object.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	return w.UnmarshalYAML(func(into any) error { return json.Unmarshal(data, into) })
}

func (w *words) UnmarshalYAML(unmarshal func(any) error) error {
	var one string
	var object struct {
		Image              string `yaml:"image"`
		UserSpecifiedImage string `yaml:"userSpecifiedImage"`
		Status             string `yaml:"status"`
	}
	switch {
	case unmarshal((*[]string)(w)) == nil:
	case unmarshal(&one) == nil:
		*w = words{one}
	case unmarshal(&object) == nil:
		*w = slices.DeleteFunc(words{object.Image, object.UserSpecifiedImage, object.Status}, func(s string) bool { return s == "" })
	default:
		return fmt.Errorf("a field holds neither text nor a list")
	}
	return nil
}

// labels is empty where a tool writes them as one string; such tools put the same facts in the name.
type labels map[string]string

func (l *labels) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*map[string]string)(l))
	return nil
}

func (r *Reader) readRecord(rec record) {
	for _, inner := range slices.Concat(rec.Images, rec.Containers) {
		r.readRecord(inner)
	}
	if len(rec.Image) > 0 {
		r.readContainerRecord(rec)
		return
	}
	img := node.StoredImage{ID: node.ID(rec.ID), Arch: ref.NormalArch(cmp.Or(rec.Architecture, rec.Platform))}
	for _, name := range slices.Concat(rec.RepoTags, rec.RepoDigests, rec.Names, words{rec.Name, rec.Repository + ":" + rec.Tag, rec.Repository + "@" + rec.Digest}) {
		if fullName(name) {
			img.AddName(name)
		}
	}
	if rec.Pinned != nil {
		if img.Pin = node.Unpinned; *rec.Pinned {
			img.Pin = node.Pinned
		}
	}
	if len(img.Names) > 0 || img.ID != "" && rec.Metadata.Name == "" {
		if rec.Repository != "" && rec.Platform == "" && r.tool != "podman" {
			r.host.Runtime = node.Docker
		}
		r.addImage(img)
	}
}

func (r *Reader) readContainerRecord(rec record) {
	c := byName(append(rec.Names, rec.Name)[0])
	if namespace := rec.Labels["io.kubernetes.pod.namespace"]; namespace != "" && c.Foreign || rec.Metadata.Name != "" {
		c = node.Container{Name: cmp.Or(rec.Metadata.Name, rec.Labels["io.kubernetes.container.name"]), Pod: rec.Labels["io.kubernetes.pod.name"], Namespace: namespace}
	}
	for _, image := range append(words{rec.ImageRef, rec.ImageID}, rec.Image...) {
		c.SetImage(image)
	}
	state := strings.ToLower(strings.Join(append(rec.State, rec.Status...), " "))
	r.addContainer(c, state == "" || strings.Contains(state, "running") || strings.HasPrefix(state, "up"))
}
