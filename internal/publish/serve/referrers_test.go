package serve_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/publish/serve"
	"github.com/imgprep/imgprep/resolver"
)

// serveSigned serves quayAgent with a signature and a referrer, whose layer is its config too.
func serveSigned(t *testing.T) (s served, signature, referrer oci.Attachment) {
	spec := bundletest.Spec{Members: []bundletest.MemberSpec{bundletest.Member(quayAgent, resolver.Extra)}}
	packing := bundletest.Packing(t, spec)
	img, blobs := &packing.Members[0], packing.Source.(ocitest.Store)

	signature = blobs.Attach(t, img.Top, oci.SigTag, "payload")
	referrer = blobs.Attach(t, img.Top, oci.Referrer, "{}")
	img.Attachments = []oci.Attachment{referrer, signature}
	packing.Lock.Images[0] = img.WithSignatures(lock.SignaturesOf(img.Attachments))
	packing.Lock.Request.Signatures = true

	path := filepath.Join(t.TempDir(), bundle.DefaultName)
	if _, err := packing.Write(t.Context(), bundle.Output{Path: path}); err != nil {
		t.Fatal(err)
	}
	b := bundletest.Open(t, path)
	return served{t: t, bundle: b, registry: serve.New(setOf(t, b), nil)}, signature, referrer
}

func TestSignaturesAndReferrersAreServed(t *testing.T) {
	const emptyList = `"manifests":[]`
	s, signature, referrer := serveSigned(t)
	referrers := "referrers/" + referrer.Subject.String()

	tests := []struct {
		resource string
		status   int
		holds    string
	}{
		{"manifests/" + signature.Tag(), http.StatusOK, string(signature.Top.Bytes)},
		{"manifests/" + referrer.Digest.String(), http.StatusOK, string(referrer.Top.Bytes)},
		{"manifests/" + strings.Replace(signature.Tag(), ".sig", ".att", 1), http.StatusNotFound, "MANIFEST_UNKNOWN"},
		{"blobs/" + oci.Layers(signature.Top)[0].Digest.String(), http.StatusOK, "payload"},
		{"blobs/" + oci.Layers(referrer.Top)[0].Digest.String(), http.StatusOK, "{}"},
		{"tags/list", http.StatusOK, `["1","` + signature.Tag() + `"]`},

		{referrers, http.StatusOK, referrer.Digest.String() + `","artifactType":"` + ocitest.ArtifactType + `"}]`},
		{referrers + "?artifactType=" + ocitest.ArtifactType, http.StatusOK, referrer.Digest.String()},
		{referrers + "?artifactType=application%2Fother", http.StatusOK, emptyList},
		{"referrers/" + signature.Digest.String(), http.StatusOK, emptyList},
		{"referrers/1", http.StatusBadRequest, "DIGEST_INVALID"},
	}
	for _, tt := range tests {
		answer := s.get("/v2/team/agent/" + tt.resource)
		if answer.Code != tt.status || !strings.Contains(answer.Body.String(), tt.holds) {
			t.Errorf("%s: %d %s", tt.resource, answer.Code, answer.Body)
		}

		isFiltered := answer.Header().Get("OCI-Filters-Applied") == "artifactType"
		if isFiltered != strings.Contains(tt.resource, "?") {
			t.Errorf("%s: the headers are %v", tt.resource, answer.Header())
		}
	}
}
