package compat

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// format2 has a directory for each thing that needs that format, with a request, its lock and its bundle.
var format2 = filepath.Join(repositoryRoot, "testdata", "format2")

// eachFormat2Fixture gives each a world, with the fixture in old/.
func eachFormat2Fixture(t *testing.T, test func(*testing.T, *world)) {
	fixtures, err := os.ReadDir(format2)
	check(t, err)

	for _, fixture := range fixtures {
		t.Run(fixture.Name(), func(t *testing.T) {
			w := newWorld(t)
			check(t, os.CopyFS(w.path("old"), os.DirFS(filepath.Join(format2, fixture.Name()))))
			test(t, w)
		})
	}
}

func TestFormat2Opens(t *testing.T) {
	eachFormat2Fixture(t, func(t *testing.T, w *world) {
		w.require(0, today(t), "imgprep verify old/bundle.tar")
		w.require(0, today(t), "imgprep load old/bundle.tar "+knownSandbox)
		w.require(0, today(t), "imgprep check --bundle old/bundle.tar")

		check(t, os.Mkdir(w.path("new"), 0o755))
		w.require(0, today(t), "imgprep pack -o new/bundle.tar "+movedTags+"--lock old/imgprep.lock")
		requireEqualFiles(w, "new", "old")
	})
}

func TestAnOlderReleaseRefusesFormat2ByItsNumber(t *testing.T) {
	first := releases[0].build(t)
	commands := []string{"verify old/bundle.tar", "load old/bundle.tar", "pack --lock old/imgprep.lock"}

	eachFormat2Fixture(t, func(t *testing.T, w *world) {
		for _, command := range commands {
			said := string(w.require(2, first, "imgprep "+command).stderr)
			if !strings.Contains(said, "format version 2") {
				t.Errorf("%s says: %s", command, said)
			}
		}
	})
}
