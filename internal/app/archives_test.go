package app

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/archive/archivetest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

const ownImage = "docker.io/site/app:1"

func savedImage(content string) string {
	return string(archivetest.Tar(archivetest.Saved(content, "site/app:1")...))
}

// addOns is a request without Kubernetes.
func (w *world) addOns(keys string) PlanOptions {
	return w.options("addons-only: true, arch: amd64, " + keys)
}

func offline(o PlanOptions) PlanOptions {
	o.Registry.Offline, o.Registry.CacheDir = true, "empty-cache"
	return o
}

func (w *world) tryPack(o PlanOptions) error {
	_, err := w.app.Pack(w.Context(), PackOptions{PlanOptions: o, Output: bundle.DefaultName})
	return err
}

func (w *world) wantHint(err error, part string) {
	w.Helper()
	if hints := strings.Join(hint.Of(err), "\n"); !strings.Contains(hints, part) {
		w.Errorf("want a hint that says %q, and got %v with %q", part, err, hints)
	}
}

func TestAnArchiveIsPackedWithItsIDAndNoRequest(t *testing.T) {
	w := newWorld(t)
	w.write("app.tar", savedImage("a"))
	w.write("app.tar.gz", archivetest.Gzipped(savedImage("a")))
	w.pipe(archivetest.Gzipped(savedImage("a")))
	id := oci.Sum([]byte(archivetest.Saved("a")[1].Data))
	requests := len(w.upstream.Requests())

	for _, path := range []string{"app.tar", "app.tar.gz", "'-'"} {
		l := w.pack(PackOptions{PlanOptions: w.addOns("signatures: true, images-from: " + path)}).Lock
		if img, _ := l.Find(ownImage); img.Platforms[0].Config != id || !img.OwnDigest {
			t.Errorf("%s gives %+v", path, img)
		}
	}

	w.loadBundle()
	if len(w.upstream.Requests()) > requests || !strings.Contains(w.stderr.String(), "not upstream's digest") {
		t.Errorf("got the requests %q, and %s", w.upstream.Requests()[requests:], &w.stderr)
	}
}

func TestALockFollowsItsArchive(t *testing.T) {
	w := newWorld(t)
	w.write("app.tar", savedImage("a"))
	w.lockAndDiff(LockOptions{PlanOptions: w.addOns("images-from: app.tar")})
	_, err := w.app.CheckLock(t.Context(), w.options(""))
	w.check(err)

	w.write("app.tar", savedImage("rebuilt"))
	_, err = w.app.CheckLock(t.Context(), w.options(""))
	w.wantFailedCheck(err, "~ "+ownImage)
	w.wantFailedCheck(w.tryPack(w.options("")), "no longer matches")
	_, err = w.app.Check(t.Context(), CheckOptions{VerdictOptions: VerdictOptions{
		PlanOptions: w.options("images-from: app.tar"),
	}})
	w.wantFailedCheck(err, "no longer matches")

	w.lockAndDiff(LockOptions{PlanOptions: w.options(""), Keep: true})
	w.check(w.tryPack(w.options("")))

	// Without the file, its name is not asked of Docker Hub, and another place may serve.
	w.check(os.Rename("app.tar", "moved.tar"))
	w.wantError(w.tryPack(w.options("")), "locked from app.tar")
	w.check(w.tryPack(w.options("source: moved.tar")))
}

func TestALockSeesThatASourceWasRebuilt(t *testing.T) {
	w := newWorld(t)
	w.write("app.tar", savedImage("a"))
	w.lockAndDiff(LockOptions{PlanOptions: w.addOns("source: app.tar, image: 'site/app:1'")})

	w.write("app.tar", savedImage("rebuilt"))
	_, err := w.app.CheckLock(t.Context(), w.options(""))
	w.wantFailedCheck(err, "1 tag moved")
	w.wantHint(w.tryPack(w.options("")), "app.tar has changed since it was locked")
}

