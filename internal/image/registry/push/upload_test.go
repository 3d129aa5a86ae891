package push_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
)

// uploadSession takes the upload of one layer, and says that every other blob is there.
type uploadSession struct {
	// cutAt breaks a request off after that many bytes of its body, which are kept.
	cutAt int64
	// maxBody breaks a longer request off, and nothing of it is kept.
	maxBody int64
	// forgets answers that many commits with 404.
	forgets int
	// refusal, if set, may give a status for a PATCH.
	refusal func(*http.Request) int

	layer     v1.Descriptor
	mu        sync.Mutex
	received  bytes.Buffer
	committed bool
	log       []string
}

func (s *uploadSession) serve(w http.ResponseWriter, req *http.Request, next http.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()

	switch {
	case strings.Contains(req.URL.Path, "/manifests/"):
		next.ServeHTTP(w, req)
		return
	case req.Method == http.MethodHead:
		if strings.HasSuffix(req.URL.Path, s.layer.Digest.Hex) {
			w.WriteHeader(http.StatusNotFound)
		}
		return
	}

	s.log = append(s.log, strings.TrimSpace(req.Method+" "+req.Header.Get("Content-Range")))
	w.Header().Set("Location", "/session?state=SECRET")
	switch req.Method {
	case http.MethodPost:
		s.received.Reset()
		w.WriteHeader(http.StatusAccepted)
	case http.MethodGet:
		w.Header().Set("Range", fmt.Sprintf("0-%d", max(s.received.Len()-1, 0)))
	case http.MethodPatch:
		s.patch(w, req)
	case http.MethodPut:
		s.commit(w, req)
	}
}

func (s *uploadSession) patch(w http.ResponseWriter, req *http.Request) {
	if s.refusal != nil {
		if status := s.refusal(req); status != 0 {
			_, _ = io.Copy(io.Discard, req.Body)
			w.WriteHeader(status)
			return
		}
	}
	if s.maxBody > 0 && req.ContentLength > s.maxBody {
		panic(http.ErrAbortHandler)
	}
	if s.cutAt > 0 && req.ContentLength > s.cutAt {
		_, _ = io.CopyN(&s.received, req.Body, s.cutAt)
		panic(http.ErrAbortHandler)
	}
	_, _ = s.received.ReadFrom(req.Body)
}

func (s *uploadSession) commit(w http.ResponseWriter, req *http.Request) {
	if s.forgets > 0 {
		s.forgets--
		w.WriteHeader(http.StatusNotFound)
		return
	}

	query := req.URL.Query()
	s.committed = query.Get("state") == "SECRET" && query.Get("digest") == oci.Sum(s.received.Bytes()).String()
}

// pushLayer pushes an image with one layer of the given size.
func (s *uploadSession) pushLayer(t *testing.T, size int) error {
	f := newPushFixture(t)
	img := f.add(withLayers("replaced"), "a:1")

	layer, data := ocitest.RandomLayer(size)
	img.Variants[0].Layers[0] = layer
	f.blobs[layer.Digest] = data
	s.layer = layer
	f.SetFault(s.serve)

	_, err := f.push()
	f.SetFault(nil)
	return err
}

func chunk(from, to int) string { return fmt.Sprintf("PATCH %d-%d", from, to-1) }

func TestTheStepsOfAnUpload(t *testing.T) {
	tests := map[string]struct {
		session *uploadSession
		size    int
		want    []string
	}{
		"in one request": {session: &uploadSession{}, size: 100, want: []string{"POST", "PATCH", "PUT"}},
		"it resumes from what the registry has": {
			session: &uploadSession{cutAt: 40},
			size:    100,
			want:    []string{"POST", "PATCH", "GET", chunk(40, 100), "GET", chunk(80, 100), "PUT"},
		},
		"it starts again in chunks, if the registry has nothing": {
			session: &uploadSession{maxBody: 5 * mib},
			size:    6 * mib,
			want:    []string{"POST", "PATCH", "GET", "POST", chunk(0, 5*mib), chunk(5*mib, 6*mib), "PUT"},
		},
		"it starts again, if the registry has forgotten the session": {
			session: &uploadSession{forgets: 1},
			size:    100,
			want:    []string{"POST", "PATCH", "PUT", "POST", "PATCH", "PUT"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := test.session
			check(t, s.pushLayer(t, test.size))

			if !s.committed || !slices.Equal(s.log, test.want) {
				t.Errorf("committed: %t, after %q; want %q", s.committed, s.log, test.want)
			}
		})
	}
}

func TestAnUploadSurvivesAnyNumberOfDropsThatBringBytes(t *testing.T) {
	s := &uploadSession{cutAt: 10}
	check(t, s.pushLayer(t, 300))

	if !s.committed {
		t.Errorf("not committed, after %q", s.log)
	}
}

func TestSendingTheSameBytesAgainIsNoProgress(t *testing.T) {
	s := &uploadSession{forgets: 100}
	registrytest.WantError(t, s.pushLayer(t, 100), "the registry lost the upload", "404")

	if commits := 100 - s.forgets; commits != 10 {
		t.Errorf("%d commits", commits)
	}
}
