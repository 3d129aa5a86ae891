package app

import (
	"archive/tar"
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
)

var update = flag.Bool("update", false, "rewrite the fixtures of format 3, which no release has written yet")

// format3World has the fixtures in its directory.
func format3World(t *testing.T) *world {
	fixtures, _ := filepath.Abs("../../testdata/format3")
	if *update {
		writeFormat3(newWorld(t), fixtures)
	}

	w := newWorld(t)
	w.check(os.CopyFS(".", os.DirFS(fixtures)))
	return w
}

// writeFormat3 packs a signed bundle with each thing that the format adds, and a delta of each kind.
func writeFormat3(w *world, dir string) {
	w.check(errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)))
	in := func(name string) string { return filepath.Join(dir, name) }
	request := w.addOns("images-from: app.tar, file: private, artifact: '" + artifactName + "'")
	w.writeKeys("key")
	w.write(in("key.pub"), w.read("key.pub"))

	fill := func(version string) {
		w.write("app.tar", savedImage(version))
		w.write("private", "a private file")
		w.publishArtifact("unchanged", version)
	}

	fill("first")
	w.pack(PackOptions{PlanOptions: request, SigningKey: "key", Output: in("bundle.tar")})

	fill("second")
	w.lockAndDiff(LockOptions{PlanOptions: request})
	w.write(in(lock.FileName), w.read(lock.FileName))

	next := PackOptions{PlanOptions: request, SigningKey: "key", Output: "next.tar"}
	w.pack(next)
	w.write(in("next.sha256"), oci.Sum([]byte(w.read("next.tar"))).Hex+"  next.tar\n")

	next.Since, next.Output = []string{in("bundle.tar")}, in("delta.tar")
	w.pack(next)
	next.Binary, next.Output = true, in("binary.tar")
	w.pack(next)
}

func TestTheFixturesOfFormat3Open(t *testing.T) {
	w := format3World(t)

	b, err := w.app.Verify(t.Context(), VerifyOptions{
		BundleOptions: BundleOptions{Path: "bundle.tar", Keys: Keys{"key.pub"}},
	})
	w.check(err)
	if got := b.Lock.Summary(); got != "1 image, 1 artifact and 1 file" {
		t.Errorf("got %s", got)
	}
	w.loadBundle()

	for _, delta := range []string{"delta.tar", "binary.tar"} {
		_, err := w.app.Rebuild(t.Context(), RebuildOptions{
			BundleOptions: BundleOptions{Path: delta, Keys: Keys{"key.pub"}}, Base: "bundle.tar", Output: "next.tar",
		})
		w.check(err)
		if got := oci.Sum([]byte(w.read("next.tar"))).Hex; !strings.HasPrefix(w.read("next.sha256"), got) {
			t.Errorf("%s gives %s", delta, got)
		}
	}

	changes, err := w.app.Diff(t.Context(), DiffOptions{From: "bundle.tar", To: lock.FileName})
	if w.check(err); len(changes.Changed) != 2 {
		t.Errorf("got %q", changes.Lines())
	}
}

const extraContent = "what a later release knows"

// asLaterRelease rewrites the fixture without imgprep's writer. It adds a text to the lock, and one entry at the end.
func (w *world) asLaterRelease(inLock, name string) {
	var out bytes.Buffer
	var oldLock, newLock []byte
	archive := tar.NewWriter(&out)
	add := func(header *tar.Header, data []byte) {
		header.Size = int64(len(data))
		w.check(archive.WriteHeader(header))
		_, _ = archive.Write(data)
	}

	for entries := tar.NewReader(strings.NewReader(w.read(bundle.DefaultName))); ; {
		header, err := entries.Next()
		if err != nil {
			break
		}

		data, _ := io.ReadAll(entries)
		switch header.Name {
		case lock.FileName:
			oldLock, newLock = data, append(bytes.Clone(data), inLock...)
			add(header, newLock)
		case "SHA256SUMS":
			data = bytes.Replace(data, []byte(oci.Sum(oldLock).Hex), []byte(oci.Sum(newLock).Hex), 1)
			add(header, fmt.Appendf(data, "%s  %s\n", oci.Sum([]byte(extraContent)).Hex, name))
		case "SHA256SUMS.sig":
		case "files/private":
			if header.Mode != 0o600 {
				w.Errorf("a private file has the mode %o in the tar", header.Mode)
			}
			fallthrough
		default:
			add(header, data)
		}
	}

	add(&tar.Header{Name: name, Mode: 0o644, ModTime: time.Unix(0, 0)}, []byte(extraContent))
	w.check(archive.Close())
	w.write("later.tar", out.String())
}

func TestAnUnknownKindOfEntryIsVerifiedAndPassedOver(t *testing.T) {
	w := format3World(t)
	later := BundleOptions{Path: "later.tar"}
	extra := fmt.Sprintf("colour: blue\nextra:\n  - {kind: recipe, path: a/b, digest: %q, size: %d, more: 1}\n",
		oci.Sum([]byte(extraContent)), len(extraContent))

	w.asLaterRelease(extra, "extra/a/b")
	w.pipe(w.read("later.tar"))
	for _, path := range []string{"later.tar", "-"} {
		if result, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{path}}); err != nil ||
			len(result.Images) != 1 {
			t.Errorf("got %+v and %v", result, err)
		}
	}

	w.write("later.tar", strings.Replace(w.read("later.tar"), "later release", "lAter release", 1))
	_, err := w.app.Verify(t.Context(), VerifyOptions{BundleOptions: later})
	w.wantFailedCheck(err, "extra/a/b does not match its digest")

	w.asLaterRelease("", "extra/a/b")
	_, err = w.app.Verify(t.Context(), VerifyOptions{BundleOptions: later})
	w.wantFailedCheck(err, "SHA256SUMS does not agree")

	w.asLaterRelease(strings.Replace(extra, "a/b", "../index.json", 1), "index.json")
	_, err = w.app.Verify(t.Context(), VerifyOptions{BundleOptions: later})
	w.wantFailedCheck(err, "not a plain relative path")

	w.asLaterRelease(extra+"needs: [teleport]\n", "extra/a/b")
	_, err = w.app.Verify(t.Context(), VerifyOptions{BundleOptions: later})
	w.wantError(err, "needs a feature that this imgprep lacks: teleport")
}
