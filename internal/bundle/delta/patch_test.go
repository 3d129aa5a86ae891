package delta

import (
	"bufio"
	"bytes"
	"cmp"
	stdgzip "compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/gzip"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// program is like one: words that repeat, tables of addresses, runs and noise.
func program(random *rand.Rand, size int) []byte {
	var data []byte
	for len(data) < size {
		switch count := 1 + random.IntN(400); random.IntN(5) {
		case 0:
			data = append(data, bytes.Repeat([]byte{byte(count)}, count)...)
		case 1:
			for range count {
				data = binary.LittleEndian.AppendUint32(data, uint32(len(data)))
			}
		case 2:
			for range count {
				data = append(data, byte(random.Uint32()))
			}
		default:
			for range count {
				data = fmt.Appendf(data, "symbol%d ", random.IntN(300))
			}
		}
	}
	return data[:size]
}

// rebuilt is the next version of a program: some bytes are new, some have moved, and some addresses differ.
func rebuilt(random *rand.Rand, old []byte) []byte {
	data := slices.Clone(old)
	for range len(data) / 2000 {
		data[random.IntN(len(data))] += 16
	}
	for range len(data) / 50_000 {
		at := random.IntN(len(data) - 100)
		data = slices.Replace(data, at, at+random.IntN(100), program(random, random.IntN(100))...)
	}
	return data
}

type flushingWriter interface {
	io.WriteCloser
	Flush() error
}

// compress flushes once, which adds an empty stored block.
func compress(t testing.TB, plain []byte, open func(io.Writer) (flushingWriter, error)) []byte {
	var out bytes.Buffer
	w, err := open(&out)
	must(t, err)

	_, err = w.Write(plain[:len(plain)/3])
	must(t, err)
	must(t, w.Flush())
	_, err = w.Write(plain[len(plain)/3:])
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

func byGo(t testing.TB, plain []byte, level int) []byte {
	return compress(t, plain, func(w io.Writer) (flushingWriter, error) { return stdgzip.NewWriterLevel(w, level) })
}

func byKlauspost(t testing.TB, plain []byte, level int) []byte {
	return compress(t, plain, func(w io.Writer) (flushingWriter, error) {
		z, err := gzip.NewWriterLevel(w, level)
		z.Name, z.Extra = "layer.tar", []byte("extra")
		return z, err
	})
}

func byGNU(t *testing.T, plain []byte, level int) []byte {
	cmd := exec.CommandContext(t.Context(), "gzip", fmt.Sprint("-", level))
	cmd.Stdin = bytes.NewReader(plain)
	out, err := cmd.Output()
	must(t, err)
	return out
}

// patchOf returns the patch that gives blob, and the plain bytes of its sources, in the order of their numbers.
func patchOf(t testing.TB, blob []byte, bases ...[]byte) (patch []byte, sources [][]byte) {
	t.Helper()
	m := &maker{Binary: Binary{TempDir: t.TempDir()}, catalogue: newCatalogue()}
	m.plains.dir = m.TempDir
	defer m.plains.discard()

	plainOf := map[*source][]byte{}
	for _, base := range bases {
		s := &source{entry: entryOf(base)}
		m.plains.put(s.entry.Digest, &plainBytes{spool: spool{data: base, size: int64(len(base))}})
		must(t, m.readSources(t.Context(), []*source{s}))
		plainOf[s] = base
	}

	var out bytes.Buffer
	_, err := m.writePatch(t.Context(), &out, entryOf(blob), sectionOf(blob))
	must(t, err)
	for _, s := range m.used {
		sources = append(sources, plainOf[s])
	}
	return out.Bytes(), sources
}

func entryOf(blob []byte) bundle.Entry {
	return bundle.Entry{Descriptor: v1.Descriptor{Digest: oci.Sum(blob), Size: int64(len(blob))}}
}

func apply(t testing.TB, w io.Writer, patch []byte, sources ...[]byte) error {
	plainOf := func(number int64) (*io.SectionReader, error) {
		if number > int64(len(sources)) {
			return nil, errMalformed
		}
		return sectionOf(sources[number-1]), nil
	}
	return applyPatch(t.Context(), w, applier{segments: bufio.NewReader(bytes.NewReader(patch)), plainOf: plainOf},
		os.TempDir())
}

// roundTrip returns the patch's size.
func roundTrip(t testing.TB, what string, blob []byte, bases ...[]byte) int {
	t.Helper()
	patch, sources := patchOf(t, blob, bases...)

	var got bytes.Buffer
	if err := apply(t, &got, patch, sources...); err != nil || !bytes.Equal(got.Bytes(), blob) {
		t.Errorf("%s: got %d bytes and %v, want the same %d", what, got.Len(), err, len(blob))
	}
	return len(patch)
}

func TestEveryEncodersStreamComesBack(t *testing.T) {
	for seed, size := range []int{0, 1, 5, 300, 65_536, 200_000} {
		t.Run(fmt.Sprint(size, " bytes"), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 16))
			base := program(random, size)
			plain := rebuilt(random, base)

			roundTrip(t, "not compressed", plain, base)
			roundTrip(t, "with no base", plain)
			for _, level := range []int{gzip.HuffmanOnly, gzip.NoCompression, 1, 6, 9} {
				roundTrip(t, fmt.Sprint("Go at ", level), byGo(t, plain, level), base)
				roundTrip(t, fmt.Sprint("klauspost at ", level), byKlauspost(t, plain, level), base)
			}
			roundTrip(t, "GNU", byGNU(t, plain, 6), base)
			roundTrip(t, "stateless", byKlauspost(t, plain, gzip.StatelessCompression), base)
		})
	}
}

