package deflate

import (
	"bufio"
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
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

// Released recipes depend on every prediction. If this fails, undo the change to the matcher.
func TestThePredictionsNeverChange(t *testing.T) {
	hash := sha256.New()
	for _, e := range efforts {
		m := newMatcher(bytes.NewReader(text(bufferSize+100_000)), e)
		for m.fill() > 0 {
			next := m.predict()
			hash.Write(binary.BigEndian.AppendUint32(nil, uint32(next.length<<16|next.distance)))
			m.at += next.length
		}
	}

	const want = "215d5ef539787b231f449e5b54bb427c9ae50be378b09df21a640eaa8d58ffe4"
	if got := fmt.Sprintf("%x", hash.Sum(nil)); got != want {
		t.Errorf("the predictions have the hash %s, want %s", got, want)
	}
}

func TestAStreamComesBack(t *testing.T) {
	plain := text(bufferSize + 300_000)

	var stream bytes.Buffer
	w, _ := flate.NewWriter(&stream, flate.DefaultCompression)
	_, _ = w.Write(plain) // A buffer takes all.
	_ = w.Close()

	recipe, size, err := analyze(t.Context(), append(stream.Bytes(), "a trailer"...), plain, len(plain))
	if err != nil || size != stream.Len() {
		t.Fatalf("got the size %d and %v, want %d", size, err, stream.Len())
	}

	var got bytes.Buffer
	err = Rebuild(&got, bufio.NewReader(bytes.NewReader(recipe)), bytes.NewReader(plain))
	if err != nil || !bytes.Equal(got.Bytes(), stream.Bytes()) {
		t.Errorf("got %d bytes and %v", got.Len(), err)
	}

	if Rebuild(&got, bufio.NewReader(bytes.NewReader(recipe)), bytes.NewReader(plain[:1000])) == nil {
		t.Error("too few plain bytes give no error")
	}
}
