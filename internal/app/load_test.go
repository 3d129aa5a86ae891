package app

import (
	"slices"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
)

func TestAnUpgradeOnOneHost(t *testing.T) {
	w := newWorld(t)
	w.publish("v1.34.2")
	w.pack(PackOptions{PlanOptions: w.request("v1.34.2"), Output: "old.tar"})
	_, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{"old.tar"}})
	w.check(err)
	if w.opened.StateDir != w.app.StateDir || w.opened.Socket != "" || w.opened.Dockershim {
		t.Errorf("the runtime was opened with %+v", w.opened)
	}

	w.packAndLoad()
	pruned, err := w.app.Prune(t.Context(), PruneOptions{})
	w.check(err)

	const old = "registry.k8s.io/kube-proxy:v1.34.2"
	names := w.runtime.Names()
	if !slices.Contains(pruned.Removed, old) || slices.Contains(names, old) || !slices.Contains(names, proxy) {
		t.Errorf("removed %q, and left %q", pruned.Removed, names)
	}
}

func TestAHostWithoutItsSandboxImageIsLoadedAndNotReady(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.options("k8s: v1.34.3, arch: amd64, as-kubeadm: true")})

	result, err := w.app.Load(t.Context(), LoadOptions{
		Paths:        []string{bundle.DefaultName},
		SandboxImage: "registry.k8s.io/pause:3.10.1",
	})

	w.wantFailedCheck(err, sandbox)
	w.wantOnConsole("warning: --sandbox-image is ignored")
	if result.Ready || !slices.Contains(w.runtime.Names(), apiServer) {
		t.Errorf("got %+v", result)
	}
}

func TestLoadWithAKeyLoadsNothingUntrusted(t *testing.T) {
	w := newWorld(t)
	w.writeKeys("key")
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), Output: "unsigned.tar"})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), Output: "damaged.tar", SigningKey: "key"})
	w.damage("damaged.tar")
	w.pipe(w.read("unsigned.tar"))

	for path, want := range map[string]string{
		"unsigned.tar": "is not signed",
		"-":            "is not signed",
		"damaged.tar":  "does not match its digest",
	} {
		_, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{path}, Keys: Keys{"key.pub"}})
		w.wantFailedCheck(err, want)
	}
	if w.opened.StateDir != "" {
		t.Error("the runtime was opened")
	}
}

func TestPruneKeepsWhatIsMostLikelyNeeded(t *testing.T) {
	const next, nextProxy = "v1.35.0", "registry.k8s.io/kube-proxy:v1.35.0"

	w := newWorld(t)
	w.packAndLoad()
	w.publish(next)
	w.pack(PackOptions{PlanOptions: w.request(next), Output: "delta.tar", Since: []string{bundle.DefaultName}})

	_, err := w.app.Prune(t.Context(), PruneOptions{Keep: []string{"delta.tar"}})
	w.wantError(err, "the delta for Kubernetes v1.35.0 is not loaded")

	_, err = w.app.Load(t.Context(), LoadOptions{Paths: []string{"delta.tar"}})
	w.check(err)
	_, err = w.app.Prune(t.Context(), PruneOptions{})
	w.wantError(err, "bundle.tar is for Kubernetes v1.34.3, and the newer")

	for keep, goes := range map[string]string{"delta.tar": proxy, bundle.DefaultName: nextProxy} {
		pruned, err := w.app.Prune(t.Context(), PruneOptions{Keep: []string{keep}, DryRun: true})
		if err != nil || !slices.Contains(pruned.Removed, goes) {
			t.Errorf("keeping %s gives %+v, %v", keep, pruned, err)
		}
	}
}
