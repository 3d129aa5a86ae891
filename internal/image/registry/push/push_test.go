package push_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/image/registry/push"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// pushFixture is an empty registry, and images on their way to it.
type pushFixture struct {
	*registrytest.Registry
	t        *testing.T
	blobs    ocitest.Store
	uploads  []push.Upload
	opts     registry.Options
	replaces bool
}

func newPushFixture(t *testing.T) *pushFixture {
	return &pushFixture{Registry: registrytest.Start(t), t: t, blobs: ocitest.Store{}}
}

// add plans the push of an image under each name, which is PATH:TAG or PATH@DIGEST.
func (f *pushFixture) add(spec ocitest.Spec, names ...string) oci.Image {
	img := f.blobs.Add(f.t, spec)
	for _, name := range names {
		f.uploads = append(f.uploads, push.Upload{Image: img, To: ref.Split(f.Host + "/" + name)})
	}
	return img
}

func (f *pushFixture) job() push.Job {
	f.opts.Backoff = time.Microsecond
	client, err := registry.New(f.opts)
	check(f.t, err)
	f.t.Cleanup(client.Close)
	return push.Job{Client: client, Uploads: f.uploads, Layers: f.blobs, Replaces: f.replaces}
}

func (f *pushFixture) push() (push.Counts, error) { return f.job().Run(f.t.Context()) }

func (f *pushFixture) wantPushed(want push.Counts) {
	f.t.Helper()
	if got, err := f.push(); err != nil || got != want {
		f.t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

// wantPullable checks that a repository holds all that a tag leads to.
func (f *pushFixture) wantPullable(path, tag string, img oci.Image) {
	f.t.Helper()
	want := map[string]v1.Hash{"manifests/" + tag: img.Graph().Digest}
	for _, variant := range img.Variants {
		want["manifests/"+variant.Manifest.Digest.String()] = variant.Manifest.Digest
		want["blobs/"+variant.Config.Digest.String()] = variant.Config.Digest
		for _, layer := range variant.Layers {
			want["blobs/"+layer.Digest.String()] = layer.Digest
		}
	}

	for resource, digest := range want {
		if data, _ := f.Get(path, resource); oci.Sum(data) != digest {
			f.t.Errorf("%s holds %.40q at %s", path, data, resource)
		}
	}
}

func withLayers(layers ...string) ocitest.Spec {
	return ocitest.Spec{Name: "example.test/app:1", Arches: []string{"amd64"}, Layers: layers}
}

func TestASharedBlobIsSentOnce(t *testing.T) {
	f := newPushFixture(t)
	a := f.add(withLayers("base", "a"), "a:1")
	b := f.add(withLayers("base", "b"), "k8s/b:1", "k8s/b:2")

	f.wantPushed(push.Counts{Uploaded: 5, Mounted: 1, PlainHTTP: true})
	f.wantPullable("a", "1", a)
	f.wantPullable("k8s/b", "1", b)
	f.wantPullable("k8s/b", "2", b)

	f.add(withLayers("base", "a"), "c:1")
	f.wantPushed(push.Counts{Present: 6, Mounted: 3, PlainHTTP: true})
	f.wantPullable("c", "1", a)
}

func TestABlobIsUploadedIfTheRegistryWillNotMountIt(t *testing.T) {
	f := newPushFixture(t)
	img := f.add(withLayers("base"), "a:1", "b:1")
	f.SetFault(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.Method == http.MethodPost {
			req.URL.RawQuery = ""
		}
		next.ServeHTTP(w, req)
	})

	f.wantPushed(push.Counts{Uploaded: 4, PlainHTTP: true})
	f.wantPullable("b", "1", img)
}

func TestTheTagListsOnlyThePackedPlatforms(t *testing.T) {
	f := newPushFixture(t)
	f.add(app, "app:1")
	img := &f.uploads[0].Image
	img.Variants = img.Variants[1:]

	f.wantPushed(push.Counts{Uploaded: 2, PlainHTTP: true})
	f.wantPullable("app", "1", *img)
}

func TestADeltaNeedsItsBase(t *testing.T) {
	f := newPushFixture(t)
	whole := f.add(withLayers("whole"), "whole:1")
	delta := f.add(withLayers("base", "new"), "delta:1")
	delete(f.blobs, delta.Variants[0].Layers[0].Digest)

	_, err := f.push()
	registrytest.WantError(t, err, "/delta:1: the bundle is a delta", "first push the bundle that it was made against")
	f.wantPullable("whole", "1", whole)
	if _, found := f.Get("delta", "manifests/1"); found {
		t.Error("a tag points at an image that cannot be pulled")
	}

	f.Add(t, ocitest.Spec{Name: "example.test/delta:0", Layers: []string{"base"}})
	_, err = f.push()
	check(t, err)
	f.wantPullable("delta", "1", delta)
}

func TestPushReportsEachLayer(t *testing.T) {
	f := newPushFixture(t)
	img := f.add(withLayers("present", "uploaded"), "a:1", "b:1")
	f.Add(t, ocitest.Spec{Name: "example.test/a:0", Layers: []string{"present"}})

	var sizes []int64
	var done [2]atomic.Int64
	job := f.job()
	job.Progress = func(image string, size int64) progress.Report {
		if image != img.Ref.String() {
			t.Errorf("a layer of %s", image)
		}
		sizes = append(sizes, size)
		return done[len(sizes)-1].Store
	}
	_, err := job.Run(t.Context())
	check(t, err)

	layers := img.Variants[0].Layers
	want := []int64{layers[0].Size, layers[1].Size}
	if got := []int64{done[0].Load(), done[1].Load()}; !slices.Equal(sizes, want) || !slices.Equal(got, want) {
		t.Errorf("%v of %v bytes are done, want %v", got, sizes, want)
	}
}

func TestPushAsksForTheScopesThatItNeeds(t *testing.T) {
	f := newPushFixture(t)
	img := f.add(withLayers("base"), "a:1", "b:1")
	f.opts.Jobs = 1

	// A token is the list of its scopes.
	tokens := registrytest.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.WriteString(w, `{"token": "`+strings.Join(req.URL.Query()["scope"], " ")+`"}`)
	})
	f.SetFault(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		token := req.Header.Get("Authorization")
		mayPush := strings.Contains(token, "repository:"+strings.Split(req.URL.Path, "/")[2]+":pull,push")
		from := req.URL.Query().Get("from")
		mayMount := from == "" || strings.Contains(token, "repository:"+from+":pull")

		if mayPush && mayMount {
			next.ServeHTTP(w, req)
			return
		}
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+tokens.URL+`"`)
		w.WriteHeader(http.StatusUnauthorized)
	})

	f.wantPushed(push.Counts{Uploaded: 2, Mounted: 2, PlainHTTP: true})
	f.wantPullable("b", "1", img)
}

