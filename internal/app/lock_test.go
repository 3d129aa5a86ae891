package app

import (
	"bytes"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/input"
)

func (w *world) lock(o LockOptions) lock.Changes {
	w.Helper()
	changes, err := w.app.Lock(w.Context(), o)
	w.check(err)
	return changes
}

func TestALockFollowsATagOnlyWhenTold(t *testing.T) {
	w := newWorld(t)
	_, err := w.app.CheckLock(t.Context(), w.request(kubernetes))
	w.wantFailedCheck(err, "there is no imgprep.lock")

	w.lock(LockOptions{PlanOptions: w.request(kubernetes)})
	written := w.read(lock.FileName)
	_, err = w.app.CheckLock(t.Context(), w.options(""))
	w.check(err)

	w.moveProxysTag()
	moved, err := w.app.CheckLock(t.Context(), w.options(""))
	w.wantFailedCheck(err, "1 tag moved")
	if len(moved.Changed) != 1 || moved.Changed[0].Name != proxy {
		t.Errorf("the check reports %+v", moved)
	}

	w.lock(LockOptions{PlanOptions: w.options(""), Keep: true})
	if w.read(lock.FileName) != written {
		t.Error("--keep changed the lock")
	}

	if changes := w.lock(LockOptions{PlanOptions: w.options("")}); !slices.Equal(changes.Changed, moved.Changed) {
		t.Errorf("the new lock reports %+v", changes)
	}
}

func TestCheckLockSeesAChangedRequestAndADeletedTag(t *testing.T) {
	w := newWorld(t)
	w.lock(LockOptions{PlanOptions: w.request(kubernetes)})
	w.upstream.SetFault(func(rw http.ResponseWriter, req *http.Request, _ http.Handler) { http.NotFound(rw, req) })

	offline := w.options("")
	offline.Registry.Offline = true
	_, err := w.app.CheckLock(t.Context(), offline)
	w.check(err)

	_, err = w.app.CheckLock(t.Context(), w.options("role: worker"))
	w.wantFailedCheck(err, "no longer matches your settings")

	moved, err := w.app.CheckLock(t.Context(), w.options(""))
	w.wantFailedCheck(err, "8 tags moved")
	if moved.Changed[0].To != "nothing" {
		t.Errorf("the check reports %+v", moved)
	}
}

func TestOnlyCoverImagesAreLeftOut(t *testing.T) {
	w := newWorld(t)
	w.upstream.Add(t, ocitest.Spec{Name: sandbox, Arches: []string{"amd64"}})

	var piped bytes.Buffer
	options := LockOptions{PlanOptions: w.options("k8s: v1.34.3, arch: [amd64, arm64]"), Stdout: &piped}
	options.LockPath = "-"
	w.lock(options)

	l, err := lock.Parse("piped", piped.Bytes())
	w.check(err)
	for _, want := range []lock.LeftOut{
		{Name: "registry.k8s.io/pause:3.8", Why: "not found"},
		{Name: sandbox, Arch: "arm64", Why: "not built for this architecture"},
	} {
		if !slices.Contains(l.LeftOut, want) {
			t.Errorf("%+v is not among %+v", want, l.LeftOut)
		}
	}
	w.wantOnConsole("warning: an optional image is left out: registry.k8s.io/pause:3.8")

	_, err = w.app.Lock(t.Context(), LockOptions{PlanOptions: w.request(kubernetes, "image: 'example.com/absent:1'")})
	w.wantError(err, "example.com/absent:1: ")
	if input.Exists(lock.FileName) {
		t.Error("a lock without a required image was written")
	}
}

func TestAFailureToAskIsNoAbsence(t *testing.T) {
	for status, leftOut := range map[int]bool{http.StatusForbidden: true, http.StatusBadRequest: false} {
		w := newWorld(t)
		w.upstream.SetFault(func(rw http.ResponseWriter, req *http.Request, next http.Handler) {
			if strings.HasSuffix(req.URL.Path, "/pause/manifests/3.8") {
				rw.WriteHeader(status)
				return
			}
			next.ServeHTTP(rw, req)
		})

		_, err := w.app.Lock(t.Context(), LockOptions{PlanOptions: w.options("k8s: v1.34.3, arch: amd64")})
		if (err == nil) != leftOut {
			t.Errorf("status %d: %v", status, err)
		}
	}
}

func TestDiffTakesTheNodeSettingsOfTheOtherSide(t *testing.T) {
	w := newWorld(t)
	w.lock(LockOptions{PlanOptions: w.options("k8s: v1.34.3, arch: arm64, role: worker, runtime: containerd@1.6.20")})
	w.write("v1.34.2", w.read(lock.FileName))

	for to, want := range map[string][]string{
		"v1.34.3": nil,
		"v1.34.2": nil, // a file
		"v1.34.1": {
			"~ kubernetes v1.34.3 -> v1.34.1",
			"~ kubeadm v1.34.3 -> v1.34.1",
			"~ registry.k8s.io/kube-proxy v1.34.3 -> v1.34.1",
		},
	} {
		changes, err := w.app.Diff(t.Context(), DiffOptions{PlanOptions: w.options(""), From: lock.FileName, To: to})
		w.check(err)
		if !slices.Equal(changes.Lines(), want) {
			t.Errorf("%s: got %q", to, changes.Lines())
		}
	}
}
