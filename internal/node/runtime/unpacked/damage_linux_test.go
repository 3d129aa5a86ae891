package unpacked

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// unpackTwice has tar pack a tree as layer.tar, and unpack that to the directories layer and fresh.
const unpackTwice = `mkdir -p source/usr/bin source/empty outside layer fresh; echo outside >outside/program
	cd source; echo program >usr/bin/program; chmod 4755 usr/bin/program; ln usr/bin/program linked; : >blank
	ln -s usr/bin bin; mkfifo pipe; head -c 70000 /dev/urandom >large; touch $(printf %0200d 0); cd ..
	tar -C source -cf layer.tar .; tar -C layer -xpf layer.tar; tar -C fresh -xpf layer.tar`

// damages are scripts that run in the layer, each with what is to be said of it.
var damages = map[string]string{
	"rm linked":                            "linked is lost",
	"mv large huge":                        "large is lost",
	"rmdir empty":                          "empty is lost",
	"echo >>large":                         "large has another size",
	"truncate -s 0 large":                  "large has another size",
	"chmod u-s linked":                     "linked has another mode",
	"chmod 700 usr":                        "usr has another mode",
	"ln -sfn usr bin":                      "bin leads elsewhere",
	"mkdir -p empty/stray/deep":            "empty/stray is not part of the layer",
	"ln -sf ../outside/program blank":      "blank is another kind of file",
	"rm large; mkdir -p large/deep":        "large is another kind of file",
	"rm -r usr; ln -s ../outside usr":      "usr is another kind of file",
	"rm large; mkfifo large":               "large is another kind of file",
	"printf X | dd of=linked conv=notrunc": "linked has other content",

	"cp -p large ..; dd if=/dev/zero of=large count=1 conv=notrunc; touch -r ../large large": "large has other content",
}

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// awaitTick returns once a file would get a later change time than any so far.
func awaitTick(t *testing.T, dir string) {
	shell(t, dir, "touch before; until touch after; [ after -nt before ]; do :; done")
}

func TestEachDamageIsFoundAndMended(t *testing.T) {
	for script, want := range damages {
		t.Run(script, func(t *testing.T) {
			dir := t.TempDir()
			shell(t, dir, unpackTwice)
			layer, split := filepath.Join(dir, "layer"), filepath.Join(dir, "split.gz")
			packed := must[[]byte](t)(os.ReadFile(layer + ".tar"))

			listing := NewListing()
			if err := listing.AddLayer(bytes.NewReader(packed)); err != nil {
				t.Fatal(err)
			}
			writeSplit(t, split, packed)
			wantDamage := func(step, want string) {
				t.Helper()
				byTar := must[string](t)(listing.Damage(layer, time.Time{}))
				bySplit := must[string](t)(Splits{}.Damage(layer, split))
				if strings.TrimPrefix(byTar, layer+"/") != want || bySplit != byTar {
					t.Errorf("%s: got %q by the tar and %q by the split, want %q", step, byTar, bySplit, want)
				}
			}

			wantDamage("at first", "")
			whole := must[Tally](t)(Count(layer))

			awaitTick(t, dir)
			shell(t, layer, script)
			wantDamage("damaged", want)
			if must[Tally](t)(Count(layer)).Stamp == whole.Stamp {
				t.Error("the stamp is the same")
			}

			untouched := must[os.FileInfo](t)(os.Lstat(layer + "/pipe"))
			if err := Refill(layer, filepath.Join(dir, "fresh")); err != nil {
				t.Fatal(err)
			}
			wantDamage("mended", "")
			shell(t, dir, `[ "$(cat outside/*)" = outside ]`)
			if !os.SameFile(untouched, must[os.FileInfo](t)(os.Lstat(layer+"/pipe"))) {
				t.Error("a whole file was replaced")
			}
		})
	}
}

func TestAFileThatHasNotChangedIsNotRead(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, unpackTwice+"; printf X | dd of=layer/large conv=notrunc")
	writeSplit(t, dir+"/split.gz", must[[]byte](t)(os.ReadFile(dir+"/layer.tar")))

	if got := must[string](t)(Splits{}.Damage(dir+"/layer", dir+"/split.gz")); got != "" {
		t.Errorf("got %q", got)
	}
}

func writeSplit(t *testing.T, path string, layer []byte) {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must[int](t)(writer.Write(splitOf(t, layer)))
	must[any](t)(nil, writer.Close())
	must[any](t)(nil, os.WriteFile(path, packed.Bytes(), 0o600))
}

// splitOf takes a tar apart as tar-split does. The guest's tests read those of the real Docker and CRI-O.
func splitOf(t testing.TB, layer []byte) []byte {
	var lines bytes.Buffer
	write := func(kind int, payload []byte) {
		must[any](t)(nil, json.NewEncoder(&lines).Encode(splitEntry{Type: kind, Payload: payload}))
	}

	rest := bytes.NewBuffer(layer)
	for entries := tar.NewReader(rest); ; {
		before := rest.Bytes()
		if _, err := entries.Next(); err == io.EOF {
			write(splitSegment, before)
			return lines.Bytes()
		}

		write(splitSegment, before[:len(before)-rest.Len()])
		write(splitFile, binary.BigEndian.AppendUint64(nil, must[uint64](t)(sumOf(entries))))
	}
}

func FuzzListing(f *testing.F) {
	var layer bytes.Buffer
	writer := tar.NewWriter(&layer)
	for _, header := range []tar.Header{
		{Name: "a", Typeflag: tar.TypeSymlink, Linkname: "../a/b"},
		{Name: "a/.wh..wh..opq"},
		{Name: "c/", Typeflag: tar.TypeDir},
		{Name: "c/d", Typeflag: tar.TypeLink, Linkname: "c"},
	} {
		must[any](f)(nil, writer.WriteHeader(&header))
	}
	f.Add(layer.Bytes(), splitOf(f, layer.Bytes()))
	dir := f.TempDir()

	f.Fuzz(func(_ *testing.T, layer, split []byte) {
		listing, err := listSplit(bytes.NewReader(split))
		if err != nil {
			listing = NewListing()
		}
		_ = listing.AddLayer(bytes.NewReader(layer))
		_, _ = listing.Damage(dir, time.Time{})
	})
}
