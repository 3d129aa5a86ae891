package app

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const oldAddOn, newAddOn = "example.com/app:1", "example.com/app:2"

func (w *world) onlyAddOn(name string, more ...string) PlanOptions {
	w.upstream.Add(w, ocitest.Spec{Name: name})
	return w.options(strings.Join(append(more, "addons-only: true", "arch: amd64", "image: '"+name+"'"), ", "))
}

func (w *world) packAndLoadAs(path string, o PlanOptions) {
	w.Helper()
	w.pack(PackOptions{PlanOptions: o, Output: path})

	_, err := w.app.Load(w.Context(), LoadOptions{Paths: []string{path}})
	w.check(err)
}

func TestAddOnsOnlyNeedsAnAddOn(t *testing.T) {
	w := newWorld(t)
	_, err := w.app.List(t.Context(), w.options("addons-only: true"))
	w.wantError(err, "no add-on image")

	w.write("cover.yaml", `{apiVersion: a.io/v1, kind: A, metadata: {name: a}, spec: {image: "example.com/none:1"}}`)
	_, err = w.app.Lock(t.Context(), LockOptions{PlanOptions: w.options("addons-only: true, manifests: cover.yaml")})
	w.wantError(err, "nothing to lock")
}

func TestALockOfAddOnsOnly(t *testing.T) {
	w := newWorld(t)
	w.lock(LockOptions{PlanOptions: w.onlyAddOn(oldAddOn)})
	text := w.read(lock.FileName)

	_, err := w.app.CheckLock(t.Context(), w.options(""))
	w.check(err)
	_, err = w.app.CheckLock(t.Context(), w.request(kubernetes, "image: '"+oldAddOn+"'"))
	w.wantFailedCheck(err, "~ addons-only true -> false, ~ kubernetes none -> v1.34.3")

	for want, edit := range map[string][2]string{
		"format 1 has no addons-only": {"formatVersion: 3", "formatVersion: 1"},
		"is not an add-on":            {"component: add-on", "component: etcd"},
		"lacks its images, versions":  {"addons-only: true", "addons-only: false"},
	} {
		_, err := lock.Parse(lock.FileName, []byte(strings.Replace(text, edit[0], edit[1], 1)))
		w.wantError(err, want)
	}
}

func TestADeltaOfABaseWithoutVersionsIsStillADelta(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.onlyAddOn(oldAddOn), Output: "addons.tar"})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes, "image: '"+oldAddOn+"'"), Since: []string{"addons.tar"}})

	l, _, err := bundle.OpenLock(t.Context(), w.app.Files, bundle.DefaultName)
	w.check(err)
	if !slices.Equal(l.Since, []string{"add-ons"}) {
		t.Errorf("got %+v", l)
	}

	_, err = w.app.Load(t.Context(), LoadOptions{Paths: []string{bundle.DefaultName}})
	w.wantFailedCheck(err, "is a delta")
}

func TestPreflightOfAddOnsLooksForKubernetesOrSaysSo(t *testing.T) {
	w := newWorld(t)
	w.packAndLoadAs(bundle.DefaultName, w.onlyAddOn(oldAddOn))
	w.write("init.yaml", initConfig)
	w.write("join.yaml", joinConfig)

	w.wantVerdict("an empty host", w.preflight(w.options(""), "init.yaml"), false, finding.ImageMissing)
	noSandbox := w.preflight(w.options(""), "join.yaml")
	w.wantVerdict("no sandbox image", noSandbox, false, finding.ImageMissing, finding.PlanIncomplete)

	w.packAndLoadAs("kubernetes.tar", w.request(kubernetes))
	w.wantVerdict("all is there", w.preflight(w.options(""), "init.yaml"), true)

	if got := w.preflight(w.options("")); got.Answer != verdict.Ready {
		t.Errorf("the record has Kubernetes, and got %+v", got)
	}
	w.check(os.RemoveAll(w.app.StateDir))
	for _, request := range []PlanOptions{w.options(""), w.onlyAddOn(oldAddOn, "k8s: "+kubernetes)} {
		for _, paths := range [][]string{nil, {"join.yaml"}} {
			if got := w.preflight(request, paths...); got.Answer != verdict.NotProved {
				t.Errorf("%v: got %+v", paths, got)
			}
		}
	}

	w.host.Kubeadm, w.host.Kubelet = "", ""
	w.wantVerdict("no programs", w.preflight(w.options(""), "join.yaml"), false,
		finding.KubeadmVersion, finding.KubeletVersion, finding.PlanIncomplete)

	w.useRuntime(func(i *node.Info) { i.SandboxAssumed = true })
	if !hasCode(w.preflight(w.options(""), "init.yaml").Findings, finding.SandboxUnknown) {
		t.Error("an assumed sandbox image leaves no doubt")
	}
}

func TestPruneWithAddOnsOnly(t *testing.T) {
	w := newWorld(t)
	w.packAndLoadAs("old.tar", w.onlyAddOn(oldAddOn))
	w.packAndLoadAs(bundle.DefaultName, w.onlyAddOn(newAddOn))

	pruned, err := w.app.Prune(t.Context(), PruneOptions{DryRun: true})
	w.check(err)
	if !slices.Contains(pruned.Removed, oldAddOn) {
		t.Errorf("would remove %q", pruned.Removed)
	}

	w.packAndLoadAs("kubernetes.tar", w.request(kubernetes))
	for _, keep := range [][]string{nil, {bundle.DefaultName, "old.tar"}} {
		_, err = w.app.Prune(t.Context(), PruneOptions{Keep: keep, All: true})
		w.wantError(err, "only add-ons would be kept")
	}

	_, err = w.app.Prune(t.Context(), PruneOptions{Keep: []string{bundle.DefaultName, "kubernetes.tar"}})
	w.check(err)
	if names := w.runtime.Names(); slices.Contains(names, oldAddOn) || !slices.Contains(names, proxy) {
		t.Errorf("left %q", names)
	}
}
