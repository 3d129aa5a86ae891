package project

import (
	"encoding/json"
	"strings"
)

// field is one key of an entry of charts or of running.
type field struct {
	name, usage string
	// types are those of JSON Schema. None means a single word.
	types      []string
	isRequired bool
}

// A version such as 1.34 is a number to an editor, and a key without a value is null.
var (
	oneWord    = []string{"string", "number", "null"}
	textOrList = []string{"array", "string", "number", "null"}
)

// schema is a part of a JSON Schema. Items concerns only a value that is a list, and Properties one that is a mapping.
type schema struct {
	Version     string            `json:"$schema,omitempty"`
	Title       string            `json:"title,omitempty"`
	Description string            `json:"description,omitempty"`
	Type        []string          `json:"type"`
	Items       *schema           `json:"items,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
	AllowsMore  *bool             `json:"additionalProperties,omitempty"`
}

// Schema returns the JSON Schema of imgprep.yaml.
func Schema() []byte {
	root := schema{
		Version: "http://json-schema.org/draft-07/schema#", Title: FileName,
		Type: []string{"object"}, Properties: map[string]schema{}, AllowsMore: new(false),
	}
	for _, key := range Keys {
		value := key.schema()
		value.Description = strings.ReplaceAll(key.Usage, "`", "")
		root.Properties[key.Name] = value
	}

	text, _ := json.MarshalIndent(root, "", "  ") // It holds nothing that JSON lacks.
	return append(text, '\n')
}

func (k Key) schema() schema {
	switch {
	case k.Switch != nil:
		return schema{Type: []string{"boolean", "null"}}
	case k.Text != nil:
		return schema{Type: oneWord}
	case k.fields != nil: // One entry may stand without a list.
		entry := schemaOfEntry(k.fields)
		list := entry
		list.Type, list.Items = []string{"array", "object", "string", "null"}, &entry
		return list
	case k.isPairs:
		item := schema{Type: []string{"object", "string"}}
		return schema{Type: []string{"object", "array", "string", "null"}, Items: &item}
	default:
		return schema{Type: textOrList, Items: &schema{Type: oneWord}}
	}
}

func schemaOfEntry(fields []field) schema {
	entry := schema{Type: []string{"object", "string"}, Properties: map[string]schema{}, AllowsMore: new(false)}
	for _, f := range fields {
		value := schema{Description: f.usage, Type: f.types}
		if f.types == nil {
			value.Type = oneWord
		}

		entry.Properties[f.name] = value
		if f.isRequired {
			entry.Required = append(entry.Required, f.name)
		}
	}
	return entry
}