func TestABodyIsSentAgainWhole(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusTemporaryRedirect, http.StatusBadGateway} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			f := newPushFixture(t)
			img := f.add(withLayers("layer"), "a:1")
			f.opts.Jobs = 1

			var bodies registrytest.Recorder
			f.SetFault(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
				if req.ContentLength == 0 || bodies.Add("")%2 == 0 {
					next.ServeHTTP(w, req)
					return
				}
				_, _ = io.Copy(io.Discard, req.Body)
				w.Header().Set("Location", req.URL.String())
				w.WriteHeader(status)
			})

			f.wantPushed(push.Counts{Uploaded: 2, PlainHTTP: true})
			f.wantPullable("a", "1", img)
		})
	}
}

func TestAnInterruptedPushIsNoSuccess(t *testing.T) {
	for name, interruptsAt := range map[string]func(*http.Request) bool{
		"among the blobs":     func(*http.Request) bool { return true },
		"among the manifests": isManifestPut,
	} {
		t.Run(name, func(t *testing.T) {
			f := newPushFixture(t)
			f.add(ocitest.Spec{Name: "example.test/a:1", NoIndex: true}, "a:1")
			f.add(ocitest.Spec{Name: "example.test/b:1", NoIndex: true}, "b:1")
			f.opts.Jobs = 1

			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			f.SetFault(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
				if interruptsAt(req) {
					cancel()
					panic(http.ErrAbortHandler)
				}
				next.ServeHTTP(w, req)
			})

			_, err := f.job().Run(ctx)
			registrytest.WantError(t, err, "/a:1: ", "/b:1: ")
			if !errors.Is(err, context.Canceled) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestPushOverTLS(t *testing.T) {
	f := newPushFixture(t)
	server, ca := registrytest.ServeTLS(t, f)
	f.Host = server.Listener.Addr().String()
	f.opts.CA = ca

	f.add(withLayers("first"), "a:1")
	f.wantPushed(push.Counts{Uploaded: 2})

	f.add(withLayers("second"), "a:2")
	f.SetFault(startUploadsAt(f.URL + "/upload?state=SECRET"))
	_, err := f.push()
	registrytest.WantError(t, err, "asks for the upload without TLS", "administrator")
}

func TestARegistryThatNamesNoPlaceToUploadTo(t *testing.T) {
	f := newPushFixture(t)
	f.add(withLayers("layer"), "a:1")
	f.SetFault(startUploadsAt(""))

	_, err := f.push()
	registrytest.WantError(t, err, "returned no upload location")
}

func startUploadsAt(location string) registrytest.Fault {
	return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if req.Method != http.MethodPost {
			next.ServeHTTP(w, req)
			return
		}
		w.Header().Set("Location", location)
		w.WriteHeader(http.StatusAccepted)
	}
}
