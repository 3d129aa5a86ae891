package deflate

import (
	"encoding/binary"
	"io"
)

// bitReader gives the low bit of each byte first. Past the end it gives zeros, and isPastEnd says so.
type bitReader struct {
	data []byte
	at   int // in bits
}

// peek returns at least the next 32 bits.
func (r *bitReader) peek() uint64 {
	start := r.at / 8
	if start+8 <= len(r.data) {
		return binary.LittleEndian.Uint64(r.data[start:]) >> (r.at % 8)
	}

	var last [8]byte
	copy(last[:], r.data[min(start, len(r.data)):])
	return binary.LittleEndian.Uint64(last[:]) >> (r.at % 8)
}

func (r *bitReader) read(count uint) int {
	value := r.peek() & (1<<count - 1)
	r.at += int(count)
	return int(value)
}

func (r *bitReader) isPastEnd() bool { return r.at > 8*len(r.data) }

// bitWriter gathers bits in bitReader's order.
type bitWriter struct {
	data    []byte
	pending uint64
	count   uint // of the pending bits
}

// write takes at most 32 bits.
func (w *bitWriter) write(value int, count uint) {
	w.pending |= uint64(value) << (w.count & 63)
	w.count += count
	if w.count >= 32 {
		w.data = binary.LittleEndian.AppendUint32(w.data, uint32(w.pending))
		w.pending >>= 32
		w.count -= 32
	}
}

// writeBytes needs a writer that stands at the end of a byte.
func (w *bitWriter) writeBytes(data []byte) {
	w.data = append(w.finish(), data...)
	w.pending, w.count = 0, 0
}

// size is in bits, of what was not flushed.
func (w *bitWriter) size() int { return 8*len(w.data) + int(w.count) }

func (w *bitWriter) copyFrom(r bitReader, count int) {
	for ; count > 0; count -= 8 {
		step := uint(min(count, 8))
		w.write(r.read(step), step)
	}
}

// finish fills the last byte with zeros, and returns all that was not flushed.
func (w *bitWriter) finish() []byte {
	data := binary.LittleEndian.AppendUint32(w.data, uint32(w.pending))
	return data[:len(w.data)+int(w.count+7)/8]
}

// flush passes on what is gathered, but for the pending bits.
func (w *bitWriter) flush(to io.Writer) error {
	_, err := to.Write(w.data)
	w.data = w.data[:0]
	return err
}

// bitString is a number of bits. The rest of its last byte is zeros.
type bitString struct {
	count int
	data  string
}

// bitsBetween returns what one reader has read beyond an earlier copy of it.
func bitsBetween(from, to bitReader) bitString {
	var w bitWriter
	w.copyFrom(from, to.at-from.at)
	return w.bits()
}

func (w *bitWriter) bits() bitString { return bitString{count: w.size(), data: string(w.finish())} }

func (w *bitWriter) writeBits(b bitString) { w.copyFrom(bitReader{data: []byte(b.data)}, b.count) }

func bit(isSet bool) int {
	if isSet {
		return 1
	}
	return 0
}
