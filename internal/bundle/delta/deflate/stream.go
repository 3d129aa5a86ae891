package deflate

import "io"

// streamReader takes a deflate stream apart, with only a window of it in memory.
type streamReader struct {
	source *window
	// bits reads what lies ahead in source.
	bits   bitReader
	tokens []token
}

func newStreamReader(stream *io.SectionReader) *streamReader {
	return &streamReader{source: windowOn(stream)}
}

// refill makes sure of the bits for one header, batch or stored block.
func (r *streamReader) refill() {
	r.source.at += r.bits.at / 8
	r.source.fill()
	r.bits = bitReader{data: r.source.ahead(), at: r.bits.at % 8}
}

func (r *streamReader) header() (header, bitString, error) {
	r.refill()
	start := r.bits
	h, err := readHeader(&r.bits)
	return h, bitsBetween(start, r.bits), err
}

// batch returns tokens that are valid until the next call, and whether they end the block.
func (r *streamReader) batch(h header, limit batchLimit) (_ []token, isEnd bool, err error) {
	r.refill()
	r.tokens, isEnd, err = readBatch(&r.bits, h, limit, r.tokens[:0])
	return r.tokens, isEnd, err
}

func (r *streamReader) stored(size int) ([]byte, error) {
	r.refill()
	if size > len(r.bits.data) {
		return nil, ErrMalformed
	}
	r.bits.at = 8 * size
	return r.bits.data[:size], nil
}

// padding returns the rest of the byte in which the last block ends, and whether that is the last byte.
func (r *streamReader) padding() (_ bitString, isEnd bool) {
	r.refill()
	start := r.bits
	r.bits.at += -r.bits.at & 7
	return bitsBetween(start, r.bits), r.bits.at == 8*len(r.bits.data)
}
