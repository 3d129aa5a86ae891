package bundle_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

const fixtures = "../../testdata/format1/"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want %q", err, want)
	}
}

// requireRefusal requires an error that says that a bundle is bad, and what to do about it.
func requireRefusal(t *testing.T, err error, want string) {
	t.Helper()
	requireError(t, err, want)
	if !hint.IsNo(err) || len(hint.Of(err)) == 0 {
		t.Errorf("%v should be a failed check with a hint", err)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	return data
}

func writeTemp(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "bundle.tar")
	check(t, os.WriteFile(path, data, 0o600))
	return path
}

func requireFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	got, err := fs.Glob(os.DirFS(dir), "*")
	check(t, err)

	if !slices.Equal(got, want) {
		t.Errorf("got the files %q, want %q", got, want)
	}
}

// twoImages has three layers, in this order: a shared one, a's, and b's, which is the largest.
func twoImages() bundletest.Spec {
	return bundletest.Spec{Members: []bundletest.MemberSpec{
		bundletest.Member("example.com/a:1", "", "shared", "a"),
		bundletest.Member("example.com/b:1", "", "shared", strings.Repeat("b", 5000)),
	}}
}

// verifyPath does what `imgprep verify` does. stdin and trusted may be nil.
func verifyPath(t *testing.T, stdin io.Reader, path string, trusted *bundle.PublicKeys) error {
	b, err := bundle.Open(t.Context(), input.NewReader(stdin), path)
	if err != nil {
		return err
	}
	defer b.Close()

	var required []*bundle.PublicKeys
	if trusted != nil {
		required = append(required, trusted)
	}
	return errors.Join(b.CheckSignature(required), b.Verify(t.Context(), nil))
}

// verifyBothWays verifies data as a file and as a pipe, and hands each result to judge.
func verifyBothWays(t *testing.T, data []byte, trusted *bundle.PublicKeys, judge func(*testing.T, error)) {
	t.Run("file", func(t *testing.T) {
		judge(t, verifyPath(t, nil, writeTemp(t, data), trusted))
	})
	t.Run("pipe", func(t *testing.T) {
		judge(t, verifyPath(t, bytes.NewReader(data), input.StdinPath, trusted))
	})
}

func requireValid(t *testing.T, data []byte, trusted *bundle.PublicKeys) {
	verifyBothWays(t, data, trusted, func(t *testing.T, err error) { check(t, err) })
}

func requireRefused(t *testing.T, data []byte, trusted *bundle.PublicKeys, want string) {
	verifyBothWays(t, data, trusted, func(t *testing.T, err error) { requireRefusal(t, err, want) })
}

// tarFile is an entry as any tar reader sees it.
type tarFile struct {
	tar.Header
	data []byte
}

func tarFiles(t testing.TB, data []byte) []tarFile {
	var files []tarFile
	r := tar.NewReader(bytes.NewReader(data))
	for {
		header, err := r.Next()
		if err != nil {
			return files
		}

		content, err := io.ReadAll(r)
		check(t, err)
		files = append(files, tarFile{Header: *header, data: content})
	}
}

// joinTar writes headers as they are, so that a size can lie.
func joinTar(t testing.TB, files []tarFile) []byte {
	const block = 512

	var out bytes.Buffer
	for _, file := range files {
		file.Format = tar.FormatUnknown
		if file.Size >= 8<<30 {
			file.Format = tar.FormatGNU
		}
		check(t, tar.NewWriter(&out).WriteHeader(&file.Header))

		out.Write(file.data)
		out.Write(make([]byte, (block-out.Len()%block)%block))
	}

	out.Write(make([]byte, 2*block))
	return out.Bytes()
}