func TestOddGzipFilesComeBack(t *testing.T) {
	base := program(rand.New(rand.NewPCG(3, 3)), 50_000)
	whole := byGo(t, base, 6)
	several := slices.Concat(byGo(t, base[:20_000], 6), byGo(t, nil, 6), byGo(t, base[20_000:], 6))

	if size := roundTrip(t, "several streams", several, base); size > len(several)/20 {
		t.Errorf("the patch of several streams has %d bytes, and they have %d", size, len(several))
	}
	for what, blob := range map[string][]byte{
		"bytes after the stream":   slices.Concat(whole, []byte("and more")),
		"zeros after the stream":   slices.Concat(whole, make([]byte, 512)),
		"a second stream, cut off": slices.Concat(whole, whole[:500]),
		"cut off":                  whole[:len(whole)-3],
		"a wrong checksum":         slices.Concat(whole[:len(whole)-8], []byte("12345678")),
		"only a header":            whole[:10],
	} {
		roundTrip(t, what, blob, base)
	}
}

// FuzzApply changes a patch anywhere. It then gives the right blob or an error, and no more bytes than the blob has.
func FuzzApply(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	first, second := program(random, 3000), program(random, largeFile)
	base := tarOf(f, file{"first", first}, file{"second", second})
	blob := byGo(f, tarOf(f, file{"first", rebuilt(random, first)}, file{"new", second}, file{"again", first}), 6)
	right, _ := patchOf(f, blob, base)
	f.Add(right)

	f.Fuzz(func(t *testing.T, patch []byte) {
		var got bytes.Buffer
		w := oci.NewVerifier(entryOf(blob).Descriptor)
		err := cmp.Or(apply(t, io.MultiWriter(w, &got), patch, base), w.Close())
		if got.Len() > len(blob) || (err == nil && !bytes.Equal(got.Bytes(), blob)) ||
			(err != nil && bytes.Equal(patch, right)) {
			t.Errorf("got %d bytes and %v", got.Len(), err)
		}
	})
}

// FuzzMake gives the analysis any bytes, as a registry could.
func FuzzMake(f *testing.F) {
	base := tarOf(f, file{"program", program(rand.New(rand.NewPCG(2, 2)), 2000)})
	f.Add(byGo(f, base, 6))
	f.Add(base[:1500])

	f.Fuzz(func(t *testing.T, blob []byte) { roundTrip(t, "any bytes", blob, base) })
}
