package app

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
)

const partSize = 16 << 10

// files returns the content of each file in the working directory.
func (w *world) files() map[string]string {
	entries, err := os.ReadDir(".")
	w.check(err)

	files := map[string]string{}
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			files[entry.Name()] = w.read(entry.Name())
		}
	}
	return files
}

func (w *world) verify(path string) error {
	b, err := bundle.Open(w.Context(), w.app.Files, path)
	if err != nil {
		return err
	}
	defer b.Close()

	return w.app.verify(w.Context(), b, nil)
}

func (w *world) lockInto(path string, request PlanOptions) {
	request.LockPath = path
	_, err := w.app.Lock(w.Context(), LockOptions{PlanOptions: request})
	w.check(err)
}

func TestNoOutputReplacesAnInputOrAFileOfAnotherKind(t *testing.T) {
	w := newWorld(t)
	request := w.request(kubernetes)
	w.writeKeys("key")
	w.pack(PackOptions{PlanOptions: request})
	w.pack(PackOptions{PlanOptions: request, Output: "split.tar", PartSize: partSize})
	w.pack(PackOptions{PlanOptions: request, Output: "site.001"})
	w.pack(PackOptions{PlanOptions: request, Output: "nested.001", PartSize: partSize})
	w.write("notes.002", "mine")
	w.write("list-parts.sha256", "mine")
	w.check(os.Symlink("bundle.tar", "link.tar"))
	w.check(syscall.Mkfifo("pipe", 0o600))
	w.lockInto("imgprep.lock", request)
	before := w.files()

	for _, test := range []struct {
		options PackOptions
		want    string
	}{
		{PackOptions{Output: "bundle.tar", Since: []string{"bundle.tar"}}, "is an input"},
		{PackOptions{Output: "link.tar", Since: []string{"./bundle.tar"}}, "is an input"},
		{PackOptions{Output: "bundle.tar", Since: []string{"bundle.tar"}, PartSize: partSize}, "is an input"},
		{PackOptions{Output: "split.tar", Since: []string{"split.tar.002"}}, "is an input"},
		{PackOptions{Output: "bundle.tar", Since: []string{"imgprep.lock"}}, "is the base itself"},
		{PackOptions{Output: "site.001", Since: []string{"site"}}, "is an input"},
		{PackOptions{Output: "nested", PartSize: partSize}, "nested.001 is the name of another bundle"},
		{PackOptions{Output: "key", SigningKey: "key"}, "key is not a bundle"},
		{PackOptions{Output: "key", PartSize: partSize}, "key is not a bundle"},
		{PackOptions{Output: "split.tar.001"}, "is a part of the bundle split.tar"},
		{PackOptions{Output: "site", PartSize: partSize}, "site.001 is not a part of site"},
		{PackOptions{Output: "notes", PartSize: partSize}, "notes.002 is not a part of notes"},
		{PackOptions{Output: "list.tar", PartSize: partSize}, "is not a list of checksums"},
		{PackOptions{Output: "pipe", PartSize: partSize}, "is a device or a pipe"},
	} {
		test.options.PlanOptions = request
		_, err := w.app.Pack(t.Context(), test.options)
		w.wantError(err, test.want)
	}

	for _, path := range []string{"bundle.tar", "key"} {
		request.LockPath = path
		_, err := w.app.Lock(t.Context(), LockOptions{PlanOptions: request})
		w.wantError(err, path+" is not a lock")
	}

	if !maps.Equal(before, w.files()) {
		t.Error("a file has changed")
	}
}

func TestALockGoesThroughAPipe(t *testing.T) {
	w := newWorld(t)
	w.check(syscall.Mkfifo("pipe", 0o600))

	received := make(chan []byte)
	go func() {
		data, _ := os.ReadFile("pipe")
		received <- data
	}()

	w.lockInto("pipe", w.request(kubernetes))

	if data := <-received; !bytes.Contains(data, []byte("formatVersion:")) || !atomicfile.IsStream("pipe") {
		t.Errorf("the pipe is gone, or gave %q", data)
	}
}

func TestOnlyABundlesOwnPartsGo(t *testing.T) {
	w := newWorld(t)
	request := w.request(kubernetes)
	w.pack(PackOptions{PlanOptions: request, Output: "k8s.134"})

	for _, size := range []int64{partSize / 2, partSize, 0, partSize} {
		written := w.pack(PackOptions{PlanOptions: request, Output: "k8s", PartSize: size})
		w.check(w.verify("k8s"))

		if found, _ := filepath.Glob("k8s*"); len(found) != len(written.Files)+1+min(int(size), 1) {
			t.Errorf("with parts of %d bytes there are %q", size, found)
		}
	}
	w.check(w.verify("k8s.134"))
}

func TestWholeBundlesWithNumbersForNames(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"site.001", "site.002", "site"} {
		w.pack(PackOptions{PlanOptions: w.request(kubernetes), Output: name})
	}

	w.pack(PackOptions{PlanOptions: w.request(kubernetes), Output: "k8s.134", PartSize: partSize})

	for _, name := range []string{"site.001", "site.002", "site", "k8s.134"} {
		w.check(w.verify(name))
	}
}

func TestAFileAfterTheLastPartIsNoPart(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), Output: "site", PartSize: 1 << 30})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), Output: "site.002"})

	w.check(w.verify("site"))
	w.check(w.verify("site.002"))
}

func TestAWholeBundleBesideParts(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), Output: "same"})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes, "role: worker"), Output: "other"})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes), PartSize: partSize})

	w.write(bundle.DefaultName, w.read("same"))
	w.check(w.verify(bundle.DefaultName))

	w.write(bundle.DefaultName, w.read("other"))
	w.wantError(w.verify(bundle.DefaultName), "both bundle.tar and bundle.tar.001")
	w.check(w.verify("bundle.tar.001"))
}

func TestTheNextCommandFinishesTheRenamesOfAKilledPack(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes, "role: worker"), PartSize: partSize / 2})
	worker := w.files()
	earlier := w.pack(PackOptions{PlanOptions: w.request(kubernetes), PartSize: partSize / 2}).Files

	// This is the state after the first rename, on the way back to the worker's bundle.
	for name, content := range worker {
		if name != "bundle.tar.001" {
			name = "." + name + ".new"
		}
		w.write(name, content)
	}

	var stale []int
	for i := len(worker) - 1; i < len(earlier); i++ {
		stale = append(stale, i)
	}
	indexes, err := json.Marshal(stale)
	w.check(err)
	w.write(".bundle.tar.journal", fmt.Sprintf(`{"parts": %d, "stale": %s}`, len(worker)-1, indexes))

	w.check(w.verify(bundle.DefaultName))
	if !maps.Equal(w.files(), worker) {
		t.Errorf("the files are %q", slices.Sorted(maps.Keys(w.files())))
	}
}

func TestLeftoverSideFilesDeleteNothing(t *testing.T) {
	w := newWorld(t)
	request := w.request(kubernetes)
	for _, part := range w.pack(PackOptions{PlanOptions: request, Output: "site", PartSize: partSize}).Files {
		w.check(os.Remove(part))
	}

	w.pack(PackOptions{PlanOptions: request, Output: "site.001"})
	w.pack(PackOptions{PlanOptions: request, Output: "site"})
	w.write(".site.journal", `{"parts": 0, "whole": "of another file"}`)

	w.check(w.verify("site"))
	w.check(w.verify("site.001"))
	if files := w.files(); files["site"] == "" || files["site.001"] == "" {
		t.Errorf("the files are %q", slices.Sorted(maps.Keys(files)))
	}
}
