package extract_test

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/bundle/extract"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/resolver"
)

var carried = bundletest.Files{
	"bin/run":                           "#!/bin/sh",
	"empty":                             "",
	"größe/" + strings.Repeat("n", 255): "the last file",
}

func specOf(files bundletest.Files) bundletest.Spec {
	return bundletest.Spec{
		Members: []bundletest.MemberSpec{bundletest.Member("example.com/a:1", resolver.Extra)}, Files: files,
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func bytesOf(t testing.TB, spec bundletest.Spec) []byte {
	data, err := os.ReadFile(bundletest.Write(t, spec))
	must(t, err)
	return data
}

// run reads the bundle from a pipe.
func run(t *testing.T, data []byte, o extract.Options) (extract.Result, error) {
	b, err := bundle.Open(t.Context(), input.NewReader(bytes.NewReader(data)), input.StdinPath)
	if err != nil {
		return extract.Result{}, err
	}
	defer b.Close()
	return extract.Files(t.Context(), b, o)
}

// filesIn returns the content of each plain file below a directory.
func filesIn(t *testing.T, dir string) bundletest.Files {
	files := bundletest.Files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(data)
		return err
	}))
	return files
}

func wantFiles(t *testing.T, dir string, want bundletest.Files) {
	t.Helper()
	if got := filesIn(t, dir); !maps.Equal(got, want) {
		t.Errorf("the directory has %q, want %q", got, want)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want %q", err, text)
	}
}

func TestFilesAreWrittenOnce(t *testing.T) {
	o := extract.Options{Dir: filepath.Join(t.TempDir(), "new", "dir")}
	b := bundletest.Open(t, bundletest.Write(t, specOf(carried)))

	_, err := extract.Files(t.Context(), b, o)
	must(t, err)
	wantFiles(t, o.Dir, carried)

	program := filepath.Join(o.Dir, "bin", "run")
	must(t, os.Chmod(program, 0o644|os.ModeSetuid))
	again, err := extract.Files(t.Context(), b, o)
	must(t, err)

	info, err := os.Stat(program)
	must(t, err)
	if !slices.Equal(again.Written, []string{"bin/run"}) || len(again.Unchanged) != 2 || info.Mode()&^0o055 != 0o700 {
		t.Errorf("the second run gives %+v and the mode %v", again, info.Mode())
	}
}

func TestADifferingFileStaysUnlessForced(t *testing.T) {
	o := extract.Options{Dir: t.TempDir()}
	own, linked := filepath.Join(o.Dir, "empty"), filepath.Join(t.TempDir(), "outside")
	must(t, os.WriteFile(own, []byte("mine"), 0o600))
	must(t, os.Link(own, linked))
	data := bytesOf(t, specOf(carried))

	_, err := run(t, data, o)
	wantError(t, err, "other files are there already")
	wantFiles(t, o.Dir, bundletest.Files{"empty": "mine"})

	o.Force, o.Inputs = true, []string{own}
	_, err = run(t, data, o)
	wantError(t, err, "is an input")

	o.Inputs = nil
	_, err = run(t, data, o)
	must(t, err)
	wantFiles(t, o.Dir, carried)
	wantFiles(t, filepath.Dir(linked), bundletest.Files{"outside": "mine"})

	if info, err := os.Stat(own); err != nil || info.Mode() != 0o600 {
		t.Errorf("the private file is now %v, %v", info, err)
	}
}

func TestNoLinkIsFollowed(t *testing.T) {
	for _, link := range []string{"bin", "empty"} {
		for _, isInside := range []bool{true, false} {
			dir, target := t.TempDir(), t.TempDir()
			if isInside {
				target = "."
			}
			must(t, os.Symlink(target, filepath.Join(dir, link)))

			_, err := run(t, bytesOf(t, specOf(carried)), extract.Options{Dir: dir, Force: true})
			wantError(t, err, "is a symbolic link")
			wantFiles(t, dir, bundletest.Files{})
		}
	}
}

func TestALockCannotNameAnotherPlace(t *testing.T) {
	for _, name := range []string{"../escape", "/etc/escape", "a/../../escape"} {
		parent := t.TempDir()
		_, err := run(t, bytesOf(t, specOf(bundletest.Files{name: "x"})), extract.Options{Dir: parent + "/out"})
		wantError(t, err, "not a plain relative path")
		wantFiles(t, parent, bundletest.Files{})
	}
}

