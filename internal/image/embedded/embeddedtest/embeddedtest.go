// Package embeddedtest makes layers, and a small operator to put in one, for tests.
package embeddedtest

import (
	"archive/tar"
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

const operator = "github.com/imgprep/imgprep/internal/image/embedded/embeddedtest/testdata/operator"

// Operator builds testdata/operator, stripped. It needs PATH, and a working directory in the module.
func Operator(t testing.TB, arch string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "operator")
	const flags = "-s -w -X main.linked=ghcr.io/acme/linked:v2"
	build := exec.CommandContext(t.Context(), "go", "build", "-o", path, "-ldflags", flags, operator)
	build.Env = append(os.Environ(), "GOOS=linux", "GOARCH="+arch, "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	program, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// File is an executable file of a layer.
type File struct {
	Name, Content string
}

// Layer returns a tar file.
func Layer(t testing.TB, files ...File) []byte {
	t.Helper()
	var layer bytes.Buffer
	w := tar.NewWriter(&layer)
	for _, file := range files {
		err := w.WriteHeader(&tar.Header{Name: file.Name, Mode: 0o755, Size: int64(len(file.Content))})
		if _, writeErr := w.Write([]byte(file.Content)); errors.Join(err, writeErr) != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return layer.Bytes()
}
