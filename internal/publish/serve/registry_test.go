package serve_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/publish/serve"
	"github.com/imgprep/imgprep/resolver"
)

const (
	coreDNS   = "registry.k8s.io/coredns/coredns:v1.12.1"
	pause     = "registry.k8s.io/pause:3.6"
	quayAgent = "quay.io/team/agent:1"
	portAgent = "example.test:8443/team/agent:1"
)

// served is a registry over a bundle that has amd64, of upstream's amd64 and arm64.
type served struct {
	t        *testing.T
	bundle   *bundle.Bundle
	registry http.Handler
}

func serveBundle(t *testing.T, spec bundletest.Spec) served {
	b := bundletest.Open(t, bundletest.Write(t, spec))
	return served{t: t, bundle: b, registry: serve.New(setOf(t, b), nil)}
}

func serveCluster(t *testing.T) served {
	untagged := bundletest.Member("quay.io/team/tool", resolver.Extra)
	untagged.ByDigest = true

	return serveBundle(t, bundletest.Spec{Members: []bundletest.MemberSpec{
		bundletest.Member(coreDNS, resolver.CoreDNS, "base", "coredns"),
		bundletest.Member(pause, resolver.Sandbox, "pause"),
		bundletest.Member("k8s.gcr.io/pause:3.6", resolver.Sandbox, "pause"),
		bundletest.Member("registry.k8s.io/pause:3.10", resolver.Pause),
		bundletest.Member(quayAgent, resolver.Extra),
		bundletest.Member(portAgent, resolver.Extra),
		untagged,
	}})
}

func (s served) image(name string) lock.Member {
	i := slices.IndexFunc(s.bundle.Images, func(img lock.Member) bool { return img.Name == name })
	return s.bundle.Images[i]
}

// call takes each header as "Name: value".
func (s served) call(method, path string, headers ...string) *httptest.ResponseRecorder {
	req := httptest.NewRequestWithContext(s.t.Context(), method, "http://mirror.test:5000"+path, nil)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		req.Header.Set(name, value)
	}

	answer := httptest.NewRecorder()
	s.registry.ServeHTTP(answer, req)
	return answer
}

func (s served) get(path string, headers ...string) *httptest.ResponseRecorder {
	return s.call(http.MethodGet, path, headers...)
}

func wantError(t *testing.T, answer *httptest.ResponseRecorder, status int, code string) {
	t.Helper()
	var body struct{ Errors []struct{ Code string } }
	err := json.Unmarshal(answer.Body.Bytes(), &body)

	hasCode := err == nil && len(body.Errors) == 1 && body.Errors[0].Code == code
	if answer.Code != status || !hasCode {
		t.Errorf("got %d %q, want %d %s", answer.Code, answer.Body, status, code)
	}
}

func TestAClientPullsAValidImage(t *testing.T) {
	server := httptest.NewServer(serveCluster(t).registry)
	defer server.Close()

	tag, err := name.NewTag(server.Listener.Addr().String()+"/coredns/coredns:v1.12.1", name.Insecure)
	check(t, err)

	img, err := remote.Image(tag, remote.WithContext(t.Context()))
	check(t, err)

	// The client checks each blob against its digest as it reads.
	check(t, tarball.Write(tag, img, io.Discard))
}

