package deflate

import (
	"bufio"
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"testing"
	"testing/iotest"

	klauspost "github.com/klauspost/compress/flate"
)

func section(b []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(b), 0, int64(len(b)))
}

func analyze(t testing.TB, stream, plain []byte) ([]byte, error) {
	var recipe bytes.Buffer
	err := Analyze(t.Context(), &recipe, section(stream), section(plain))
	return recipe.Bytes(), err
}

func rebuild(recipe, plain []byte) ([]byte, error) {
	var stream bytes.Buffer
	err := Rebuild(&stream, bufio.NewReader(bytes.NewReader(recipe)), bytes.NewReader(plain))
	return stream.Bytes(), err
}

// roundTrip returns the recipe.
func roundTrip(t testing.TB, stream, plain []byte) []byte {
	t.Helper()
	recipe, err := analyze(t, stream, plain)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := rebuild(recipe, plain); err != nil || !bytes.Equal(got, stream) {
		t.Fatalf("got %d other bytes for %d, and %v", len(got), len(stream), err)
	}
	return recipe
}

// checkPredicted wants a recipe of at most 0.2% of the stream, which the headers alone would exceed.
func checkPredicted(t *testing.T, stream, plain []byte) {
	t.Helper()
	if recipe := roundTrip(t, stream, plain); len(recipe) > len(stream)/500 {
		t.Errorf("%s gives a recipe of %d bytes for %d", methods[recipe[0]].name, len(recipe), len(stream))
	}
}

// compress writes in the sizes that tar and io.Copy use. The levels are valid, and a buffer takes all.
func compress[W io.WriteCloser](newWriter func(io.Writer, int) (W, error), level int, plain []byte) []byte {
	var stream bytes.Buffer
	w, _ := newWriter(&stream, level)
	first := min(len(plain), 512)
	_, _ = w.Write(plain[:first])
	for part := range slices.Chunk(plain[first:], 32<<10) {
		_, _ = w.Write(part)
	}
	_ = w.Close()
	return stream.Bytes()
}

func TestKnownEncodersArePredicted(t *testing.T) {
	plain := mixture()
	for _, level := range []int{1, 5, 6, 7, 8} {
		t.Run(fmt.Sprint("klauspost-", level), func(t *testing.T) {
			checkPredicted(t, compress(klauspost.NewWriter, level, plain), plain)
		})
	}
	for _, level := range []int{1, 6, 9} {
		t.Run(fmt.Sprint("go-", level), func(t *testing.T) {
			checkPredicted(t, compress(flate.NewWriter, level, plain), plain)
		})
	}
}

func TestThePiecesOfPgzipArePredicted(t *testing.T) {
	const pieceSize = 128 << 10
	plain := mixture()

	var stream bytes.Buffer
	for at := 0; at < len(plain); at += pieceSize {
		w, _ := klauspost.NewWriterDict(&stream, klauspost.DefaultCompression, plain[max(at-pieceOverlap, 0):at])
		_, _ = w.Write(plain[at:min(at+pieceSize, len(plain))]) // A buffer takes all.
		_ = w.Flush()
		if at+pieceSize >= len(plain) {
			_ = w.Close()
		}
	}
	checkPredicted(t, stream.Bytes(), plain)
}

func TestAStreamBeyondTheBuffersIsPredicted(t *testing.T) {
	plain := slices.Concat(text(300_000), noise(bufferSize), mixture())
	checkPredicted(t, compress(flate.NewWriter, flate.DefaultCompression, plain), plain)
	checkPredicted(t, compress(klauspost.NewWriter, klauspost.DefaultCompression, plain), plain)
}

func TestAnyStreamComesBack(t *testing.T) {
	for _, size := range []int{0, 1, 3, 4, 127, 128, 5000, chunkSize + 1} {
		for _, level := range []int{klauspost.HuffmanOnly, klauspost.NoCompression, 1, 3, 6, 9} {
			roundTrip(t, compress(klauspost.NewWriter, level, text(size)), text(size))
		}
	}
}

// oddStream has what no usual encoder writes: the long spelling of a length, and padding that is not zero.
func oddStream() (stream, plain []byte) {
	var w bitWriter
	w.write(1|fixedBlock<<1, 3)
	fixedLiterals.encode(&w, 'a')
	fixedLiterals.encode(&w, 284)
	w.write(31, 5)
	fixedDistances.encode(&w, 0)
	fixedLiterals.encode(&w, endOfBlock)
	w.write(0b1011, 4)
	return w.finish(), bytes.Repeat([]byte{'a'}, 1+maxLength)
}

