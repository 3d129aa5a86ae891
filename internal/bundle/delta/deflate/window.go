package deflate

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
)

const (
	// history covers a stored block, and before it the 64 KiB that an encoder keeps.
	history = 192 << 10
	// lookahead covers a matcher's chunk of plain bytes, and the bits of a batch of tokens.
	lookahead = 400 << 10

	// A buffer grows between these sizes, so that a tiny stream is cheap.
	firstBufferSize = 4 << 10
	bufferSize      = 2 << 20
	// slack lets whole words be read at the end of the data.
	slack = 8
)

// window goes through a reader once. Its places count from the reader's start.
type window struct {
	source io.Reader
	err    error // of source; io.EOF at its end

	// buffer[:end-start] has the bytes from start to end.
	buffer     []byte
	start, end int
	// at is the place of the next token. The window's user moves it.
	at int
}

// windowOn leaves the section's own offset alone.
func windowOn(s *io.SectionReader) *window {
	return &window{source: io.NewSectionReader(s, 0, s.Size())}
}

// fill reads on until more than lookahead bytes lie ahead, or all that are left. It returns how many do.
func (w *window) fill() int {
	if w.end-w.at <= lookahead && w.err == nil {
		w.read()
	}
	return w.end - w.at
}

func (w *window) read() {
	for w.end-w.at <= lookahead && w.err == nil {
		keep := max(w.at-history, w.start)
		kept := w.buffer[keep-w.start : w.end-w.start]
		if len(w.buffer) < bufferSize {
			w.buffer = make([]byte, min(max(8*len(w.buffer), firstBufferSize), bufferSize)+slack)
		}
		copy(w.buffer, kept)

		n, err := io.ReadFull(w.source, w.buffer[len(kept):len(w.buffer)-slack])
		w.start, w.end, w.err = keep, w.end+n, err
		if errors.Is(err, io.ErrUnexpectedEOF) {
			w.err = io.EOF
		}
	}
}

// failure returns the source's error, unless that is its end.
func (w *window) failure() error {
	if errors.Is(w.err, io.EOF) {
		return nil
	}
	return w.err
}

// ahead returns the bytes from the next token on, as far as they are read.
func (w *window) ahead() []byte { return w.buffer[w.at-w.start : w.end-w.start] }

// from returns the buffer from a place on, which goes at least slack bytes beyond the data.
func (w *window) from(place int) []byte { return w.buffer[place-w.start:] }

func (w *window) literalAt(place int) token { return literal(w.buffer[place-w.start]) }

func load16(b []byte, at int) uint16 { return binary.LittleEndian.Uint16(b[at : at+2]) }
func load32(b []byte, at int) uint32 { return binary.LittleEndian.Uint32(b[at : at+4]) }
func load64(b []byte, at int) uint64 { return binary.LittleEndian.Uint64(b[at : at+8]) }

// commonLength compares the bytes at an index with those a distance before. It may read slack bytes past the limit.
func commonLength(b []byte, at, distance, limit int) int {
	for n := 0; n < limit; n += 8 {
		if differing := load64(b, at+n) ^ load64(b, at+n-distance); differing != 0 {
			return min(n+bits.TrailingZeros64(differing)/8, limit)
		}
	}
	return limit
}

// stamp is a place as a hash table keeps it. The zero stamp is too far back for a match. Stamps repeat after 4 GiB, so
// one may name the wrong place; a matcher always compares the bytes.
type stamp uint32

func stampOf(place int) stamp { return stamp(place + 2*maxDistance) }

// since returns the distance from an earlier stamp, which is at least 1.
func (s stamp) since(earlier stamp) int { return int(s-earlier-1) + 1 }
