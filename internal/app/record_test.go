package app

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/verdict"
)

const (
	earlier = "v1.33.4"
	shared  = "example.com/shared:1"
	own     = "example.com/own:1"
)

func (w *world) loadAll(paths ...string) error {
	_, err := w.app.Load(w.Context(), LoadOptions{Paths: paths})
	return err
}

func (w *world) packSide(images string) {
	w.pack(PackOptions{PlanOptions: w.options("addons-only: true, arch: amd64, name: side, " + images),
		Output: "side.tar"})
}

// newMonthsWorld has loaded old.tar, side.tar and new.tar. The first two share an image.
func newMonthsWorld(t *testing.T) *world {
	w := newWorld(t)
	w.publish(earlier)
	w.upstream.Add(w, ocitest.Spec{Name: shared})
	w.upstream.Add(w, ocitest.Spec{Name: own})

	w.pack(PackOptions{PlanOptions: w.request(earlier, "image: "+shared), Output: "old.tar"})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), Output: "new.tar"})
	w.packSide("image: [" + shared + ", " + own + "]")
	w.check(w.loadAll("old.tar"))
	w.write("stale.json", w.read(w.recordPath()))
	w.check(w.loadAll("side.tar", "new.tar"))
	return w
}

func (w *world) recordPath() string {
	return filepath.Join(w.app.StateDir, "loads", "containerd", "record.json")
}

func (w *world) prune(o PruneOptions) []string {
	w.Helper()
	pruned, err := w.app.Prune(w.Context(), o)
	w.check(err)
	return pruned.Removed
}

func (w *world) isReadyByRecord(flags string) bool {
	v, err := w.app.Check(w.Context(), CheckOptions{VerdictOptions: VerdictOptions{PlanOptions: w.options(flags)}})
	return err == nil && v.Answer == verdict.Ready
}

func TestABareCheckDemandsEachCurrentBundle(t *testing.T) {
	w := newMonthsWorld(t)
	if !w.isReadyByRecord("") {
		t.Fatal("the node is not ready")
	}

	w.check(w.runtime.Remove(t.Context(), []runtime.OwnedName{{Name: "registry.k8s.io/kube-proxy:" + earlier}}))
	if !w.isReadyByRecord("") || w.isReadyByRecord("k8s: 1.33") {
		t.Error("the replaced bundle counts just under its version")
	}

	w.check(w.runtime.Remove(t.Context(), []runtime.OwnedName{{Name: own}}))
	if w.isReadyByRecord("") || w.isReadyByRecord("k8s: 1.34") {
		t.Error("the side bundle is not demanded")
	}
}

func TestABadRecordIsNeverReadyAndPrunesNoMore(t *testing.T) {
	for name, spoil := range map[string]func(w *world){
		"whole": func(*world) {},
		"lost":  func(w *world) { w.check(os.RemoveAll(w.app.StateDir)) },
		"cut":   func(w *world) { w.check(os.Truncate(w.recordPath(), 100)) },
		"stale": func(w *world) { w.write(w.recordPath(), w.read("stale.json")) },
		"altered": func(w *world) {
			w.write(w.recordPath(), strings.ReplaceAll(w.read(w.recordPath()), "side", "sidf"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newMonthsWorld(t)
			spoil(w)
			if w.isReadyByRecord("") != (name == "whole") {
				t.Error("the check is wrong")
			}

			removed := w.prune(PruneOptions{Keep: []string{"new.tar"}})
			if !slices.Contains(removed, "registry.k8s.io/kube-proxy:"+earlier) || slices.Contains(removed, shared) ||
				slices.Contains(removed, own) {
				t.Errorf("prune removed %v", removed)
			}
			if w.isReadyByRecord("") != (name == "whole") {
				t.Error("the prune has hidden that the record lacks the side bundle")
			}

			if w.check(w.loadAll("side.tar")); !w.isReadyByRecord("") {
				t.Error("loading again has not mended the record")
			}
		})
	}
}

func TestASharedImageGoesWithItsLastBundle(t *testing.T) {
	w := newMonthsWorld(t)
	w.prune(PruneOptions{Keep: []string{"new.tar"}})

	w.packSide("image: " + own)
	if removed := w.prune(PruneOptions{Keep: []string{"side.tar"}}); !slices.Contains(removed, shared) {
		t.Errorf("got %v", removed)
	}
	if removed := w.prune(PruneOptions{Keep: []string{"new.tar"}, All: true}); !slices.Contains(removed, own) {
		t.Errorf("got %v", removed)
	}
	if !w.isReadyByRecord("") {
		t.Error("the retired bundle is still demanded")
	}
}

func TestImagesOfAnEarlierReleaseAreAdoptedByTheirSuccessors(t *testing.T) {
	w := newMonthsWorld(t)
	claims, _ := w.runtime.Claims(t.Context())
	for i := range claims {
		claims[i].Bundles = map[string]int{"cluster": 0, "side": 0}
	}
	w.check(w.runtime.Reclaim(t.Context(), claims))
	w.check(os.RemoveAll(w.app.StateDir))

	status, err := w.app.Status(t.Context(), RuntimeOptions{})
	if w.check(err); len(status.Bundles) > 0 || len(status.Receipt().Receipt.Held) != len(status.Adopted) {
		t.Errorf("got %+v", status)
	}

	if !slices.ContainsFunc(status.Adopted, func(img load.HeldImage) bool { return img.Name == own }) {
		t.Errorf("got %+v", status.Adopted)
	}

	removed := w.prune(PruneOptions{Keep: []string{"new.tar"}})
	if !slices.Contains(removed, "registry.k8s.io/kube-proxy:"+earlier) || slices.Contains(removed, own) {
		t.Errorf("got %v", removed)
	}
	if w.wantOnConsole(own); !w.isReadyByRecord("") {
		t.Error("the kept bundle is not recorded")
	}
}

func TestANameWithTwoContentsIsRefused(t *testing.T) {
	w := newMonthsWorld(t)
	w.moveProxysTag()
	w.packSide("image: " + proxy)

	w.wantFailedCheck(w.loadAll("new.tar", "side.tar"), "new.tar and side.tar have different content named "+proxy)
	w.wantFailedCheck(w.loadAll("side.tar"), "side.tar and the loaded bundle cluster")
	if !w.isReadyByRecord("") {
		t.Error("a refused load has changed the node")
	}

	_, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{"side.tar"}, Replace: true})
	if w.check(err); w.isReadyByRecord("") {
		t.Error("the node is ready without one of its images")
	}
}