func TestAnOddStreamComesBack(t *testing.T) {
	stream, plain := oddStream()
	roundTrip(t, stream, plain)
}

func TestAnalyzeRefusesWhatDoesNotFit(t *testing.T) {
	plain := text(5000)
	stream, stored := compress(flate.NewWriter, 6, plain), compress(flate.NewWriter, 0, plain)
	other := append([]byte{'x'}, plain[1:]...)

	for name, c := range map[string]struct{ stream, plain []byte }{
		"no stream":            {nil, nil},
		"a short stream":       {stream[:len(stream)/2], plain},
		"a trailer":            {append(slices.Clone(stream), 0), plain},
		"too few plain bytes":  {stream, plain[:4999]},
		"too many plain bytes": {stream, text(5001)},
		"another literal":      {stream, other},
		"another stored byte":  {stored, other},
	} {
		if _, err := analyze(t, c.stream, c.plain); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnalyzeStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stream, plain := oddStream()
	if err := Analyze(ctx, io.Discard, section(stream), section(plain)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRebuildReadsJustItsRecipe(t *testing.T) {
	plain := text(5000)
	recipe := roundTrip(t, compress(flate.NewWriter, 6, plain), plain)

	source := bufio.NewReader(bytes.NewReader(append(recipe, "more"...)))
	err := Rebuild(io.Discard, source, bytes.NewReader(plain))
	if rest, _ := io.ReadAll(source); err != nil || string(rest) != "more" {
		t.Errorf("got %v, and %q is left", err, rest)
	}

	for size := range recipe {
		if _, err := rebuild(recipe[:size], plain); !errors.Is(err, ErrMalformed) {
			t.Errorf("%d bytes of the recipe give %v", size, err)
		}
	}
}

func TestRebuildSaysWhyThePlainBytesRanOut(t *testing.T) {
	plain := text(5000)
	recipe := roundTrip(t, compress(flate.NewWriter, 6, plain), plain)
	if _, err := rebuild(recipe, plain[:1000]); !errors.Is(err, ErrMalformed) {
		t.Errorf("too few bytes give %v", err)
	}

	broken := errors.New("broken")
	err := Rebuild(io.Discard, bufio.NewReader(bytes.NewReader(recipe)), iotest.ErrReader(broken))
	if !errors.Is(err, broken) {
		t.Errorf("a failed read gives %v", err)
	}
}

func FuzzRebuild(f *testing.F) {
	paths, _ := filepath.Glob("testdata/*.recipe") // The pattern is valid.
	for _, path := range paths {
		f.Add(readFile(f, path), text(300), uint8(200))
	}

	f.Fuzz(func(t *testing.T, recipe, part []byte, repeats uint8) {
		if _, err := rebuild(recipe, bytes.Repeat(part, int(repeats))); err != nil && !errors.Is(err, ErrMalformed) {
			t.Errorf("got %v", err)
		}
	})
}

// FuzzAnalyze takes any bytes as a stream, with what they inflate to. Whatever gives a recipe must come back.
func FuzzAnalyze(f *testing.F) {
	odd, _ := oddStream()
	f.Add(odd)
	for level := range 10 {
		f.Add(compress(klauspost.NewWriter, level, text(400)))
	}

	f.Fuzz(func(t *testing.T, stream []byte) {
		source := bytes.NewReader(stream)
		plain, inflateErr := io.ReadAll(flate.NewReader(source))
		if _, err := analyze(t, stream, plain); err == nil || inflateErr == nil && source.Len() == 0 {
			roundTrip(t, stream, plain)
		}
	})
}

// FuzzRoundTrip makes each method follow streams that it may not predict.
func FuzzRoundTrip(f *testing.F) {
	for index := range methods {
		f.Add(text(700), uint8(100), uint8(index), uint8(index))
	}

	f.Fuzz(func(t *testing.T, part []byte, repeats, level, index uint8) {
		plain := bytes.Repeat(part, int(repeats))
		stream := compress(klauspost.NewWriter, int(level%10), plain)

		var recipe bytes.Buffer
		in := input{stream: section(stream), plain: section(plain), pieceSize: int(level/128) * 20_000}
		if err := newAnalysis(&recipe, in, int(index)%len(methods)).run(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got, err := rebuild(recipe.Bytes(), plain); err != nil || !bytes.Equal(got, stream) {
			t.Errorf("got %d other bytes for %d, and %v", len(got), len(stream), err)
		}
	})
}