func TestOneDamagedFileKeepsAllFromBeingWritten(t *testing.T) {
	data := bytes.Replace(bytesOf(t, specOf(carried)), []byte("the last file"), []byte("the lost file"), 1)
	dir := t.TempDir()

	_, err := run(t, data, extract.Options{Dir: dir})
	wantError(t, err, "does not match its digest")
	wantFiles(t, dir, bundletest.Files{})

	wantError(t, bundletest.Pipe(t, data).Verify(t.Context(), nil), "does not match its digest")

	path := filepath.Join(dir, "damaged.tar")
	must(t, os.WriteFile(path, data, 0o600))
	wantError(t, bundletest.Open(t, path).Verify(t.Context(), nil), "does not match its digest")
}

func TestADeltaLeavesFilesToItsBase(t *testing.T) {
	base := specOf(bundletest.Files{"kept": "same", "edited": "old", "old-name": "moved"})
	delta := specOf(bundletest.Files{"kept": "same", "edited": "new", "new-name": "moved"})
	delta.Since = &base
	o := extract.Options{Dir: t.TempDir(), Force: true}

	result, err := run(t, bytesOf(t, delta), o)
	must(t, err)
	if !slices.Equal(result.InBase, []string{"kept"}) {
		t.Errorf("got %+v", result)
	}

	for _, spec := range []bundletest.Spec{base, delta} {
		result, err = run(t, bytesOf(t, spec), o)
		must(t, err)
	}
	if len(result.InBase) > 0 {
		t.Errorf("got %+v after the base", result)
	}
	wantFiles(t, o.Dir, bundletest.Files{"kept": "same", "edited": "new", "old-name": "moved", "new-name": "moved"})
}

// FuzzExtract changes a bundle anywhere. Its files are then written whole and right, or not at all.
func FuzzExtract(f *testing.F) {
	right := bytesOf(f, specOf(carried))
	for offset := 0; offset < len(right); offset += 211 {
		f.Add(uint32(offset), []byte{'4'}, uint32(0))
	}
	f.Add(uint32(0), []byte{}, uint32(1100))

	f.Fuzz(func(t *testing.T, offset uint32, patch []byte, cut uint32) {
		data := slices.Clone(right)
		copy(data[int(offset)%len(data):], patch)
		data = data[:len(data)-int(cut)%len(data)]

		dir := t.TempDir()
		want := carried
		if _, err := run(t, data, extract.Options{Dir: dir}); err != nil {
			want = bundletest.Files{}
		}
		wantFiles(t, dir, want)
	})
}

// FuzzNames writes a bundle that is sound but for its names, as a forger could.
func FuzzNames(f *testing.F) {
	f.Add("a/b", "a/c")
	f.Add("../a", "b")
	f.Add("a", "a/b")

	f.Fuzz(func(t *testing.T, first, second string) {
		want := bundletest.Files{first: "1", second: "2"}
		var data bytes.Buffer
		out := bundle.Output{Path: bundle.StdoutPath, Stdout: &data}
		if _, err := bundletest.Packing(t, specOf(want)).Write(t.Context(), out); err != nil {
			return // tar has no way to write the name.
		}

		parent := t.TempDir()
		_, err := run(t, data.Bytes(), extract.Options{Dir: filepath.Join(parent, "out")})
		if err != nil {
			wantFiles(t, parent, bundletest.Files{})
			return
		}
		wantFiles(t, filepath.Join(parent, "out"), want)
	})
}

func TestAFileNamedLikeATemporaryOneIsRefused(t *testing.T) {
	temporary := ".imgprep-" + oci.Sum([]byte("d/a")).Hex[:32]

	for _, name := range []string{"d/" + temporary, "d/" + strings.ToUpper(temporary), "d/" + temporary + "/b"} {
		o := extract.Options{Dir: t.TempDir()}
		_, err := run(t, bytesOf(t, specOf(bundletest.Files{"d/a": "one", name: "two"})), o)
		wantError(t, err, name+" is named like a temporary file")
		wantFiles(t, o.Dir, bundletest.Files{})
	}
}