func TestBadArchivesWriteNoBundle(t *testing.T) {
	w := newWorld(t)
	w.write("a.tar", savedImage("a"))
	w.write("b.tar", savedImage("b"))
	w.write("damaged.tar", strings.Replace(savedImage("content"), "content", "cOntent", 1))
	w.write("cut.tar.gz", archivetest.Gzipped(savedImage("a"))[:300])
	w.write("list.txt", ownImage)

	for keys, want := range map[string]string{
		"images-from: [a.tar, b.tar]":     "have different images named " + ownImage,
		"images-from: damaged.tar":        "damaged.tar is damaged: the layer",
		"images-from: cut.tar.gz":         "cut.tar.gz is cut short",
		"image: 'docker-archive:a.tar'":   "skopeo's way",
		"image: a.tar":                    "is a file",
		"image: 'a:1', source: list.txt":  "is not an archive",
		"image: 'a:1', source: other.tar": "no such file",
	} {
		w.wantError(w.tryPack(w.addOns(keys)), want)
	}
	w.wantHint(w.tryPack(w.addOns("source: a.tar, image: 'site/app:1@sha256:"+strings.Repeat("0", 64)+"'")),
		"name it by its tag alone")

	if input.Exists(bundle.DefaultName) {
		t.Error("a bundle was written")
	}

	_, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{"a.tar"}})
	w.wantHint(err, "imgprep pack --addons-only --images-from a.tar")
}

func TestBundlesAreCutAndCombinedOffline(t *testing.T) {
	w, _ := newSignedWorld(t)
	request := w.request(kubernetes, withSignatures)
	whole := w.pack(PackOptions{PlanOptions: request, Output: "whole.tar", PartSize: 8192})

	cut := w.pack(PackOptions{
		PlanOptions: offline(w.request(kubernetes, withSignatures, "role: worker", "source: whole.tar")),
		Output:      "worker.tar",
	})
	changes := lock.Diff(whole.Lock, cut.Lock)
	if !slices.Contains(changes.Removed, apiServer) || len(changes.Changed)+len(changes.Added) > 0 {
		t.Errorf("got %q", changes.Lines())
	}

	// What the packer of one could not see stays a doubt, and its pods' spellings stay.
	w.upstream.Add(t, ocitest.Spec{Name: ownImage})
	w.write("pod.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{image: 'site/app:1'}]}}"+
		"\n---\n{apiVersion: widgets.io/v1, kind: Widget, metadata: {name: w}, spec: {}}")
	w.pack(PackOptions{PlanOptions: w.addOns("manifests: pod.yaml"), Output: "addons.tar"})

	both := w.pack(PackOptions{PlanOptions: offline(w.addOns("images-from: [worker.tar, addons.tar]"))}).Lock
	own, _ := both.Find(ownImage)
	if len(both.Images) != len(cut.Lock.Images)+1 || len(both.Doubts) != 1 || len(own.Spellings) != 1 {
		t.Errorf("got %+v", both)
	}

	// The source may be the only copy of what is left out.
	w.wantError(w.tryPack(offline(w.addOns("source: bundle.tar, image: 'site/app:1'"))), "bundle.tar")
}

func TestABundleBringsItsArchitectures(t *testing.T) {
	w := newWorld(t)
	const other = "docker.io/site/other:1"
	for _, name := range []string{ownImage, other} {
		w.upstream.Add(t, ocitest.Spec{Name: name, Arches: []string{"amd64", "arm64"}})
	}
	request := "addons-only: true, image: ['" + ownImage + "', '" + other + "'], arch: "
	whole := w.pack(PackOptions{
		PlanOptions: w.options(request + "[amd64, arm64], image-arch: 'docker.io/site/other=arm64'"), Output: "two.tar",
	})
	w.pack(PackOptions{PlanOptions: w.options(request + "arm64"), Output: "arm.tar"})

	again := w.pack(PackOptions{PlanOptions: offline(w.options("addons-only: true, images-from: two.tar"))})
	for i, entry := range again.Lock.Images {
		if !reflect.DeepEqual(entry.Platforms, whole.Lock.Images[i].Platforms) {
			t.Errorf("got %+v", entry)
		}
	}

	w.wantHint(w.tryPack(offline(w.addOns("images-from: arm.tar"))), "limit --arch to arm64")
	w.wantError(w.tryPack(offline(w.addOns("images-from: two.tar, signatures: true"))), "packed without them")
}
