package crio

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/cri"
	"github.com/imgprep/imgprep/internal/node/runtime/cri/critest"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/resolver"
)

func TestConforms(t *testing.T) {
	kinds := map[string]func(*fakeCRIO){
		"by a pull":                   func(*fakeCRIO) {},
		"a release that takes no pin": func(f *fakeCRIO) { f.version = "1.27.0" },
		"by podman": func(f *fakeCRIO) {
			f.version = "1.17.0"
			f.installPodman()
		},
	}
	for name, setUp := range kinds {
		empty := func(t *testing.T) (runtime.Runtime, runtimetest.Tool) {
			f := startCRIO(t, nil)
			setUp(f)
			return f.open().Runtime, runtimetest.Tool{Names: f.names, Tag: f.tag, MakeContainer: f.runContainer}
		}
		t.Run(name, func(t *testing.T) {
			runtimetest.Conform(t, runtimetest.Subject{Empty: empty, RunsContainers: true})
		})
	}
}

func TestNewFailsWithCRI(t *testing.T) {
	for _, method := range []string{"ImageService/ImageFsInfo", "RuntimeService/Status"} {
		server := critest.Start(t, critest.Config{Name: "cri-o", Version: "1.34.0"})
		server.Fail(method, errors.New("out of order"))

		client, err := cri.Dial(t.Context(), server.Socket)
		must(t, err)
		defer client.Close()

		_, err = New(t.Context(), client, Options{StateDir: t.TempDir()})
		wantError(t, err, "out of order", "the runtime's log")
	}
}

func TestLoadSaysWhichFilesItWrites(t *testing.T) {
	f := startCRIO(t, nil)
	want := []load.File{
		{Path: f.path(crioConfDir + "/" + pinFileName), Purpose: "pins the images"},
		{Path: f.path(registriesDir + "/" + routeFileName), Purpose: "has CRI-O pull from the bundle", Temporary: true},
	}

	b := bundletest.Open(t, bundletest.Write(t, bundleOf(app)))
	planned, err := load.Load(t.Context(), f.open().Runtime, runtimetest.Alone(b), load.Options{DryRun: true})
	must(t, err)
	wantEqual(t, "a dry run", planned.Files, want)
	f.wantUntouched()

	wantEqual(t, "the load", f.open().load(bundleOf(app)).Files, want)

	var reloads int
	f.locked(func() { reloads = f.reloads })
	wantEqual(t, "a second load", f.open().load(bundleOf(app)).Files, []load.File(nil))
	f.locked(func() { wantEqual(t, "reloads after a second load", f.reloads, reloads) })
}

func TestAPipeLeavesNoFile(t *testing.T) {
	f := startCRIO(t, nil)
	data, err := os.ReadFile(bundletest.Write(t, bundleOf(app)))
	must(t, err)

	f.watch(func(step string) {
		if spools, _ := filepath.Glob(f.path("state/layers*")); step == "layer" && len(spools) > 0 {
			t.Errorf("a kill would leave %q", spools)
		}
	})

	_, err = load.Load(t.Context(), f.open().Runtime, runtimetest.Alone(bundletest.Pipe(t, data)), load.Options{})
	must(t, err)
	f.wantNames(app)
}

func TestAnImageWithoutItsDigestGetsIt(t *testing.T) {
	f := startCRIO(t, nil)
	f.open().load(bundleOf(app))
	names := f.names()
	f.locked(func() {
		for _, img := range f.images {
			img.digests = nil
		}
	})

	result := f.open().load(bundleOf(app))
	wantEqual(t, "the action", result.Images[0].Action, load.Updated)
	wantEqual(t, "the names", f.names(), names)
}

func TestAnotherEntryOfTheIndex(t *testing.T) {
	for _, arch := range []string{"arm64", "amd64", "s390x"} {
		spec := bundleOf(app)
		if arch == spec.Arch[0] {
			continue
		}

		f := startCRIO(t, nil)
		f.picksArch = arch
		f.open().load(spec)

		spec.Members[0].ByDigest = true
		_, err := f.open().tryLoad(spec)
		wantError(t, err, "wants another entry of the index", "name the image by its tag")
	}
}

