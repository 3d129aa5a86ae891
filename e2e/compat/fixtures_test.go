package compat

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// This test comes before that of the scenarios, which read the fixtures.
func TestRecordsOfTheFormats(t *testing.T) {
	needRecordedPlatform(t)

	eachRelease(t, func(t *testing.T, r *release) {
		w := newWorld(t)
		writeEveryFormat(w, r.build(t))

		if *update {
			check(t, os.RemoveAll(r.fixtures()))
		}

		written := filesIn(t, w.path("out"))
		for _, name := range written {
			checkRecord(t, filepath.Join(r.fixtures(), name), w.read("out/"+name))
		}

		if committed := filesIn(t, r.fixtures()); !slices.Equal(committed, written) {
			t.Errorf("%s holds %q, and the release writes %q", r.fixtures(), committed, written)
		}
	})
}

// writeEveryFormat fills out/ with one of each thing that imgprep writes.
func writeEveryFormat(w *world, b build) {
	w.write("out/imgprep.yaml", w.read("site/imgprep.yaml"))
	const site = " --project out/imgprep.yaml"

	w.require(0, b, "imgprep lock"+site)
	w.require(0, b, "imgprep pack -o out/bundle.tar --cache-dir out/cache"+site)
	w.require(0, b, "imgprep pack -o out/signed.tar --sign keys/packer"+site)
	w.require(0, b, "imgprep pack -o out/parts.tar --split 32KiB"+site)

	w.require(0, b, "imgprep lock --k8s v1.34.3 --lock out/next.lock"+site)
	w.require(0, b, "imgprep pack -o out/delta.tar --since out/bundle.tar --k8s v1.34.3 --lock out/next.lock"+site)

	w.require(2, b, "imgprep pack --cache-dir out/cache "+resumedRequest("small", "cut"))

	w.require(0, b, "imgprep load out/bundle.tar --state-dir out/state --socket $DOCKER "+knownSandbox)
	w.require(0, b, "imgprep load out/bundle.tar --state-dir out/state --socket $CRIO")
}

// resumedRequest adds an image whose one layer the upstream registry serves in the given mode.
func resumedRequest(tag, mode string) string {
	return "--k8s v1.34.2 " + nodes + " --image example.test/resumed:" + tag +
		" --mirror registry.k8s.io=$UPSTREAM,example.test=$UPSTREAM/" + mode
}

// filesIn leaves out the empty files, which only serve to take turns.
func filesIn(t *testing.T, dir string) []string {
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && len(readFile(t, filepath.Join(dir, name))) > 0 {
			names = append(names, name)
		}
		return err
	})

	check(t, err)
	return names
}

func TestAReleasedLockGivesTheSameBytes(t *testing.T) {
	tests := []struct{ name, output, request string }{
		{name: "plain", output: "bundle.tar", request: "--lock old/imgprep.lock"},
		{name: "signed", output: "signed.tar", request: "--project old/imgprep.yaml --sign keys/packer"},
		{name: "parts", output: "parts.tar", request: "--lock old/imgprep.lock --split 32KiB"},
		{name: "delta of a bundle", output: "delta.tar", request: "--lock old/next.lock --since old/bundle.tar"},
		{name: "delta of a lock", output: "delta.tar", request: "--lock old/next.lock --since old/imgprep.lock"},
	}

	eachRelease(t, func(t *testing.T, r *release) {
		for _, test := range tests {
			t.Run(test.name, func(t *testing.T) {
				w := newWorld(t)
				w.addFixtures(r)
				check(t, os.Mkdir(w.path("new"), 0o755))

				w.require(0, today(t), "imgprep pack -o new/"+test.output+" "+movedTags+test.request)
				requireEqualFiles(w, "new", "old")
			})
		}
	})
}

// requireEqualFiles compares each file of a directory with that of the same name in another.
func requireEqualFiles(w *world, dir, other string) {
	names := filesIn(w.t, w.path(dir))
	if len(names) == 0 {
		w.t.Fatalf("%s is empty", dir)
	}

	for _, name := range names {
		if !bytes.Equal(w.read(dir+"/"+name), w.read(other+"/"+name)) {
			w.t.Errorf("%s differs between %s and %s", name, dir, other)
		}
	}
}

// A download of several parts is too large for a fixture.
func TestALargeDownloadOfAReleaseIsResumed(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		w := newWorld(t)
		w.require(2, r.build(t), "imgprep pack "+resumedRequest("large", "cut"))

		w.require(2, today(t), "imgprep pack --cache-dir empty-cache "+resumedRequest("large", "tails"))
		w.require(0, today(t), "imgprep pack "+resumedRequest("large", "tails"))
		w.require(0, today(t), "imgprep verify")
	})
}

// The imgprep behind an air gap is often older than the one that packs.
func TestAReleaseReadsTodaysPlainBundle(t *testing.T) {
	eachRelease(t, func(t *testing.T, r *release) {
		released := r.build(t)
		w := newWorld(t)
		w.require(0, today(t), "imgprep pack --project site/imgprep.yaml --arch amd64,arm64")

		w.require(0, released, "imgprep verify")
		w.require(0, released, "imgprep load "+knownSandbox)
		w.require(0, released, "imgprep check --bundle bundle.tar")

		seenByRelease, _ := w.observe(released, "imgprep inspect -o json", asWritten)
		seenToday, _ := w.observe(today(t), "imgprep inspect -o json", asWritten)
		if breaks := seenByRelease.brokenBy(seenToday); seenByRelease.Exit != 0 || breaks != nil {
			t.Errorf("the release's inspect exits %d, and today's differs:\n%s",
				seenByRelease.Exit, strings.Join(breaks, "\n"))
		}
	})
}
