package compat

import (
	"fmt"
	"strings"
)

const (
	ociIndexType    = "application/vnd.oci.image.index.v1+json"
	ociManifestType = "application/vnd.oci.image.manifest.v1+json"
)

// addSignatures gives an image's index both of cosign's tags, and a referrer under the fallback tag. They have the
// shape of real ones, and sign nothing.
func (s imageStore) addSignatures(name string) {
	repository, _, _ := strings.Cut(name, ":")
	index := s[name]
	tag := repository + ":" + strings.Replace(digestOf(index.data), ":", "-", 1)

	artifact := func(payload, moreFields string) []byte {
		const format = `{"schemaVersion":2,"mediaType":%q,"config":{%s},"layers":[{%s}]%s}`
		config := s.add("application/vnd.oci.empty.v1+json", []byte("{}"))
		return fmt.Appendf(nil, format, ociManifestType, config, s.add("application/json", []byte(payload)), moreFields)
	}
	for _, suffix := range []string{".sig", ".att"} {
		manifest := artifact(`{"for":"`+suffix+`"}`, "")
		s.add(ociManifestType, manifest)
		s[tag+suffix] = s[digestOf(manifest)]
	}

	const referrerFields = `,"artifactType":"application/vnd.dev.sigstore.bundle.v0.3+json","subject":{%s},` +
		`"annotations":{"dev.sigstore.bundle.predicateType":"https://sigstore.dev/cosign/sign/v1"}`
	referrer := artifact(`{"for":"referrer"}`, fmt.Sprintf(referrerFields, s.add(index.mediaType, index.data)))

	const listFormat = `{"schemaVersion":2,"mediaType":%q,"manifests":[{%s}]}`
	list := fmt.Appendf(nil, listFormat, ociIndexType, s.add(ociManifestType, referrer))
	s[tag] = blob{mediaType: ociIndexType, data: list}
}