func TestADeltaWhoseBaseCRIODoesNotKnowByItsBlob(t *testing.T) {
	base, delta := bundleOf(), bundleOf()
	base.Members = append(base.Members, bundletest.Member(other, resolver.Extra, "shared"))
	delta.Members = append(delta.Members, bundletest.Member(app, resolver.Extra, "shared", "new"))
	delta.Since = &base

	f := startCRIO(t, map[string]string{registriesConf: usersRegistries})
	before := f.registrySettings()
	f.open().load(base)

	// So it is after `podman load`, which unpacks the archive's layers first.
	f.locked(func() {
		for i := range f.layers {
			f.layers[i].BlobDigest = f.layers[i].DiffID
		}
		must(t, f.save())
	})

	_, err := f.open().tryLoad(delta)
	wantError(t, err, "lacks what it builds on", "--since")
	wantEqual(t, "IsNo", hint.IsNo(err), true)
	wantEqual(t, "the name is made", slices.Contains(f.names(), app), false)
	f.wantRegistries(before)
}

func TestSignaturePolicy(t *testing.T) {
	f := startCRIO(t, map[string]string{registriesConf: usersRegistries})
	before := f.registrySettings()

	f.brokenPolicy = "no policy.json file found"
	_, err := f.open().tryLoad(bundleOf(app))
	wantError(t, err, "CRI-O cannot pull any image: no policy.json", "signature policy")
	f.wantRegistries(before)

	f.brokenPolicy, f.rejected = "", ref.Split(app).Repo
	_, err = f.open().tryLoad(bundleOf(app))
	wantError(t, err, "signature policy rejects "+app, "must accept example.com/team/app")
	f.wantRegistries(before)
}

func TestLostLayers(t *testing.T) {
	large := strings.Repeat(".", 2*emptyTarSize)
	cases := []struct {
		name string
		lose func(f *fakeCRIO, layerID string) error
		// repairable: a load restores the image.
		repairable bool
	}{
		{name: "the directory", lose: func(f *fakeCRIO, id string) error { return os.RemoveAll(f.diffDir(id)) }},
		{name: "the files", lose: func(f *fakeCRIO, id string) error { return os.Remove(f.diffDir(id) + "/usr") }},
		{
			name: "the record", repairable: true,
			lose: func(f *fakeCRIO, id string) error {
				f.layers = slices.DeleteFunc(f.layers, func(layer layerRecord) bool { return layer.ID == id })
				return f.save()
			},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			spec := bundleOf()
			spec.Members = append(spec.Members,
				bundletest.Member(app, resolver.Extra, large, "app"),
				bundletest.Member(other, resolver.Extra, large, "other"))

			f := startCRIO(t, nil)
			rt := f.open()
			rt.load(spec)

			layers, _ := rt.store.read().chain(f.find(app).GetId())
			f.locked(func() { must(t, c.lose(f, layers[1].ID)) })

			for name, want := range map[string]bool{app: true, other: true, sandbox: false} {
				answer, err := rt.Prove(t.Context(), name)
				must(t, err)
				wantEqual(t, name+" is incomplete", answer.Image.Incomplete, want)
			}

			_, err := rt.tryLoad(spec)
			if c.repairable {
				must(t, err)
				return
			}
			for _, holder := range []string{app, other} {
				wantError(t, err, "has lost its layers", f.find(holder).GetId()[:13])
			}
		})
	}
}

func TestALayerOfAnotherStoreIsNotLost(t *testing.T) {
	f := startCRIO(t, nil)
	rt := f.open()
	rt.load(bundleOf(app))

	f.locked(func() {
		f.layers = nil
		must(t, f.save())
		f.images = append(f.images, &fakeImage{imageRecord: imageRecord{ID: "0123456789abcdef"}})
	})

	answer, err := rt.Prove(t.Context(), app)
	must(t, err)
	wantEqual(t, "incomplete", answer.Image.Incomplete, false)
}
