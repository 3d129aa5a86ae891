package app

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/lock"
)

const withSignatures = "signatures: true"

// newSignedWorld has signatures for kube-proxy's index and manifests, and a referrer with odd layers for its index.
func newSignedWorld(t *testing.T) (*world, oci.Image) {
	w := newWorld(t)
	img := w.upstream.Add(w, ocitest.Spec{Name: proxy})

	w.upstream.Attach(w, "kube-proxy", img.Top, oci.SigTag, "of the index")
	w.upstream.Attach(w, "kube-proxy", img.Top, oci.Referrer, "{}", "", "an SBOM")
	for _, variant := range img.Variants {
		w.upstream.Attach(w, "kube-proxy", variant.Manifest, oci.SigTag, "of "+variant.Arch)
	}
	return w, img
}

func (w *world) lockAndDiff(o LockOptions) string {
	w.Helper()
	changes, err := w.app.Lock(w.Context(), o)
	w.check(err)
	return strings.Join(changes.Lines(), "\n")
}

func TestPackCarriesSignatures(t *testing.T) {
	w, _ := newSignedWorld(t)
	request := w.request(kubernetes, withSignatures)

	l := w.pack(PackOptions{PlanOptions: request}).Lock
	entry, _ := l.Find(proxy)
	if got := entry.SignatureSummary(); got != "2 signatures, 1 other referrer" {
		t.Errorf("got %s", got)
	}
	if !slices.Contains(l.Unsigned(), apiServer) {
		t.Errorf("unsigned are %v", l.Unsigned())
	}
	w.wantOnConsole("upstream has no signature or attestation for")

	var piped strings.Builder
	request.Registry.Offline = true
	w.pack(PackOptions{PlanOptions: request, Output: StdoutPath, Stdout: &piped})
	if piped.String() != w.read(bundle.DefaultName) {
		t.Error("offline and piped, the bundle is another")
	}

	w.pack(PackOptions{PlanOptions: request, Output: "parts.tar", PartSize: 20_000})
	_, err := w.app.Verify(t.Context(), VerifyOptions{BundleOptions: BundleOptions{Path: "parts.tar"}})
	w.check(err)

	w.pipe(piped.String())
	_, err = w.app.Load(t.Context(), LoadOptions{Paths: []string{"-"}})
	w.check(err)

	w.write("damaged.tar", strings.Replace(piped.String(), "an SBOM", "an SBAM", 1))
	_, err = w.app.Verify(t.Context(), VerifyOptions{BundleOptions: BundleOptions{Path: "damaged.tar"}})
	w.wantFailedCheck(err, "does not match its digest")
}

func TestUnsignedImagesAreRecordedAsSuch(t *testing.T) {
	w := newWorld(t)
	l := w.pack(PackOptions{PlanOptions: w.request(kubernetes, withSignatures)}).Lock
	if len(l.Unsigned()) != len(l.Images) {
		t.Errorf("unsigned are %v", l.Unsigned())
	}
}

func TestSignaturesThatCannotBeAskedForFailALock(t *testing.T) {
	w, _ := newSignedWorld(t)
	w.lockAndDiff(LockOptions{PlanOptions: w.request(kubernetes)})
	before := w.read(lock.FileName)

	request := w.request(kubernetes, withSignatures)
	request.Registry.Offline = true
	_, err := w.app.Lock(t.Context(), LockOptions{PlanOptions: request})
	w.wantError(err, "cannot look up its signatures")

	w.upstream.SetFault(func(rw http.ResponseWriter, req *http.Request, next http.Handler) {
		if strings.HasSuffix(req.URL.Path, ".att") {
			rw.WriteHeader(http.StatusForbidden)
			return
		}
		next.ServeHTTP(rw, req)
	})
	_, err = w.app.Lock(t.Context(), LockOptions{PlanOptions: w.request(kubernetes, withSignatures)})
	w.wantError(err, "cannot look up its signatures")

	if w.read(lock.FileName) != before {
		t.Error("the lock was written")
	}
}

