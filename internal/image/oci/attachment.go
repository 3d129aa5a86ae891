package oci

// This file describes what upstream attaches to an image: signatures, attestations and other referrers.

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// The ways in which a registry ties an attachment to its subject. The first two are the suffixes of cosign's tags.
const (
	SigTag   = "sig"
	AttTag   = "att"
	Referrer = "referrer"
)

// Link is a subject edge: it ties the manifest Digest to the index or the manifest Subject.
type Link struct {
	Subject v1.Hash `json:"subject"`
	Kind    string  `json:"kind"`
	Digest  v1.Hash `json:"digest"`
}

// Tag is where cosign looks for a link's manifest. For a referrer, it is where a registry without the referrers API
// has the list of them all.
func (l Link) Tag() string {
	tag := l.Subject.Algorithm + "-" + l.Subject.Hex
	if l.Kind == Referrer {
		return tag
	}
	return tag + "." + l.Kind
}

// Attachment is a link with its content.
type Attachment struct {
	Link
	// Top is a manifest or an index, with the artifact type and the annotations that a list of referrers shows.
	Top *Content
}

// Attachments reads the graph of each link.
func (w Walker) Attachments(ctx context.Context, links []Link) ([]Attachment, error) {
	var attachments []Attachment
	manifests := 0
	for _, link := range links {
		top, err := w.attachment(ctx, link)
		if err != nil {
			return nil, fmt.Errorf("its signature or attestation %s: %w", link.Digest, err)
		}

		manifests += len(top.Manifests())
		if manifests > MaxManifests {
			return nil, fmt.Errorf("its signatures and attestations are beyond the limit of %d manifests", MaxManifests)
		}
		attachments = append(attachments, Attachment{Link: link, Top: top})
	}
	return attachments, nil
}

func (w Walker) attachment(ctx context.Context, link Link) (*Content, error) {
	wanted := v1.Descriptor{MediaType: AnyManifest, Digest: link.Digest}
	if link.Kind != Referrer {
		wanted.Annotations = map[string]string{TagAnnotation: link.Tag()}
	}
	doc, err := w.read(ctx, wanted)
	if err != nil {
		return nil, err
	}

	top, subject, err := IdentifyArtifact(doc.Bytes)
	switch {
	case err != nil:
		return nil, err
	case link.Kind == Referrer && subject != link.Subject.String():
		return nil, fmt.Errorf("it does not refer to %s", link.Subject)
	case link.Kind != Referrer && top.MediaType.IsIndex():
		return nil, fmt.Errorf("the tag %s points at an index, which cosign does not write", link.Tag())
	default:
		return w.Graph(ctx, top)
	}
}

// IdentifyArtifact is Identify with the artifact type and the annotations. It also returns the digest of the
// document's subject, which is empty unless that is a referrer.
func IdentifyArtifact(data []byte) (doc Document, subject string, err error) {
	doc, err = Identify(data)
	if err != nil {
		return Document{}, "", err
	}

	var fields struct {
		ArtifactType string
		Annotations  map[string]string
		Config       struct{ MediaType string }
		Subject      struct{ Digest string }
	}
	if err := json.Unmarshal(data, &fields); err != nil {
		return Document{}, "", fmt.Errorf("its manifest is malformed: %w", err)
	}

	doc.ArtifactType = cmp.Or(fields.ArtifactType, fields.Config.MediaType)
	doc.Annotations = fields.Annotations
	return doc, fields.Subject.Digest, nil
}

// ListReferrers writes the index that the referrers API answers with, and that its fallback tag holds.
func ListReferrers(referrers []v1.Descriptor) Document {
	return NewDocument(types.OCIImageIndex, marshal(v1.IndexManifest{
		SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: append([]v1.Descriptor{}, referrers...),
	}))
}