func TestManifests(t *testing.T) {
	s := serveCluster(t)
	dns := s.image(coreDNS)
	platform := dns.Variants[0].Manifest

	tests := []struct {
		name, path string
		want       oci.Document
	}{
		{name: "its own path", path: "/v2/coredns/coredns/manifests/v1.12.1", want: dns.Top},
		{name: "behind its host", path: "/v2/registry.k8s.io/coredns/coredns/manifests/v1.12.1", want: dns.Top},
		{name: "as kubeadm asks", path: "/v2/coredns/manifests/v1.12.1", want: dns.Top},
		{name: "upstream's digest", path: "/v2/coredns/manifests/" + dns.Digest.String(), want: dns.Top},
		{name: "the packed index", path: "/v2/coredns/manifests/" + dns.Packed, want: dns.Graph().Document},
		{name: "a platform", path: "/v2/coredns/manifests/" + platform.Digest.String(), want: platform},
		{name: "one image from two registries", path: "/v2/pause/manifests/3.6", want: s.image(pause).Top},
		{name: "a host and port", path: "/v2/example.test-8443/team/agent/manifests/1", want: s.image(portAgent).Top},
		{name: "ns names a registry", path: "/v2/team/agent/manifests/1?ns=quay.io", want: s.image(quayAgent).Top},
		{name: "ns has a port", path: "/v2/team/agent/manifests/1?ns=example.test:8443", want: s.image(portAgent).Top},
		{name: "ns names this server", path: "/v2/coredns/manifests/v1.12.1?ns=mirror.test:5000", want: dns.Top},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			answer := s.get(test.path)
			if answer.Code != http.StatusOK || !bytes.Equal(answer.Body.Bytes(), test.want.Bytes) {
				t.Fatalf("got %d %s, want %s", answer.Code, answer.Body, test.want.Bytes)
			}

			if got := answer.Header().Get("Docker-Content-Digest"); got != test.want.Digest.String() {
				t.Errorf("the digest is %s, want %s", got, test.want.Digest)
			}
			if got := answer.Header().Get("Content-Type"); got != string(test.want.MediaType) {
				t.Errorf("the media type is %s, want %s", got, test.want.MediaType)
			}
		})
	}
}

func TestWhatIsNotFound(t *testing.T) {
	s := serveCluster(t)
	dns := s.image(coreDNS)
	layer := dns.Variants[0].Layers[0].Digest.String()

	tests := []struct{ name, path, code string }{
		{name: "another endpoint", path: "/v1/_ping", code: "UNSUPPORTED"},
		{name: "another repository", path: "/v2/etcd/manifests/3.6", code: "NAME_UNKNOWN"},
		{name: "another registry's path", path: "/v2/pause/manifests/3.6?ns=quay.io", code: "NAME_UNKNOWN"},
		{name: "another tag", path: "/v2/pause/manifests/3.7", code: "MANIFEST_UNKNOWN"},
		{name: "a tag of two different images", path: "/v2/team/agent/manifests/1", code: "MANIFEST_UNKNOWN"},
		{name: "another image's index", path: "/v2/pause/manifests/" + dns.Digest.String(), code: "MANIFEST_UNKNOWN"},
		{name: "a layer as a manifest", path: "/v2/coredns/manifests/" + layer, code: "MANIFEST_UNKNOWN"},
		{name: "another image's layer", path: "/v2/pause/blobs/" + layer, code: "BLOB_UNKNOWN"},
		{name: "a file of the tar", path: "/v2/pause/blobs/imgprep.lock", code: "BLOB_UNKNOWN"},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { wantError(t, s.get(test.path), http.StatusNotFound, test.code) })
	}
}

func TestOnlyReadingIsAllowed(t *testing.T) {
	s := serveCluster(t)
	for _, method := range []string{http.MethodPut, http.MethodPost, http.MethodPatch, http.MethodDelete} {
		answer := s.call(method, "/v2/pause/manifests/3.6")

		wantError(t, answer, http.StatusMethodNotAllowed, "UNSUPPORTED")
		if got := answer.Header().Get("Allow"); got != "GET, HEAD" {
			t.Errorf("%s: Allow is %q", method, got)
		}
	}
}

func TestVersionCheck(t *testing.T) {
	s := serveCluster(t)
	for _, path := range []string{"/v2", "/v2/"} {
		answer := s.get(path)
		version := answer.Header().Get("Docker-Distribution-API-Version")
		if answer.Code != http.StatusOK || version != "registry/2.0" {
			t.Errorf("%s: got %d, and the version %q", path, answer.Code, version)
		}
	}
}