func TestALockFollowsItsSignatures(t *testing.T) {
	w, img := newSignedWorld(t)
	plain, signed := w.request(kubernetes), w.request(kubernetes, withSignatures)
	wantCheckToFail := func(request PlanOptions, part string) {
		t.Helper()
		_, err := w.app.CheckLock(t.Context(), request)
		w.wantFailedCheck(err, part)
	}

	w.lockAndDiff(LockOptions{PlanOptions: plain})
	wantCheckToFail(signed, "signatures not carried -> carried")
	w.lockAndDiff(LockOptions{PlanOptions: signed, Keep: true})
	wantCheckToFail(plain, "signatures carried -> not carried")
	_, err := w.app.CheckLock(t.Context(), signed)
	w.check(err)

	w.upstream.Attach(w, "kube-proxy", img.Top, oci.SigTag, "of the index", "by another key")
	wantCheckToFail(signed, "the signatures of 1 image changed")
	if changes := w.lockAndDiff(LockOptions{PlanOptions: signed, Keep: true}); changes != "" {
		t.Errorf("--keep changes %s", changes)
	}
	if changes := w.lockAndDiff(LockOptions{PlanOptions: signed}); !strings.Contains(changes, proxy+" 2 signatures") {
		t.Errorf("the changes are %q", changes)
	}

	signed.Flags.Arch = []string{"amd64", "arm64"}
	changes := w.lockAndDiff(LockOptions{PlanOptions: signed, Keep: true})
	if !strings.Contains(changes, "3 signatures") {
		t.Errorf("with another architecture, the changes are %q", changes)
	}
}

func TestAnEditedSignatureIsRefused(t *testing.T) {
	w, img := newSignedWorld(t)
	w.lockAndDiff(LockOptions{PlanOptions: w.request(kubernetes, withSignatures)})
	locked := w.read(lock.FileName)

	subject := img.Variants[0].Manifest.Digest.Hex + "\n        kind"
	for _, edit := range [][3]string{
		{"artifactType: application", "artifactType: text", "does not match"},
		{"kind: sig", "kind: ../other", "lacks its digests or its kind"},
		{"formatVersion: 3", "formatVersion: 1", "format 1 has no signatures"},
		{"noSignatures: true", "noSignatures: false", "do not agree"},
		{subject, strings.Repeat("0", 64) + "\n        kind", "signature"},
	} {
		w.write(lock.FileName, strings.Replace(locked, edit[0], edit[1], 1))
		_, err := w.app.Pack(t.Context(), PackOptions{PlanOptions: w.options(""), Output: bundle.DefaultName})
		w.wantError(err, edit[2])
	}
}

func TestADeltaHasOnlyNewSignatures(t *testing.T) {
	w, img := newSignedWorld(t)
	request := w.request(kubernetes, withSignatures)
	w.lockAndDiff(LockOptions{PlanOptions: request})
	w.pack(PackOptions{PlanOptions: request})
	w.check(os.Rename(lock.FileName, "old.lock"))

	w.upstream.Attach(w, "kube-proxy", img.Top, oci.AttTag, "a new attestation")
	for _, base := range []string{bundle.DefaultName, "old.lock"} {
		w.pack(PackOptions{PlanOptions: request, Output: "delta.tar", Since: []string{base}})
		delta := w.read("delta.tar")
		if !strings.Contains(delta, "a new attestation") || strings.Contains(delta, "an SBOM") {
			t.Errorf("the delta of %s has the wrong layers", base)
		}
	}

	site := registrytest.Start(t)
	for _, path := range []string{bundle.DefaultName, "delta.tar"} {
		push := PushOptions{Bundles: []string{path}, Registry: request.Registry, DryRun: true}
		push.Site.Registry = site.URL
		_, err := w.app.Push(t.Context(), push)
		w.check(err)
		if _, found := site.Get("kube-proxy", "manifests/sha256-"+img.Top.Digest.Hex+".att"); found {
			t.Error("a dry run wrote a tag")
		}

		push.DryRun = false
		_, err = w.app.Push(t.Context(), push)
		w.check(err)
	}

	w.wantOnConsole("cosign finds no attestation or other referrer for " + site.Host + "/kube-proxy:" + kubernetes)
	tagged, _ := site.Get("kube-proxy", "manifests/"+kubernetes)
	if oci.Sum(tagged) != img.Variants[0].Manifest.Digest {
		t.Errorf("the tag points at %s", tagged)
	}
}
