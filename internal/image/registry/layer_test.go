package registry_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
)

// layerServer serves one layer, and records each request's Range.
type layerServer struct {
	t      *testing.T
	url    string
	layer  v1.Descriptor
	data   []byte
	ranges registrytest.Recorder
}

// layerFault gets the request's number, from 1.
type layerFault func(number int, w http.ResponseWriter, req *http.Request, next http.HandlerFunc)

func noFault(_ int, w http.ResponseWriter, req *http.Request, next http.HandlerFunc) { next(w, req) }

func serveLayer(t *testing.T, size int, fault layerFault) *layerServer {
	s := &layerServer{t: t}
	s.layer, s.data = ocitest.RandomLayer(size)

	serve := func(w http.ResponseWriter, req *http.Request) {
		http.ServeContent(w, req, "", time.Time{}, bytes.NewReader(s.data))
	}
	s.url = registrytest.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		fault(s.ranges.Add(req.Header.Get("Range")), w, req, serve)
	}).URL
	return s
}

func (s *layerServer) fetch(client *registry.Client) error {
	s.t.Helper()
	return fetchLayer(s.t, client, oci.Image{Ref: ref.Split(app.Name)}, s.layer)
}

func byteRange(from, to int) string { return fmt.Sprintf("bytes=%d-%d", from, to-1) }

