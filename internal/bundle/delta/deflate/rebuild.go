package deflate

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"math"
)

// flushSize is how much output is gathered before it is written.
const flushSize = 64 << 10

// Rebuild writes the stream that a recipe makes of its plain bytes. It reads no byte beyond the recipe, and may read
// plain to its end. A recipe that does not fit gives an error or some other stream, so the caller has to hash and to
// limit what is written.
func Rebuild(to io.Writer, recipe *bufio.Reader, plain io.Reader) error {
	r := &rebuilder{to: to, recipe: recipe, plain: &window{source: plain}}
	if err := r.readMethod(); err != nil {
		return err
	}
	defer r.matcher.release()

	err := r.blocks()
	return cmp.Or(r.plain.failure(), err) // A failed read is why the bytes ran out.
}

type rebuilder struct {
	recipe  *bufio.Reader
	plain   *window
	matcher matcher
	limit   batchLimit

	// right is how many predictions are left before the token corrected, which is 0 at the end of a block.
	right     int
	corrected token
	batch     []token

	to     io.Writer
	stream bitWriter
}

func (r *rebuilder) readMethod() error {
	index, err := r.recipe.ReadByte()
	if err != nil || int(index) >= len(methods) {
		return ErrMalformed
	}

	m, pieceSize := methods[index], 0
	if m.hasPieces {
		if pieceSize, err = r.readNumber(math.MaxInt32); err != nil || pieceSize > 0 && pieceSize <= pieceOverlap {
			return ErrMalformed
		}
	}
	r.matcher, r.limit = m.newMatcher(r.plain, pieceSize), m.batch
	return nil
}

func (r *rebuilder) blocks() error {
	for isLast := false; !isLast; {
		number, err := r.readNumber(styles.number(false) - 1)
		if err != nil {
			return err
		}

		if number < firstStyleNumber {
			isLast, err = r.blockWithKeptHeader(number)
		} else {
			isLast, err = r.blockWithPredictedHeader(number)
		}
		if err := cmp.Or(err, r.flushIfFull()); err != nil {
			return err
		}
	}

	count, countErr := r.readNumber(maxHeaderBits)
	padding, err := r.readBits(count)
	if err := cmp.Or(countErr, err); err != nil {
		return err
	}
	r.stream.writeBits(padding)
	_, err = r.to.Write(r.stream.finish())
	return err
}

func (r *rebuilder) blockWithKeptHeader(count int) (isLast bool, err error) {
	bits, err := r.readBits(count)
	if err != nil {
		return false, err
	}
	h, err := r.writeHeader(bits)
	if err != nil {
		return false, err
	}
	if h.isStored {
		return h.isLast, r.writeStored(h.storedSize)
	}

	r.batch = r.batch[:0]
	if err := r.readCorrection(); err != nil {
		return false, err
	}
	return h.isLast, r.writeTokens(h)
}

func (r *rebuilder) blockWithPredictedHeader(number int) (isLast bool, err error) {
	if err := r.readCorrection(); err != nil {
		return false, err
	}
	if err := r.nextBatch(); err != nil {
		return false, err
	}

	s, isLast := styleOf(number)
	h, err := r.writeHeader(s.header(r.batch, isLast))
	if err != nil {
		return false, err
	}
	return isLast, r.writeTokens(h)
}

// writeHeader also reads the header, at the same place in a byte. It must be just these bits.
func (r *rebuilder) writeHeader(bits bitString) (header, error) {
	shift := r.stream.count % 8
	shifted := bitWriter{count: shift}
	shifted.writeBits(bits)
	r.stream.writeBits(bits)

	reader := bitReader{data: shifted.finish(), at: int(shift)}
	h, err := readHeader(&reader)
	if err != nil || reader.at != shifted.size() {
		return h, ErrMalformed
	}
	return h, nil
}

func (r *rebuilder) writeStored(size int) error {
	if r.plain.fill() < size {
		return ErrMalformed
	}
	r.stream.writeBytes(r.plain.ahead()[:size])
	skipStored(r.plain, r.matcher, size)
	return nil
}

// writeTokens writes the batch at hand, and the rest of its block.
func (r *rebuilder) writeTokens(h header) error {
	for {
		if err := writeBatch(&r.stream, h, r.batch); err != nil {
			return err
		}
		if r.isAtEndOfBlock() {
			h.literals.encode(&r.stream, endOfBlock)
			return nil
		}
		if err := cmp.Or(r.flushIfFull(), r.nextBatch()); err != nil {
			return err
		}
	}
}

func (r *rebuilder) isAtEndOfBlock() bool { return r.right == 0 && r.corrected == 0 }

func (r *rebuilder) nextBatch() error {
	r.batch = r.batch[:0]
	for start := r.plain.at; len(r.batch) < r.limit.tokens && r.plain.at-start < r.limit.bytes && !r.isAtEndOfBlock(); {
		left := r.plain.fill()
		if left == 0 {
			return ErrMalformed
		}

		t := r.matcher.predict() // Even a wrong prediction moves the matcher on.
		if r.right > 0 {
			r.right--
		} else {
			if t = r.corrected; t.isLiteral() {
				t = r.plain.literalAt(r.plain.at)
			}
			if t.size() > left || r.readCorrection() != nil {
				return ErrMalformed
			}
		}
		r.batch = append(r.batch, t)
		r.plain.at += t.size()
	}
	return nil
}

func (r *rebuilder) readCorrection() error {
	right, rightErr := r.readNumber(math.MaxInt)
	length, err := r.readNumber(longSpelling)
	r.right, r.corrected = right, match(length, 0)
	if err := cmp.Or(rightErr, err); err != nil || length <= 1 {
		return err
	}

	distance, err := r.readNumber(maxDistance)
	if err != nil || length < minLength || distance == 0 {
		return ErrMalformed
	}
	r.corrected = match(length, distance)
	return nil
}

func (r *rebuilder) readBits(count int) (bitString, error) {
	data := make([]byte, (count+7)/8)
	if _, err := io.ReadFull(r.recipe, data); err != nil {
		return bitString{}, ErrMalformed
	}
	return bitString{count: count, data: string(data)}, nil
}

func (r *rebuilder) readNumber(limit int) (int, error) {
	number, err := binary.ReadUvarint(r.recipe)
	if err != nil || number > uint64(limit) {
		return 0, ErrMalformed
	}
	return int(number), nil
}

func (r *rebuilder) flushIfFull() error {
	if len(r.stream.data) < flushSize {
		return nil
	}
	return r.stream.flush(r.to)
}
