package oci

import (
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/types"
)

func TestIdentify(t *testing.T) {
	const (
		dockerList     = `"mediaType":"application/vnd.docker.distribution.manifest.list.v2+json"`
		dockerManifest = `"mediaType":"application/vnd.docker.distribution.manifest.v2+json"`
	)

	for _, test := range []struct {
		name, fields string
		want         types.MediaType
	}{
		{name: "an index without a type", fields: `"manifests":[]`, want: types.OCIImageIndex},
		{name: "a manifest without a type", fields: `"config":{}`, want: types.OCIManifestSchema1},
		{name: "Docker's list", fields: dockerList + `,"manifests":[]`, want: types.DockerManifestList},
		{name: "Docker's manifest", fields: dockerManifest + `,"config":{}`, want: types.DockerManifestSchema2},
	} {
		t.Run(test.name, func(t *testing.T) {
			data := []byte(`{"schemaVersion":2,` + test.fields + `}`)

			doc, err := Identify(data)
			if err != nil || doc.MediaType != test.want || doc.Digest != Sum(data) || doc.Size != int64(len(data)) {
				t.Errorf("got %+v, %v; want the type %s", doc.Descriptor, err, test.want)
			}
		})
	}
}

func TestIdentifyRefuses(t *testing.T) {
	const notAManifest = "not an image manifest"

	for _, test := range []struct{ name, data, want string }{
		{name: "schema 1", data: `{"schemaVersion":1,"fsLayers":[]}`, want: ErrSchema1.Error()},
		{name: "a login page", data: `<html>`, want: notAManifest},
		{name: "another schema", data: `{"schemaVersion":3,"config":{}}`, want: notAManifest},
		{name: "neither kind", data: `{"schemaVersion":2}`, want: notAManifest},
		{name: "both kinds", data: `{"schemaVersion":2,"config":{},"manifests":[]}`, want: notAManifest},
		{
			name: "an index that claims to be a manifest",
			data: `{"schemaVersion":2,"mediaType":"application/vnd.oci.image.manifest.v1+json","manifests":[]}`,
			want: "does not match its content",
		},
		{
			name: "a manifest that claims to be an index",
			data: `{"schemaVersion":2,"mediaType":"application/vnd.oci.image.index.v1+json","config":{}}`,
			want: "does not match its content",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			if _, err := Identify([]byte(test.data)); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v, want %q", err, test.want)
			}
		})
	}
}
