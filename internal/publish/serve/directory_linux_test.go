package serve_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/image/oci"
)

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.Read(data) // It never fails.
	return string(data)
}

// layersRead is how many times layerSize the process reads in a call, by the kernel's count.
func layersRead(t *testing.T, call func()) int {
	count := func() (read int) {
		text, err := os.ReadFile("/proc/self/io")
		if err != nil {
			t.Skip("this kernel does not count reads")
		}
		_, err = fmt.Sscanf(string(text), "rchar: %d", &read)
		check(t, err)
		return read
	}
	before := count()
	call()
	return (count() - before) / layerSize
}

func TestTwelveBundlesAreHashedOnce(t *testing.T) {
	dir, shared := t.TempDir(), noise(layerSize)
	add := func(month int) {
		data, _ := pack(t, app(fmt.Sprint("m", month), shared, noise(layerSize)))
		check(t, os.WriteFile(filepath.Join(dir, fmt.Sprint(month, ".tar")), data, 0o600))
	}
	for month := range 12 {
		add(month)
	}

	var s *site
	if read := layersRead(t, func() { s = startSite(t, dir) }); read != 13 {
		t.Errorf("the start read %d layers, of 13 different ones", read)
	}
	if read := layersRead(t, func() { check(t, s.dir.Bundles().Verify(t.Context(), nil)) }); read != 13 {
		t.Errorf("as arguments, they take %d", read)
	}
	add(12)
	if read := layersRead(t, func() { s.refresh() }); read != 1 || len(s.dir.Bundles().Bundles) != 13 {
		t.Errorf("a bundle with one new layer took %d", read)
	}
}

func openBelow(t *testing.T, dir string) (count int) {
	links, err := filepath.Glob("/proc/self/fd/*")
	check(t, err)
	for _, link := range links {
		if target, _ := os.Readlink(link); strings.HasPrefix(target, dir) {
			count++
		}
	}
	return count
}

// interrupted calls a function before each piece of an answer.
type interrupted struct {
	*httptest.ResponseRecorder
	before func()
}

func (w interrupted) Write(p []byte) (int, error) {
	w.before()
	return w.ResponseRecorder.Write(p)
}

func TestADownloadOutlivesItsFileAndThenClosesIt(t *testing.T) {
	s := startSite(t, t.TempDir())
	data, img := pack(t, app("one", noise(100<<10)))
	layer := img.Variants[0].Layers[0].Digest
	path := "/v2/one/blobs/" + layer.String()

	for range 3 {
		s.write("a.tar", data)
		s.refresh()
		w := interrupted{ResponseRecorder: httptest.NewRecorder(), before: func() {
			check(t, os.RemoveAll(s.path("a.tar")))
			s.refresh()
		}}
		s.dir.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))

		if oci.Sum(w.Body.Bytes()) != layer || s.get(path).Code != http.StatusNotFound {
			t.Fatal("the download was cut off, or the layer is still served")
		}
		if open := openBelow(t, s.dir.Path); open != 0 {
			t.Fatalf("%d files are still open", open)
		}
	}
}
