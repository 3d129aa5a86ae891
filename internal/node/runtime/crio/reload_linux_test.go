package crio

import (
	"os"
	"testing"
	"time"
)

const (
	mine        = crioConfDir + "/10-mine.conf"
	runcHandler = "[crio.runtime.runtimes.runc]\nruntime_path = '/usr/bin/runc'\n"
)

func TestReloadsThatAreRefused(t *testing.T) {
	edit := func(content string) func(*fakeCRIO) {
		return func(f *fakeCRIO) {
			f.write(mine, content)
			f.touch(mine)
		}
	}

	cases := []struct {
		name string
		// file is a drop-in that the daemon starts with.
		file   string
		change func(*fakeCRIO)
		says   string
	}{
		{name: "a proxy", change: func(f *fakeCRIO) { f.program = "socat" }, says: "is socat, not crio"},
		{name: "an old release", change: func(f *fakeCRIO) { f.version = "1.17.5" }, says: "before v1.18.0"},
		{name: "no settings", change: func(f *fakeCRIO) { f.hidesSettings = true }, says: "does not " +
			"report its settings"},
		{name: "a broken file", change: edit("[crio"), says: "10-mine.conf cannot be read"},
		{name: "an edit", change: edit("[crio.image]\npause_image = 'a.test/p:1'"), says: "its pause_image"},
		{
			name: "a setting that was taken out", file: "[crio.runtime]\nseccomp_profile = '/strict.json'",
			change: edit(""), says: "its seccomp_profile",
		},
		{
			name: "another binary for a handler", file: runcHandler,
			change: edit("[crio.runtime.runtimes.runc]\nruntime_path = '/absent'"), says: "its runtimes.runc",
		},
		{
			name: "a handler that was taken out", file: "[crio.runtime.runtimes.kata]\nruntime_type = 'vm'",
			change: edit(""), says: "its runtimes.kata",
		},
		{
			name: "the sandbox image by a flag", says: "its pause_image",
			change: func(f *fakeCRIO) {
				f.write(crioConf, "")
				f.flags = []string{"--pause-image", sandbox}
			},
		},
		{
			name: "pins by a flag", says: "its pinned_images",
			change: func(f *fakeCRIO) {
				f.flags = []string{"--pinned-images=mine"}
				f.locked(func() { f.live.Crio.Image.PinnedImages = []string{"mine"} })
			},
		},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := startCRIO(t, map[string]string{mine: c.file})
			c.change(f)

			_, err := f.open().tryLoad(bundleOf(app))
			wantError(t, err, c.says, "imgprep serve")
			f.wantUntouched()
		})
	}
}

func TestHarmlessEditsAndFlags(t *testing.T) {
	f := startCRIO(t, map[string]string{mine: runcHandler})
	f.flags = []string{"--pause-image", sandbox, "--log-level=debug"}
	f.write(mine, runcHandler+"[crio.runtime.runtimes.added]\nruntime_path = '/usr/bin/added'\n")
	f.touch(mine)

	f.open().load(bundleOf(app))
}

func TestAnEditBetweenOpeningAndLoading(t *testing.T) {
	f := startCRIO(t, nil)
	before := f.registrySettings()

	rt := f.open()
	f.write(mine, "[crio.image]\npause_image = 'a.test/p:1'")

	_, err := rt.tryLoad(bundleOf(app))
	wantError(t, err, "its pause_image", "restart it")
	f.locked(func() { wantEqual(t, "reloads", f.reloads, 0) })
	f.wantRegistries(before)
}

func TestLoadedImagesNeedNoReload(t *testing.T) {
	f := startCRIO(t, nil)
	f.open().load(bundleOf(app))

	f.program = "socat"
	f.open().load(bundleOf(app))
}

// A distribution may build CRI-O with its own defaults, which a reload then keeps.
func TestOwnPinsAreNoEdit(t *testing.T) {
	f := startCRIO(t, map[string]string{crioConf: ""})
	f.builtInSandbox = sandbox
	f.restart()

	started := time.Now().Add(-time.Minute)
	for _, path := range []string{crioConf, crioConfDir, socketFile} {
		must(t, os.Chtimes(f.path(path), started, started))
	}

	f.open().load(bundleOf(app))
	f.open().load(bundleOf(app, "quay.io/lab/other:1"))
}
