package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// format2 holds a lock with an image for just one of its two architectures, and its bundle.
var format2 = filepath.Join(repositoryRoot, "testdata", "format2")

func newFormat2World(t *testing.T) *world {
	w := newWorld(t)
	check(t, os.CopyFS(w.path("old"), os.DirFS(format2)))
	return w
}

func TestFormat2Opens(t *testing.T) {
	w := newFormat2World(t)
	w.require(0, today(t), "imgprep verify old/bundle.tar")
	w.require(0, today(t), "imgprep load old/bundle.tar "+knownSandbox)
	w.require(0, today(t), "imgprep check --bundle old/bundle.tar")

	check(t, os.Mkdir(w.path("new"), 0o755))
	w.require(0, today(t), "imgprep pack -o new/bundle.tar "+movedTags+"--lock old/imgprep.lock")
	requireEqualFiles(w, "new", "old")
}

func TestAnOlderReleaseRefusesFormat2ByItsNumber(t *testing.T) {
	first := releases[0].build(t)
	w := newFormat2World(t)

	for _, command := range []string{"verify old/bundle.tar", "load old/bundle.tar", "pack --lock old/imgprep.lock"} {
		if said := string(w.require(2, first, "imgprep "+command).stderr); !strings.Contains(said, "format version 2") {
			t.Errorf("%s says: %s", command, said)
		}
	}
}
