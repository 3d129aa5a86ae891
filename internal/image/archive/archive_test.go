package archive

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/archive/archivetest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

type file = archivetest.File

func openBytes(t testing.TB, data []byte) (*Archive, error) {
	return OpenTar(t.Context(), "a.tar", io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
}

// readAll returns the names, once every image has been read to its last layer.
func readAll(t testing.TB, a *Archive) ([]Named, error) {
	all, err := a.All()
	for _, named := range all {
		graph, err := oci.Walker{Source: a}.Artifact(t.Context(), named.Digest)
		if err != nil {
			return nil, err
		}

		for _, layer := range oci.Layers(graph) {
			if err := oci.Fetch(t.Context(), oci.InOrder(io.Discard), a, ref.Name{}, layer); err != nil {
				return nil, err
			}
		}
	}
	return all, err
}

func read(t testing.TB, data []byte) ([]Named, error) {
	a, err := openBytes(t, data)
	if err != nil {
		return nil, err
	}
	return readAll(t, a)
}

// layout has one image, under an entry of index.json for each of the annotations.
func layout(t testing.TB, annotations ...string) ([]file, v1.Hash) {
	store := ocitest.Store{}
	top := store.Add(t, ocitest.Spec{Name: "example.com/app:1"}).Top

	var entries []string
	for _, text := range annotations {
		entries = append(entries, fmt.Sprintf(`{"digest": %q, "annotations": {%s}}`, top.Digest, text))
	}

	files := []file{{Name: "index.json", Data: `{"manifests": [` + strings.Join(entries, ",") + `]}`}}
	for digest, data := range store {
		files = append(files, file{Name: "./" + oci.BlobPath(digest), Data: string(data)})
	}
	return files, top.Digest
}

func TestALayoutKeepsItsDigests(t *testing.T) {
	files, digest := layout(t,
		`"io.containerd.image.name": "example.com/app:1", "org.opencontainers.image.ref.name": "1"`,
		`"org.opencontainers.image.ref.name": "app:2"`,
		`"io.containerd.image.name": "sha256:`+strings.Repeat("a", 64)+`"`,
	)

	want := []Named{{"example.com/app:1", digest, true}, {"docker.io/library/app:2", digest, true}}
	if got, err := read(t, archivetest.Tar(files...)); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v", got, err)
	}
}

// Locks hold this digest.
func TestASavedImageHasAFixedDigest(t *testing.T) {
	const want = "sha256:d114a879aa0d3556f1dd575b2488a964919d5d3dddc9e743a8cea1c2145ae8e3"

	saved := archivetest.Saved("a", "app:1")
	linked := []file{{Name: "0/layer.tar", Data: saved[0].Data}, {Name: "1/layer.tar", Link: "../0/layer.tar"}}

	for _, files := range [][]file{saved, append(linked, saved[1:]...)} {
		if got, err := read(t, archivetest.Tar(files...)); err != nil || got[0].Digest.String() != want {
			t.Errorf("got %v and %v", got, err)
		}
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	saved, other := archivetest.Saved("a", "app:1"), archivetest.Saved("b", "app:1")
	with := func(files ...file) []byte { return archivetest.Tar(slices.Concat(saved, files)...) }
	changed := func(f file, from, to string) file {
		return file{Name: f.Name, Data: strings.Replace(f.Data, from, to, 1)}
	}

	both := saved[2]
	both.Data = strings.TrimSuffix(both.Data, "]") + "," + other[2].Data[1:]
	tagOnly, _ := layout(t, `"org.opencontainers.image.ref.name": "1.0"`)

	tests := map[string][]byte{
		"":                              with(file{Name: "1/layer.tar", Data: archivetest.Gzipped(saved[0].Data)}),
		"is cut short: it ends":         with()[:1000],
		"lists no image":                archivetest.Tar(saved[:2]...),
		"lacks a file":                  archivetest.Tar(saved[1:]...),
		"do not match their digest":     with(other[0]),
		"does not match its config":     with(file{Name: "1/layer.tar", Data: archivetest.Gzipped(other[0].Data)}),
		"does not match its digest":     with(changed(saved[1], "amd64", "amd65")),
		"manifest.json is malformed":    with(changed(saved[2], "[", "{")),
		"without a full name, sha256:":  archivetest.Tar(archivetest.Saved("a")...),
		"without a full name":           archivetest.Tar(tagOnly...),
		"two images named":              with(other[1], both),
		"a link that points outside it": with(file{Name: "1/layer.tar", Link: "../../etc/passwd"}),
		"that points outside it":        with(file{Name: "1/layer.tar", Link: "/etc/passwd"}),
		"points outside it":             with(file{Name: "../a"}),
		"of a loop":                     with(file{Name: "1/layer.tar", Link: "layer.tar"}),
	}

	for want, data := range tests {
		_, err := read(t, data)
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestNoLinkLeavesADirectory(t *testing.T) {
	outside, dir := filepath.Join(t.TempDir(), "index.json"), t.TempDir()
	link := filepath.Join(dir, "index.json")
	if os.WriteFile(outside, []byte("{}"), 0o600) != nil || os.Symlink(outside, link) != nil {
		t.Skip("no link can be made here")
	}

	if _, err := OpenDir(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "escapes") {
		t.Errorf("got %v", err)
	}
}

func TestSkopeosSpellingsGetTheRightFlag(t *testing.T) {
	for value, want := range map[string]string{
		"docker-archive:app.tar:app:1": "--images-from app.tar",
		"oci:.":                        "--images-from .",
		"docker-daemon:app:1":          "--source docker --image app:1",
		"docker://quay.io/a:1":         "--image quay.io/a:1",
		"containers-storage:app:1":     "podman save",
		"oci:1.0":                      "",
		"dir:5000/app":                 "",
	} {
		got := strings.Join(hint.Of(RefuseTransport(value)), "")
		if (got == "") != (want == "") || !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func FuzzTar(f *testing.F) {
	files, _ := layout(f, `"io.containerd.image.name": "example.com/app:1"`)
	f.Add(archivetest.Tar(files...))
	f.Add(archivetest.Tar(archivetest.Saved("a", "app:1")...))

	f.Fuzz(func(t *testing.T, data []byte) { requireFullNames(t, data) })
}

// A tar's checksums keep FuzzTar from most of what is inside it.
func FuzzDescriptions(f *testing.F) {
	saved := archivetest.Saved("a", "app:1")
	blobs, _ := layout(f, `"io.containerd.image.name": "example.com/app:1"`)
	f.Add(blobs[0].Data, "", "", "")
	f.Add("{}", strings.Replace(saved[2].Data, saved[1].Name, "c", 1), saved[1].Data, saved[0].Data)

	f.Fuzz(func(t *testing.T, index, manifest, config, layer string) {
		requireFullNames(t, archivetest.Tar(append(blobs[1:len(blobs):len(blobs)],
			file{Name: "index.json", Data: index}, file{Name: "manifest.json", Data: manifest},
			file{Name: "c", Data: config}, file{Name: "1/layer.tar", Data: layer})...))
	})
}

func requireFullNames(t *testing.T, data []byte) {
	all, _ := read(t, data)
	for _, named := range all {
		if name, err := ref.Normalize(named.Name); err != nil || name != named.Name {
			t.Errorf("got the name %q", named.Name)
		}
	}
}
