package listing

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
)

// plainRecord is a record without its methods, which the decoders would call again.
type plainRecord record

// UnmarshalJSON also takes a bare name, as in kubeadm's list, and ignores a number, which is what
// podman has under Containers.
func (rec *record) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		_ = json.Unmarshal(data, &rec.Name) // Anything but a string is no record.
		return nil
	}

	fields := struct {
		*plainRecord
		Containers json.RawMessage
	}{plainRecord: (*plainRecord)(rec)}
	if err := json.Unmarshal(data, &fields); err != nil {
		return err
	}

	if !bytes.HasPrefix(fields.Containers, []byte("[")) {
		return nil
	}
	return json.Unmarshal(fields.Containers, &rec.Containers)
}

// UnmarshalYAML also takes a bare name.
func (rec *record) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal(&rec.Name) == nil {
		return nil
	}
	return unmarshal((*plainRecord)(rec))
}

// stringList is a value that one tool writes as a string, another as a list, and a third as an object.
type stringList []string

func (l *stringList) UnmarshalJSON(data []byte) error {
	return l.UnmarshalYAML(func(into any) error { return json.Unmarshal(data, into) })
}

func (l *stringList) UnmarshalYAML(unmarshal func(any) error) error {
	if unmarshal((*[]string)(l)) == nil {
		return nil
	}

	var single string
	if unmarshal(&single) == nil {
		*l = stringList{single}
		return nil
	}

	// crictl's image is an object, and so is the state in Docker's `inspect`.
	var object struct {
		Image              string `yaml:"image"`
		UserSpecifiedImage string `yaml:"userSpecifiedImage"`
		Status             string `yaml:"status"`
	}
	if unmarshal(&object) != nil {
		return errors.New("a field is neither text nor a list")
	}

	values := stringList{object.Image, object.UserSpecifiedImage, object.Status}
	*l = slices.DeleteFunc(values, func(value string) bool { return value == "" })
	return nil
}

// labels is empty where a tool writes them as one string; such tools put the same facts in the name.
type labels map[string]string

func (l *labels) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*map[string]string)(l))
	return nil
}
