package oci_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
)

func TestReadAttachmentsRefusesWrongLinks(t *testing.T) {
	blobs := ocitest.Store{}
	img := blobs.Add(t, ocitest.Spec{Name: "example.test/app:1"})
	referrer := blobs.Attach(t, img.Top, oci.Referrer, "sbom")

	for want, links := range map[string][]oci.Link{
		"does not refer to":  {{Subject: img.Variants[0].Manifest.Digest, Kind: oci.Referrer, Digest: referrer.Digest}},
		"points at an index": {{Subject: img.Top.Digest, Kind: oci.SigTag, Digest: img.Top.Digest}},
		"beyond the limit":   slices.Repeat([]oci.Link{referrer.Link}, oci.MaxManifests+1),
	} {
		_, err := oci.Walker{Source: blobs}.Attachments(t.Context(), links)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
}
