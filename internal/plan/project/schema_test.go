package project

import (
	"bytes"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"
)

func TestTheSchemaAgreesWithTheParser(t *testing.T) {
	const path = "../../../docs/imgprep.schema.json"
	if written, _ := os.ReadFile(path); !bytes.Equal(written, Schema()) {
		t.Fatal("docs/imgprep.schema.json is stale; run `make docs`")
	}
	schema, err := jsonschema.NewCompiler().Compile(path)
	if err != nil {
		t.Fatal(err)
	}

	files := map[string]bool{
		"{k8s: 1.34, arch: [amd64, arm64], signatures: true, role: worker, manifests: }": true,
		"{mirror: {docker.io: mirror.test}, image-arch: {'a/*': [amd64]}}":               true,
		"charts: [a/, {chart: b, repo: 'https://c.test', values: [v.yaml, {d: 1}]}]":     true,
		"charts: {chart: b, version: 1.2}":                                               true,
		"running: [a, {image: b, arch: [amd64], pull-always: true}]":                     true,

		"kubernetes: 1.34":                      false,
		"signatures: [true]":                    false,
		"config: [a, b]":                        false,
		"image: {a: b}":                         false,
		"charts: [{chart: a, value: v.yaml}]":   false,
		"charts: [{repo: 'https://c.test'}]":    false,
		"running: [{image: a, pull-always: x}]": false,
		"running: [{arch: amd64}]":              false,
	}
	for _, key := range Keys {
		files[key.Name+":"] = true
		if key.Usage == "" {
			t.Errorf("%s has no description", key.Name)
		}
	}

	for text, isValid := range files {
		var value any
		if err := yaml.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		_, errParser := Parse("f", []byte(text))
		if errSchema := schema.Validate(value); (errParser == nil) != isValid || (errSchema == nil) != isValid {
			t.Errorf("%s: the parser gives %v, and the schema %v", text, errParser, errSchema)
		}
	}
}
