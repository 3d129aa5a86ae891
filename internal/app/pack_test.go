package app

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
)

func TestALockGivesTheSameBundleAfterATagMoves(t *testing.T) {
	w := newWorld(t)
	w.lock(LockOptions{PlanOptions: w.request(kubernetes)})
	w.pack(PackOptions{PlanOptions: w.options("")})

	w.moveProxysTag()
	_, err := w.app.PruneCache(t.Context(), "cache", 0)
	w.check(err)

	var piped strings.Builder
	w.pack(PackOptions{PlanOptions: w.options(""), Output: "-", Stdout: &piped})
	if piped.String() != w.read(bundle.DefaultName) {
		t.Error("the bundles differ")
	}
}

func TestAnOfflinePackMakesNoRequest(t *testing.T) {
	w := newWorld(t)
	options := PackOptions{PlanOptions: w.request(kubernetes), Output: "offline.tar"}
	options.Registry.Offline = true
	_, err := w.app.Pack(t.Context(), options)
	w.wantError(err, "--offline")

	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	requests := len(w.upstream.Requests())
	w.pack(options)
	if len(w.upstream.Requests()) != requests || w.read("offline.tar") != w.read(bundle.DefaultName) {
		t.Error("the cache should give the same bundle, with no request")
	}

	// Each image has an index, a manifest, a config and a layer.
	if usage, err := w.app.CacheUsage(t.Context(), "cache"); err != nil || usage.Blobs != 8*4 {
		t.Errorf("the cache holds %+v (%v)", usage, err)
	}
}

func TestADeltaIsTheSameFromABundleOrItsLock(t *testing.T) {
	w := newWorld(t)
	w.publish("v1.34.2")
	w.pack(PackOptions{PlanOptions: w.request("v1.34.2"), Output: "old.tar"})
	w.lock(LockOptions{PlanOptions: w.request("v1.34.2")})

	whole := w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	delta := w.pack(PackOptions{PlanOptions: w.request(kubernetes), Since: []string{"old.tar"}, Output: "a.tar"})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), Since: []string{lock.FileName}, Output: "b.tar"})

	if delta.Size >= whole.Size || !slices.Equal(delta.Lock.Since, []string{"v1.34.2"}) {
		t.Errorf("%d of %d bytes, since %q", delta.Size, whole.Size, delta.Lock.Since)
	}
	if w.read("a.tar") != w.read("b.tar") {
		t.Error("the deltas differ")
	}

	// A lock that was extracted from the delta gives the whole bundle.
	extracted, err := delta.Lock.Marshal()
	w.check(err)
	w.write(lock.FileName, string(extracted))
	w.pack(PackOptions{PlanOptions: w.options(""), Output: "again.tar"})
	if w.read("again.tar") != w.read(bundle.DefaultName) {
		t.Error("the delta's lock gives another bundle")
	}
}

func TestVerifyRequiresTheSignatureAndTheContent(t *testing.T) {
	w := newWorld(t)
	w.writeKeys("ours")
	w.writeKeys("theirs")
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), SigningKey: "ours"})
	verify := func(keyFile string) error {
		_, err := w.app.Verify(t.Context(), VerifyOptions{
			BundleOptions: BundleOptions{Path: bundle.DefaultName, Keys: Keys{keyFile}},
		})
		return err
	}

	w.check(verify("ours.pub"))
	w.wantFailedCheck(verify("theirs.pub"), "not in theirs.pub")
	w.wantError(verify(""), "no such file")

	w.damage(bundle.DefaultName)
	w.wantFailedCheck(verify("ours.pub"), "does not match its digest")
}

func TestInspectWarnsOfACutBundle(t *testing.T) {
	w := newWorld(t)
	packed := w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	w.check(os.Truncate(bundle.DefaultName, packed.Size-2000))

	b, err := w.app.Inspect(t.Context(), BundleOptions{Path: bundle.DefaultName})
	if err != nil || len(b.Images) != 8 {
		t.Fatalf("got %+v, %v", b, err)
	}
	w.wantOnConsole("warning: bundle.tar is cut short")
}

func TestConnectionOptionsAreChecked(t *testing.T) {
	w := newWorld(t)
	w.write("empty.pem", "no certificate")

	for want, change := range map[string]func(*RegistryOptions){
		"--jobs must be":          func(o *RegistryOptions) { o.Jobs = 0 },
		"--stall-timeout must be": func(o *RegistryOptions) { o.Stall = 0 },
		"empty.pem contains no":   func(o *RegistryOptions) { o.CAFile = "empty.pem" },
	} {
		options := PackOptions{PlanOptions: w.request(kubernetes), Output: bundle.DefaultName}
		change(&options.Registry)

		_, err := w.app.Pack(t.Context(), options)
		w.wantError(err, want)
	}
}