func TestAnUpgradePathIsRetiredStepByStep(t *testing.T) {
	w := newWorld(t)
	w.publish(earlier)
	w.pack(PackOptions{PlanOptions: w.request("[" + earlier + ", " + kubernetes + "]")})
	w.check(w.loadAll("bundle.tar"))

	_, err := w.app.Prune(t.Context(), PruneOptions{Kubernetes: []string{"1.32"}})
	w.wantError(err, "not among the versions")

	removed := w.prune(PruneOptions{Kubernetes: []string{"1.34"}})
	if !slices.Contains(removed, "registry.k8s.io/kube-proxy:"+earlier) || slices.Contains(removed, proxy) {
		t.Errorf("got %v", removed)
	}
	if !w.isReadyByRecord("") {
		t.Error("the retired step is still demanded")
	}

	for flags, want := range map[string]bool{"": false, "k8s: 1.33": false, "k8s: " + kubernetes: true} {
		o := VerdictOptions{PlanOptions: w.options(flags), Bundles: []string{"bundle.tar"}}
		if v, err := w.app.Check(t.Context(), CheckOptions{VerdictOptions: o}); err != nil || v.OK != want {
			t.Errorf("%q: got %+v, %v", flags, v, err)
		}
	}
}

func TestAnExcludedAddOnIsNeitherLoadedNorDemanded(t *testing.T) {
	w := newWorld(t)
	w.upstream.Add(w, ocitest.Spec{Name: own})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes, "image: "+own)})

	_, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{"bundle.tar"}, Exclude: []string{"*/own"}})
	if w.check(err); slices.Contains(w.runtime.Names(), own) || !w.isReadyByRecord("") {
		t.Errorf("got %v", w.runtime.Names())
	}
}

func TestAnotherBundleHidesNoImageOfKubernetes(t *testing.T) {
	w := newWorld(t)
	w.upstream.Add(w, ocitest.Spec{Name: own})
	w.packSide("k8s: " + kubernetes + ", image: " + own)
	if w.check(w.loadAll("side.tar")); w.isReadyByRecord("k8s: " + kubernetes) {
		t.Error("add-ons answer for Kubernetes")
	}

	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes, "role: worker, name: gpu"), Output: "worker.tar"})
	if w.check(w.loadAll("bundle.tar", "worker.tar")); !slices.Contains(w.runtime.Names(), apiServer) {
		t.Error("a worker's bundle has kept the control plane from being loaded")
	}

	w.check(w.runtime.Remove(t.Context(), []runtime.OwnedName{{Name: apiServer}}))
	if w.isReadyByRecord("") {
		t.Error("a worker's bundle excuses the control plane")
	}
}

func TestALostRecordLetsNoAssumedBundlePrune(t *testing.T) {
	w := newMonthsWorld(t)
	w.check(os.Rename("new.tar", "bundle.tar"))
	w.check(os.RemoveAll(w.app.StateDir))

	_, err := w.app.Prune(t.Context(), PruneOptions{})
	if w.wantError(err, "cannot tell"); w.isReadyByRecord("k8s: " + kubernetes) {
		t.Error("a version hides that the record is lost")
	}
}
