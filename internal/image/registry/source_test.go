package registry_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
)

// walk looks a tag up, and reads the image's documents for arm64.
func walk(t *testing.T, client *registry.Client, name ref.Name) oci.Variant {
	t.Helper()
	digest, err := client.Resolve(t.Context(), name)
	check(t, err)
	img := ocitest.Image(t, client, name, digest)
	variant, err := oci.Walker{Source: client, Name: name}.Select(t.Context(), img, "arm64", v1.Hash{})
	check(t, err)
	return variant
}

func TestEachDocumentIsFetchedOnce(t *testing.T) {
	server := registrytest.Start(t)
	img := server.Add(t, app)
	want, _ := img.Variant("arm64")
	client := newClient(t, server.URL, registry.Options{})

	for range 2 {
		if got := walk(t, client, img.Ref); !bytes.Equal(got.Config.Bytes, want.Config.Bytes) {
			t.Errorf("the config is %s", got.Config.Bytes)
		}
	}

	wantRequests := []string{
		"GET /v2/team/app/manifests/1",
		"GET /v2/team/app/manifests/" + want.Manifest.Digest.String(),
		"GET /v2/team/app/blobs/" + want.Config.Digest.String(),
		"HEAD /v2/team/app/manifests/1",
	}
	if got := server.Requests(); !slices.Equal(got, wantRequests) {
		t.Errorf("got %q, want %q", got, wantRequests)
	}
}

func TestATagIsAskedForInEveryFormat(t *testing.T) {
	server := registrytest.Start(t)
	img := server.Add(t, app)
	server.SetFault(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if len(req.Header.Values("Accept")) != 4 || req.UserAgent() != "imgprep" {
			t.Errorf("the headers are %v", req.Header)
		}
		next.ServeHTTP(w, req)
	})

	walk(t, newClient(t, server.URL, registry.Options{}), img.Ref)
}

func TestOfflineUsesOnlyTheCache(t *testing.T) {
	server := registrytest.Start(t)
	img := server.Add(t, app)
	blobs := newCache(t)
	want := walk(t, newClient(t, server.URL, registry.Options{Cache: blobs}), img.Ref)
	server.Add(t, ocitest.Spec{Name: app.Name, Layers: []string{"the tag moves"}})
	requests := len(server.Requests())

	offline := newClient(t, server.URL, registry.Options{Cache: blobs, Offline: true})
	if got := walk(t, offline, img.Ref); got.Manifest.Digest != want.Manifest.Digest {
		t.Errorf("got %s, want %s", got.Manifest.Digest, want.Manifest.Digest)
	}

	_, err := offline.Resolve(t.Context(), ref.Split("example.test/team/app:2"))
	registrytest.WantError(t, err, "it is not in the cache, and --offline is given", "once with a network")
	if !errors.Is(err, cache.ErrMissing) {
		t.Errorf("%v is not cache.ErrMissing", err)
	}
	registrytest.WantError(t, fetchLayer(t, offline, img, want.Layers[0]),
		"it is not in the cache, and --offline is given")

	if got := server.Requests()[requests:]; len(got) > 0 {
		t.Errorf("offline, it asked for %q", got)
	}
}

func TestANameWithADigestNeedsNoLookup(t *testing.T) {
	server := registrytest.Start(t)
	want := oci.Sum([]byte("manifest"))

	got, err := newClient(t, server.URL, registry.Options{}).Resolve(t.Context(), ref.Split(app.Name+"@"+want.String()))
	if err != nil || got != want || len(server.Requests()) > 0 {
		t.Errorf("got %s, %v, after %q", got, err, server.Requests())
	}
}

func TestWrongDocuments(t *testing.T) {
	tests := map[string]struct {
		body         string
		want         string
		wantRequests int
	}{
		"other bytes": {body: "altered", want: "sent the wrong content for sha256:", wantRequests: 3},
		"schema 1":    {body: `{"schemaVersion": 1}`, want: "schema 1", wantRequests: 1},
		"too large":   {body: strings.Repeat(" ", oci.MaxDocument+1), want: "the limit of 8 MiB", wantRequests: 1},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			server := registrytest.Start(t)
			img := server.Add(t, app)
			server.SetFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				w.Header().Set("Docker-Content-Digest", img.Top.Digest.String())
				_, _ = io.WriteString(w, test.body)
			})
			client := newClient(t, server.URL, registry.Options{})

			_, err := client.Resolve(t.Context(), img.Ref)
			registrytest.WantError(t, err, test.want)
			_, err = oci.Walker{Source: client, Name: img.Ref}.Manifest(t.Context(), img.Top.Digest)
			registrytest.WantError(t, err, test.want)

			if got := len(server.Requests()); got != 2*test.wantRequests {
				t.Errorf("%d requests for two documents", got)
			}
		})
	}
}

func TestPassingFaultsAreRetried(t *testing.T) {
	faults := map[string]registrytest.Fault{
		"a refusal": func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.WriteHeader(http.StatusServiceUnavailable)
		},
		"no answer": func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) },
		"half a body": func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			next.ServeHTTP(&dropAfter{ResponseWriter: w, left: 10}, req)
		},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			server := registrytest.Start(t)
			img := server.Add(t, app)
			server.SetFault(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
				server.SetFault(nil)
				fault(w, req, next)
			})

			got, err := newClient(t, server.URL, registry.Options{}).Resolve(t.Context(), img.Ref)
			if err != nil || got != img.Top.Digest {
				t.Errorf("got %s, %v", got, err)
			}
		})
	}
}

func TestAKnownTagIsOnlyAskedForWithHEAD(t *testing.T) {
	server := registrytest.Start(t)
	img := server.Add(t, app)
	client := newClient(t, server.URL, registry.Options{})

	type resolve = func(context.Context, ref.Name) (v1.Hash, error)
	for _, lookUp := range []resolve{client.ResolveWithoutManifest, client.Resolve, client.Resolve} {
		if digest, err := lookUp(t.Context(), img.Ref); err != nil || digest != img.Top.Digest {
			t.Errorf("got %s, %v", digest, err)
		}
	}

	const tag = " /v2/team/app/manifests/1"
	if got := server.Requests(); !slices.Equal(got, []string{"HEAD" + tag, "GET" + tag, "HEAD" + tag}) {
		t.Errorf("got %q", got)
	}
}

func TestALoginPageIsNotRecordedForATag(t *testing.T) {
	server := registrytest.Start(t)
	img := server.Add(t, app)
	blobs := newCache(t)
	client := newClient(t, server.URL, registry.Options{Cache: blobs})
	walk(t, client, img.Ref)

	server.SetFault(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { _, _ = w.Write([]byte("<html>")) })
	_, err := client.Resolve(t.Context(), img.Ref)
	registrytest.WantError(t, err, "no proxy answers in its place")

	walk(t, newClient(t, server.URL, registry.Options{Cache: blobs, Offline: true}), img.Ref)
}
