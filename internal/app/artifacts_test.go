package app

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const artifactName = "example.com/team/config:1"

// publishArtifact returns its manifest, which has the payloads as its layers.
func (w *world) publishArtifact(payloads ...string) oci.Document {
	subject := w.upstream.Add(w, ocitest.Spec{Name: "example.com/team/config:image"})
	doc := w.upstream.Attach(w, "team/config", subject.Top, oci.Referrer, payloads...).Top.Document

	w.upstream.PutManifest(w, "team/config", "1", doc)
	return doc
}

func TestAnArtifactIsPushedAndChecked(t *testing.T) {
	w := newWorld(t)
	published := w.publishArtifact("first", "", "{}")
	request := w.request(kubernetes, "artifact: 'oci://"+artifactName+"'")

	l := w.pack(PackOptions{PlanOptions: request}).Lock
	if got := l.Artifacts[0]; got.Digest != published.Digest || got.Type != ocitest.ArtifactType || got.Size != 7 {
		t.Errorf("got %+v", got)
	}

	loaded, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{bundle.DefaultName}})
	if w.check(err); len(loaded.Images) != len(l.Images) {
		t.Errorf("got %+v", loaded.Images)
	}

	site := registrytest.Start(t)
	codes := func() (codes []finding.Code) {
		options := VerdictOptions{PlanOptions: w.options(""), Bundles: []string{bundle.DefaultName}}
		options.Site.Registry = site.URL
		v, err := w.app.Check(t.Context(), CheckOptions{VerdictOptions: options, Pushed: true})
		w.check(err)
		for _, f := range v.Findings {
			if strings.HasSuffix(f.Image, "/team/config:1") {
				codes = append(codes, f.Code)
			}
		}
		return codes
	}
	push := func() {
		_, err := w.app.Push(t.Context(), PushOptions{
			Bundles: []string{bundle.DefaultName}, Site: project.Site{Registry: site.URL},
			Registry: request.Registry, Replace: true,
		})
		w.check(err)
	}

	got := codes()
	push()
	got = append(got, codes()...)

	w.publishArtifact("second")
	w.pack(PackOptions{PlanOptions: request})
	got = append(got, codes()...)
	push()

	if got = append(got, codes()...); !slices.Equal(got, []finding.Code{finding.ImageMissing, finding.DigestDiffers}) {
		t.Errorf("got %q", got)
	}
}

func TestABundleOfOnlyArtifactsOrFilesIsForNoNode(t *testing.T) {
	w := newWorld(t)
	w.packAndLoad()
	w.publishArtifact("first")
	w.writeKeys("key")

	for _, keys := range []string{"artifact: '" + artifactName + "'", "file: key.pub"} {
		w.pack(PackOptions{PlanOptions: w.addOns(keys), SigningKey: "key"})
		w.pipe(w.read(bundle.DefaultName))
		_, err := w.app.Verify(t.Context(), VerifyOptions{
			BundleOptions: BundleOptions{Path: "-", Keys: Keys{"key.pub"}},
		})
		w.check(err)

		_, err = w.app.Load(t.Context(), LoadOptions{Paths: []string{bundle.DefaultName}})
		w.wantError(err, "has no image")
		_, err = w.app.Prune(t.Context(), PruneOptions{})
		w.wantError(err, "has no image")
		_, err = w.app.Check(t.Context(),
			CheckOptions{VerdictOptions: VerdictOptions{Bundles: []string{bundle.DefaultName}}})
		w.wantError(err, "no image")
	}
}

func TestALockHoldsAnArtifact(t *testing.T) {
	w := newWorld(t)
	first := w.publishArtifact("first")
	w.lockAndDiff(LockOptions{PlanOptions: w.addOns("artifact: '" + artifactName + "'")})

	w.publishArtifact("second")
	_, err := w.app.CheckLock(t.Context(), w.options(""))
	w.wantFailedCheck(err, "1 tag moved")
	if got := w.pack(PackOptions{PlanOptions: w.options("")}).Lock.Artifacts[0]; got.Digest != first.Digest {
		t.Errorf("got %+v", got)
	}

	w.write(lock.FileName, strings.Replace(w.read(lock.FileName), "size: 5", "size: 6", 1))
	w.wantError(w.tryPack(w.options("")), "does not match")
}

// fileServer has one file under any name, and counts the bytes that it sends.
type fileServer struct {
	content  atomic.Pointer[string]
	sent     atomic.Int64
	breaksAt atomic.Int64
}

func (s *fileServer) serve(w http.ResponseWriter, req *http.Request) {
	content := *s.content.Load()
	if strings.Contains(req.URL.Path, "unmarked") {
		_, _ = fmt.Fprint(w, content)
		return
	}

	var from, to int64
	if n, _ := fmt.Sscanf(req.Header.Get("Range"), "bytes=%d-%d", &from, &to); n == 0 {
		to = int64(len(content)) - 1
	}
	if at := s.breaksAt.Load(); at > 0 && from >= at {
		time.Sleep(200 * time.Millisecond) // The parts before it arrive meanwhile.
		http.Error(w, "gone", http.StatusGone)
		return
	}
	if req.Method == http.MethodGet {
		s.sent.Add(to - from + 1)
	}

	w.Header().Set("ETag", fmt.Sprintf("%q", oci.Sum([]byte(content))))
	http.ServeContent(w, req, "", time.Time{}, strings.NewReader(content))
}

func TestAFileAtAURLIsLockedCachedAndResumed(t *testing.T) {
	w := newWorld(t)
	content := strings.Repeat("runc", 2<<20)
	server := &fileServer{}
	server.content.Store(&content)
	address := registrytest.Serve(t, server.serve).URL

	with := func(o PlanOptions) PlanOptions {
		o.Registry.Mirrors = []string{"github.example=" + address}
		return o
	}
	request := with(w.addOns("file: 'https://github.example/v1/runc.amd64'"))

	server.breaksAt.Store(4 << 20)
	_, err := w.app.Lock(t.Context(), LockOptions{PlanOptions: request})
	w.wantError(err, "410")
	server.breaksAt.Store(0)
	w.lockAndDiff(LockOptions{PlanOptions: request})

	_, err = w.app.CheckLock(t.Context(), with(w.options("")))
	w.check(err)
	file := w.pack(PackOptions{PlanOptions: with(w.options(""))}).Lock.Files[0]
	if file.Path != "runc.amd64" || file.Digest != oci.Sum([]byte(content)) || server.sent.Load() != file.Size {
		t.Errorf("got %+v after %d bytes", file, server.sent.Load())
	}

	server.content.Store(new(strings.ToUpper(content)))
	_, err = w.app.CheckLock(t.Context(), with(w.options("")))
	w.wantFailedCheck(err, "~ files/runc.amd64")
	w.wantHint(err, "now serves, run `imgprep lock`")
	w.check(os.RemoveAll("cache"))
	w.pack(PackOptions{PlanOptions: offline(w.options("source: bundle.tar")), Output: "again.tar"})
	w.wantError(w.tryPack(with(w.options(""))), "does not match")

	w.check(os.Remove(lock.FileName))
	w.check(w.tryPack(with(w.addOns("file: 'https://github.example/unmarked'"))))
	if err := w.tryPack(w.addOns("file: 'https://a.example/b?token=secret'")); err == nil ||
		strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v", err)
	}
}
