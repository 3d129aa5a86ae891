package project

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

const untidy = "\ufeffK8s: [1.30, v1.31.0]\r\n\r\nno-cover: yes\r\nrole:\r\n" +
	"image:\r\n- a\r\n- b, c\r\nmanifests: with,comma.yaml\r\n"

func TestAFileAsPeopleSaveIt(t *testing.T) {
	got, err := Parse("f", []byte(untidy))

	want := Settings{
		K8s: []string{"1.30", "v1.31.0"}, NoCover: true,
		Image: []string{"a", "b", "c"}, Manifests: []string{"with,comma.yaml"},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMistakesHaveAPlaceAndAHint(t *testing.T) {
	for content, want := range map[string]string{
		"- k8s":                    "f:1: a project file holds KEY: VALUE lines; start with",
		"k8s: 1.34\nruntmie: a":    `f:2: unknown key "runtmie"; the nearest key is "runtime"`,
		"kubernetesVersion: 1.34":  `f:1: unknown key "kubernetesVersion"; the nearest key is "k8s"`,
		"proxy: a":                 `f:1: unknown key "proxy"; the keys are accept, addons-only, arch,`,
		"role: a\n---\nRole: b":    "f:3: role is set again; it is first set at line 1; keep one",
		"role: a\n~: b":            `f:2: unknown key "~"`,
		"running:\n- {null: a}":    `f:2: this entry has no key "null"`,
		"no-cover: maybe":          "f:1: no-cover must be true or false; write it",
		"role: [a, b]":             "f:1: role cannot hold this kind of value; give it",
		"image:\n- a\n- {name: b}": "f:3: image cannot hold this kind of value; give it",
	} {
		_, err := Parse("f", []byte(content))
		if got := fmt.Sprint(err, "; ", strings.Join(hint.Of(err), "; ")); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s", content, got)
		}
	}
}

func FuzzProject(f *testing.F) {
	released, err := os.ReadFile("../../../testdata/format1/" + FileName)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(released)
	f.Add([]byte(untidy))
	f.Add([]byte("running: [a, {image: b, digest: sha256:00, arch: [amd64], pull-always: true}]"))

	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := Parse("f", data); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("the error has no place: %v", err)
		}
	})
}
