package deflate

// Released recipes depend on every prediction. If a test of this file fails, undo the change.

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash"
	"io"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// text does not depend on any library, so that it is the same for ever.
func text(size int) []byte {
	var data []byte
	for state := uint32(1); len(data) < size; {
		state = state*1664525 + 1013904223
		data = fmt.Appendf(data, "%o,", state>>(16+state>>28))
		if state%97 == 0 {
			earlier := data[max(len(data)-int(state>>16%33000), 0):]
			data = append(data, earlier[:min(len(earlier), int(state>>8%300))]...)
		}
	}
	return data[:size]
}

func noise(size int) []byte {
	var data []byte
	for sum := sha256.Sum256(nil); len(data) < size; sum = sha256.Sum256(sum[:]) {
		data = append(data, sum[:]...)
	}
	return data[:size]
}

// mixture has stored blocks, long runs, and a stretch with rare bytes, whose words are long.
func mixture() []byte {
	skewed := noise(80_000)
	for i, b := range skewed[1:] {
		skewed[i] = byte(bits.TrailingZeros16(uint16(b)<<8|uint16(skewed[i])) * 7)
	}
	return slices.Concat(text(150_000), noise(140_000), make([]byte, 3000), skewed, text(40_000))
}

func predictions(m method, plain []byte, pieceSize int) (tokens []token) {
	w := &window{source: bytes.NewReader(plain)}
	matcher := m.newMatcher(w, pieceSize)
	defer matcher.release()

	for w.fill() > 0 {
		next := matcher.predict()
		tokens = append(tokens, next)
		w.at += next.length()
	}
	return tokens
}

// hashOf leaves out the bytes of literals.
func hashOf(h hash.Hash, tokens []token) {
	var data []byte
	for _, t := range tokens {
		if t.isLiteral() {
			t = literal(0)
		}
		data = binary.BigEndian.AppendUint32(data, uint32(t))
	}
	h.Write(data)
}

func TestThePredictionsOfBinaryDelta1NeverChange(t *testing.T) {
	h, plain := sha256.New(), text(1<<20+100_000)
	for _, m := range methods[:6] {
		hashOf(h, predictions(m, plain, 0))
	}

	const want = "215d5ef539787b231f449e5b54bb427c9ae50be378b09df21a640eaa8d58ffe4"
	if got := fmt.Sprintf("%x", h.Sum(nil)); got != want {
		t.Errorf("the predictions have the hash %s, want %s", got, want)
	}
}

func TestThePredictionsOfTokensAndHeadersNeverChange(t *testing.T) {
	var got strings.Builder
	plain := mixture()
	for index, m := range methods {
		h, tokens := sha256.New(), predictions(m, plain, 0)
		hashOf(h, tokens)
		if m.hasPieces {
			hashOf(h, predictions(m, plain, 100_000))
		}
		for batch := range slices.Chunk(tokens, m.batch.tokens) {
			for _, s := range []style{goStyle, zlibStyle, paddedStyle, queueStyle} {
				h.Write([]byte(s.header(batch, false).data))
			}
		}
		fmt.Fprintf(&got, "%d %s %x\n", index, m.name, h.Sum(nil)[:12])
	}

	if want := readFile(t, "testdata/predictions.txt"); got.String() != string(want) {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}

func TestEveryMethodRebuildsItsFixture(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.recipe") // The pattern is valid.
	hasFixture := make([]bool, len(methods))
	for _, path := range paths {
		recipe, stream := readFile(t, path), readFile(t, strings.TrimSuffix(path, "recipe")+"deflate")
		plain, err := io.ReadAll(flate.NewReader(bytes.NewReader(stream)))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}

		if got, err := rebuild(recipe, plain); err != nil || !bytes.Equal(got, stream) {
			t.Errorf("%s gives %d other bytes, and %v", path, len(got), err)
		}
		hasFixture[recipe[0]] = true
	}

	if index := slices.Index(hasFixture, false); index >= 0 {
		t.Errorf("%s has no fixture", methods[index].name)
	}
}

func readFile(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}