func TestBlobs(t *testing.T) {
	s := serveCluster(t)
	variant := s.image(coreDNS).Variants[0]

	config := s.get("/v2/coredns/blobs/" + variant.Config.Digest.String())
	if !bytes.Equal(config.Body.Bytes(), variant.Config.Bytes) {
		t.Errorf("the config is %q", config.Body)
	}

	layer := variant.Layers[1]
	path := "/v2/coredns/blobs/" + layer.Digest.String()
	whole := s.get(path).Body.Bytes()
	if oci.Sum(whole) != layer.Digest {
		t.Fatalf("the layer's digest is %s, want %s", oci.Sum(whole), layer.Digest)
	}

	part := s.get(path, "Range: bytes=10-")
	if part.Code != http.StatusPartialContent || !bytes.Equal(part.Body.Bytes(), whole[10:]) {
		t.Errorf("a range: got %d, with %d of %d bytes", part.Code, part.Body.Len(), len(whole))
	}

	head := s.call(http.MethodHead, path)
	if length := head.Header().Get("Content-Length"); length != strconv.Itoa(len(whole)) || head.Body.Len() > 0 {
		t.Errorf("HEAD: got the length %s, and %d bytes", length, head.Body.Len())
	}

	if known := s.get(path, `If-None-Match: "`+layer.Digest.String()+`"`); known.Code != http.StatusNotModified {
		t.Errorf("a conditional request: got %d", known.Code)
	}
}

func TestADeltaServesOnlyItsOwnLayers(t *testing.T) {
	const proxy = "registry.k8s.io/kube-proxy:v1.34.3"
	base := bundletest.Member("registry.k8s.io/kube-proxy:v1.34.2", resolver.Proxy, "base", "old")
	s := serveBundle(t, bundletest.Spec{
		Members: []bundletest.MemberSpec{bundletest.Member(proxy, resolver.Proxy, "base", "new")},
		Since:   &bundletest.Spec{Kubernetes: "v1.34.2", Members: []bundletest.MemberSpec{base}},
	})
	layers := s.image(proxy).Variants[0].Layers

	wantError(t, s.get("/v2/kube-proxy/blobs/"+layers[0].Digest.String()), http.StatusNotFound, "BLOB_UNKNOWN")

	newLayer := s.get("/v2/kube-proxy/blobs/" + layers[1].Digest.String())
	if got := oci.Sum(newLayer.Body.Bytes()); got != layers[1].Digest {
		t.Errorf("the new layer's digest is %s, want %s", got, layers[1].Digest)
	}
}

func TestLists(t *testing.T) {
	const everything = `{"repositories":["coredns/coredns","pause","team/agent","team/tool"]}`
	tests := []struct{ name, path, want, wantNext string }{
		{name: "the catalog has each image's own path", path: "/v2/_catalog", want: everything},
		{name: "tags, each once", path: "/v2/pause/tags/list", want: `{"name":"pause","tags":["3.10","3.6"]}`},
		{name: "one registry's", path: "/v2/pause/tags/list?ns=k8s.gcr.io", want: `{"name":"pause","tags":["3.6"]}`},
		{name: "no tag", path: "/v2/team/tool/tags/list", want: `{"name":"team/tool","tags":[]}`},
		{
			name:     "a first page",
			path:     "/v2/pause/tags/list?n=1",
			want:     `{"name":"pause","tags":["3.10"]}`,
			wantNext: `</v2/pause/tags/list?last=3.10&n=1>; rel="next"`,
		},
		{
			name:     "a middle page",
			path:     "/v2/_catalog?n=2&last=coredns/coredns",
			want:     `{"repositories":["pause","team/agent"]}`,
			wantNext: `</v2/_catalog?last=team%2Fagent&n=2>; rel="next"`,
		},
		{name: "a full last page", path: "/v2/_catalog?n=1&last=team/agent", want: `{"repositories":["team/tool"]}`},
		{name: "after an unlisted name", path: "/v2/_catalog?last=team/b", want: `{"repositories":["team/tool"]}`},
		{name: "after the end", path: "/v2/_catalog?last=z", want: `{"repositories":[]}`},
		{name: "an empty page", path: "/v2/_catalog?n=0", want: `{"repositories":[]}`},
		{name: "a negative size", path: "/v2/_catalog?n=-1", want: everything},
		{name: "a size that is no number", path: "/v2/_catalog?n=many", want: everything},
	}

	s := serveCluster(t)
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			answer := s.get(test.path)
			if got := strings.TrimSpace(answer.Body.String()); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
			if got := answer.Header().Get("Link"); got != test.wantNext {
				t.Errorf("the link is %q, want %q", got, test.wantNext)
			}
		})
	}
}

func setOf(t *testing.T, bundles ...*bundle.Bundle) *bundle.Set {
	t.Helper()
	set, err := bundle.NewSet(bundles...)
	check(t, err)
	return set
}