func TestWhichRangesAreAskedFor(t *testing.T) {
	// The cache cuts 9 MiB into three parts.
	const large = 9 * mib
	first, second, third := byteRange(0, 3*mib), byteRange(3*mib, 6*mib), byteRange(6*mib, large)

	tests := map[string]struct {
		size         int
		ignoresRange bool
		firstDropsAt int
		want         []string
	}{
		"a small layer comes whole":    {size: 1000, want: []string{""}},
		"a small layer resumes":        {size: 1000, firstDropsAt: 600, want: []string{"", byteRange(600, 1000)}},
		"a large layer comes in parts": {size: large, want: []string{first, second, third}},
		"a part resumes": {
			size: large, firstDropsAt: 600,
			want: []string{first, second, third, byteRange(600, 3*mib)},
		},
		"without Range, one answer fills every part": {size: large, ignoresRange: true, want: []string{first}},
		"without Range, the parts that are there are skipped": {
			size: large, ignoresRange: true, firstDropsAt: 4 * mib,
			want: []string{first, byteRange(4*mib, large)},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := serveLayer(t, test.size, func(n int, w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
				if test.ignoresRange {
					req.Header.Del("Range")
				}
				if n == 1 && test.firstDropsAt > 0 {
					w = &dropAfter{ResponseWriter: w, left: test.firstDropsAt}
				}
				next(w, req)
			})

			check(t, s.fetch(newClient(t, s.url, registry.Options{})))
			got := slices.Sorted(slices.Values(s.ranges.All()))
			if want := slices.Sorted(slices.Values(test.want)); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestPartsAreFetchedAtOnce(t *testing.T) {
	allAsked := make(chan struct{})
	s := serveLayer(t, 9*mib, func(n int, w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
		if n == 3 {
			close(allAsked)
		}
		next(&heldBody{ResponseWriter: w, until: allAsked, gone: req.Context().Done()}, req)
	})

	check(t, s.fetch(newClient(t, s.url, registry.Options{})))
	if got := s.ranges.All(); len(got) != 3 {
		t.Errorf("asked for %q", got)
	}
}

// heldBody sends the headers, and holds the body back.
type heldBody struct {
	http.ResponseWriter
	until, gone <-chan struct{}
}

func (h *heldBody) Write(p []byte) (int, error) {
	_ = http.NewResponseController(h.ResponseWriter).Flush()
	select {
	case <-h.until:
	case <-h.gone:
	}
	return h.ResponseWriter.Write(p)
}

func TestALayerSurvivesAnyNumberOfDropsThatBringBytes(t *testing.T) {
	s := serveLayer(t, 300, func(_ int, w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
		next(&dropAfter{ResponseWriter: w, left: 10}, req)
	})

	check(t, s.fetch(newClient(t, s.url, registry.Options{})))
	if got := len(s.ranges.All()); got != 30 {
		t.Errorf("%d requests", got)
	}
}

func TestALaterRunResumesALayer(t *testing.T) {
	s := serveLayer(t, 1000, func(n int, w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
		switch n {
		case 1:
			next(&dropAfter{ResponseWriter: w, left: 600}, req)
		case 2:
			w.WriteHeader(http.StatusBadRequest)
		default:
			next(w, req)
		}
	})
	opts := registry.Options{Cache: newCache(t)}

	registrytest.WantError(t, s.fetch(newClient(t, s.url, opts)), "400")
	check(t, s.fetch(newClient(t, s.url, opts)))
	if got := s.ranges.All(); got[2] != byteRange(600, 1000) {
		t.Errorf("asked for %q", got)
	}
}

func TestACachedLayerNeedsNoRequest(t *testing.T) {
	s := serveLayer(t, 1000, noFault)
	client := newClient(t, s.url, registry.Options{})
	check(t, s.fetch(client))
	check(t, s.fetch(client))

	var streamed bytes.Buffer
	check(t, client.Fetch(t.Context(), oci.InOrder(&streamed), ref.Split(app.Name), s.layer))
	if !bytes.Equal(streamed.Bytes(), s.data) || len(s.ranges.All()) != 1 {
		t.Errorf("streamed %d bytes, after %d requests", streamed.Len(), len(s.ranges.All()))
	}
}

func TestWrongLayers(t *testing.T) {
	tests := map[string]struct {
		contentRange string
		length       int
		want         string
	}{
		"other bytes":     {length: 100, want: "keeps sending the wrong content for the layer"},
		"too few bytes":   {length: 50, want: "the layer ends early"},
		"a later range":   {contentRange: "bytes 50-99/100", length: 50, want: "another range than was asked for"},
		"a garbled range": {contentRange: "items", length: 100, want: "another range than was asked for"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := serveLayer(t, 100, func(_ int, w http.ResponseWriter, _ *http.Request, _ http.HandlerFunc) {
				if test.contentRange != "" {
					w.Header().Set("Content-Range", test.contentRange)
					w.WriteHeader(http.StatusPartialContent)
				}
				_, _ = w.Write(make([]byte, test.length))
			})

			registrytest.WantError(t, s.fetch(newClient(t, s.url, registry.Options{})), test.want)
		})
	}
}

func TestWrongBytesAreFetchedAgain(t *testing.T) {
	s := serveLayer(t, 100, func(n int, w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
		if n < 3 {
			_, _ = w.Write(make([]byte, 100))
			return
		}
		next(w, req)
	})

	check(t, s.fetch(newClient(t, s.url, registry.Options{})))
}

func TestARedirectIsRememberedUntilItExpires(t *testing.T) {
	var signatures, redirects registrytest.Recorder
	store := serveLayer(t, 40, func(n int, w http.ResponseWriter, req *http.Request, next http.HandlerFunc) {
		signatures.Add(req.URL.RawQuery)
		if n == 3 {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		next(&dropAfter{ResponseWriter: w, left: 10}, req)
	})
	front := registrytest.Serve(t, func(w http.ResponseWriter, req *http.Request) {
		http.Redirect(w, req, fmt.Sprintf("%s/?%d", store.url, redirects.Add("")), http.StatusFound)
	})

	check(t, store.fetch(newClient(t, front.URL, registry.Options{})))
	if got, want := signatures.All(), []string{"1", "1", "1", "2", "2"}; !slices.Equal(got, want) {
		t.Errorf("the store saw %q, want %q", got, want)
	}
}

func TestALayerOfAnySizeCanBeOpened(t *testing.T) {
	for _, size := range []int{1000, oci.MaxDocument + 1} {
		s := serveLayer(t, size, noFault)
		content, err := newClient(t, s.url, registry.Options{}).Open(t.Context(), ref.Split(app.Name), s.layer)
		check(t, err)

		got, err := io.ReadAll(content)
		if err := errors.Join(err, content.Close()); err != nil || !bytes.Equal(got, s.data) {
			t.Errorf("got %d of %d bytes, %v", len(got), size, err)
		}
	}
}
