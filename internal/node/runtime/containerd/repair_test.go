package containerd_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/cri/critest"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

func (f *fixture) proveApp() node.Answer {
	f.t.Helper()
	answer, err := f.rt.Prove(f.t.Context(), app)
	must(f.t, err)
	return answer
}

// snapshotOf must be called under the lock.
func (f *fixture) snapshotOf(img runtime.Import, layer int) *fakeSnapshot {
	return f.snapshots[oci.ChainIDs(img.DiffIDs)[layer].String()]
}

func (f *fixture) forgetSnapshots() {
	for _, snapshot := range f.snapshots {
		snapshot.forgotten = true
	}
}

func TestDamageIsFoundAndMended(t *testing.T) {
	lowerFile := func(f *fixture, img runtime.Import) string { return filepath.Join(f.snapshotOf(img, 0).dir, "file") }

	cases := []struct {
		name   string
		damage func(f *fixture, img runtime.Import)
		want   string
	}{
		{
			name:   "a lower snapshot's directory is lost",
			damage: func(f *fixture, img runtime.Import) { must(f.t, os.RemoveAll(f.snapshotOf(img, 0).dir)) },
			want:   "has lost files",
		},
		{
			name:   "it is emptied",
			damage: func(f *fixture, img runtime.Import) { must(f.t, os.Remove(lowerFile(f, img))) },
			want:   "has lost files",
		},
		{
			name:   "its file is cut short",
			damage: func(f *fixture, img runtime.Import) { must(f.t, os.Truncate(lowerFile(f, img), 1)) },
			want:   "has lost files",
		},
		{
			name:   "the snapshotter has lost its database",
			damage: func(f *fixture, _ runtime.Import) { f.forgetSnapshots() },
			want:   "snapshotter has lost",
		},
		{
			name:   "the config's file is lost",
			damage: func(f *fixture, img runtime.Import) { f.blobs[img.Config.Digest.String()].data = nil },
			want:   "config is lost or damaged",
		},
		{
			name:   "the manifest is corrupt",
			damage: func(f *fixture, img runtime.Import) { f.blobs[img.Manifest.Digest.String()].data[3] ^= 1 },
			want:   "config is lost or damaged",
		},
		{
			name: "a layer that is not unpacked is cut short",
			damage: func(f *fixture, img runtime.Import) {
				clear(f.snapshots)
				blob := f.blobs[img.Layers[1].Digest.String()]
				blob.data = blob.data[:len(blob.data)-1]
			},
			want: "its blob is lost or damaged",
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t)
			img := f.image(app, "base", "program")
			f.load(img)

			f.locked(func() { c.damage(f, img) })
			if got := f.proveApp().Image; !got.Incomplete || !strings.Contains(got.Damage, c.want) {
				t.Fatalf("got %+v, want damage with %q", got, c.want)
			}

			f.load(img)
			wantEqual(t, "damage after a load", f.proveApp().Image.Damage, "")
			wantEqual(t, "current", f.isCurrent(img), true)
		})
	}
}

func TestCorruptBlobIsReplacedBeforeItIsUnpacked(t *testing.T) {
	f := newFixture(t)
	img := f.image(app)
	f.load(img)
	f.locked(func() {
		clear(f.snapshots)
		f.blobs[img.Layers[0].Digest.String()].data[100] ^= 1
	})

	f.load(img)
}

func TestMendedDocumentKeepsItsLabels(t *testing.T) {
	const label = "containerd.io/gc.ref.content.other"
	f := newFixture(t)
	img := f.image(app)
	f.load(img)

	kept := oci.Sum([]byte("kept"))
	f.locked(func() {
		index := f.blobs[img.Top.Digest.String()]
		index.data = nil
		index.labels[label] = kept.String()
		f.blobs[kept.String()] = &fakeBlob{labels: map[string]string{"a": "b"}}
	})
	f.load(img)

	wantEqual(t, "the other blob's labels", f.blobLabels(kept), map[string]string{"a": "b"})
}

func TestForgottenSnapshotUnderAnotherImage(t *testing.T) {
	f := newFixture(t)
	img := f.image(app, "base", "program")
	f.load(img, f.image(other, "base", "tool"))
	f.locked(f.forgetSnapshots)

	err := f.tryLoad(img)

	wantError(t, err, "other images or containers still refer to it")
	wantEqual(t, "is a failed check", hint.IsNo(err), true)
}

func TestOwnSnapshotsAreExaminedWithoutAView(t *testing.T) {
	store := filepath.Join(t.TempDir(), storeName)
	must(t, os.Mkdir(store, 0o700))
	f := fixtureOn(t, startFake(t, critest.Config{Store: store}))
	f.load(f.image(app))
	f.Fail("Snapshots/View", status.Error(codes.Internal, "broken"))

	wantEqual(t, "doubts", f.proveApp().Doubts, nil)
}

func TestFilesThatCannotBeSeenAreADoubt(t *testing.T) {
	cases := map[string]func(f *fixture, root string){
		"no space left": func(f *fixture, _ string) {
			f.Fail("Snapshots/View", status.Error(codes.Unknown, "no space left"))
		},
		"is not visible": func(f *fixture, root string) { must(f.t, os.Remove(filepath.Join(root, databaseName))) },
	}
	for want, hide := range cases {
		t.Run(want, func(t *testing.T) {
			root := t.TempDir()
			f := fixtureOn(t, startFake(t, critest.Config{Store: filepath.Join(root, storeName)}))
			f.load(f.image(app))
			hide(f, root)

			got := f.proveApp()
			if got.Image.Incomplete || len(got.Doubts) != 1 || !strings.Contains(got.Doubts[0].Evidence, want) {
				t.Errorf("got %+v with the doubts %+v", got.Image, got.Doubts)
			}
		})
	}
}

func TestRuntimeClassWithoutBlobs(t *testing.T) {
	const config = `{"sandboxImage": "pause:1", "containerd": {
		"discardUnpackedLayers": true, "runtimes": {"runc": {}, "kata": {"snapshotter": "devmapper"}}}}`
	f := fixtureOn(t, startFake(t, critest.Config{StatusInfo: map[string]string{"config": config}}))
	img := f.image(app)
	f.load(img)
	wantEqual(t, "doubts about a whole image", f.proveApp().Doubts, nil)

	f.deleteBlob(img.Layers[0].Digest)
	wantEqual(t, "doubts about the image", len(f.proveApp().Doubts), 1)

	state, err := f.rt.State(t.Context())
	must(t, err)
	wantEqual(t, "doubts about the settings", len(state.Doubts), 1)
}
