package delta

import (
	"bytes"
	"cmp"
	stdgzip "compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"math/rand/v2"
	"os/exec"
	"slices"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/imgprep/imgprep/internal/bundle/delta/bindiff"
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

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

func roundTrip(t testing.TB, what string, base, blob []byte) (patch []byte) {
	t.Helper()
	target, err := unpack(blob)
	must(t, err)
	patch, err = makePatch(t.Context(), base, target)
	must(t, err)

	var got bytes.Buffer
	if err := applyPatch(t.Context(), &got, patch, sectionOf(base)); err != nil || !bytes.Equal(got.Bytes(), blob) {
		t.Errorf("%s: got %d bytes and %v, want the same %d", what, got.Len(), err, len(blob))
	}
	return patch
}

func TestEveryEncodersStreamComesBack(t *testing.T) {
	for seed, size := range []int{0, 1, 5, 300, 65_536, 200_000} {
		t.Run(fmt.Sprint(size, " bytes"), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 16))
			base := program(random, size)
			plain := rebuilt(random, base)

			roundTrip(t, "not compressed", base, plain)
			roundTrip(t, "with no base", nil, plain)
			for level := gzip.HuffmanOnly; level <= gzip.BestCompression; level++ {
				roundTrip(t, fmt.Sprint("Go at ", level), base, byGo(t, plain, level))
				roundTrip(t, fmt.Sprint("klauspost at ", level), base, byKlauspost(t, plain, level))
				if level > 0 {
					roundTrip(t, fmt.Sprint("GNU at ", level), base, byGNU(t, plain, level))
				}
			}
			roundTrip(t, "stateless", base, byKlauspost(t, plain, gzip.StatelessCompression))
		})
	}
}

// FuzzApply takes the parts of a patch before their compression, so that the fuzzer reaches what reads them.
func FuzzApply(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 1))
	base := program(random, 5000)
	blob := byGo(f, rebuilt(random, base), 6)
	target, err := unpack(blob)
	must(f, err)

	wrapping, err := target.wrapping(f.Context())
	must(f, err)
	diff, _ := bindiff.Diff(base, target.plain, maxDiff)
	f.Add(wrapping, diff.Steps, diff.Literals, diff.Gaps, diff.Changes)
	f.Add([]byte{}, diff.Steps, diff.Literals, diff.Gaps, diff.Changes)

	quick, err := zstd.NewWriter(nil, zstd.WithWindowSize(window))
	must(f, err)

	f.Fuzz(func(t *testing.T, wrapping, steps, literals, gaps, changes []byte) {
		var patch []byte
		for _, part := range [][]byte{wrapping, steps, literals, gaps, changes} {
			compressed := quick.EncodeAll(part, nil)
			patch = append(binary.AppendUvarint(patch, uint64(len(compressed))), compressed...)
		}

		var got bytes.Buffer
		w := oci.NewVerifier(v1.Descriptor{Digest: oci.Sum(blob), Size: int64(len(blob))})
		err := cmp.Or(applyPatch(t.Context(), io.MultiWriter(w, &got), patch, sectionOf(base)), w.Close())
		if got.Len() > len(blob) || (err == nil && !bytes.Equal(got.Bytes(), blob)) {
			t.Errorf("got %d bytes and %v", got.Len(), err)
		}
	})
}

// FuzzMake gives the analysis any bytes, as a registry could.
func FuzzMake(f *testing.F) {
	base := program(rand.New(rand.NewPCG(2, 2)), 2000)
	f.Add(byGo(f, base, 6)[10:])

	f.Fuzz(func(t *testing.T, data []byte) {
		roundTrip(t, "as plain bytes", base, append([]byte{0}, data...))
	})
}
