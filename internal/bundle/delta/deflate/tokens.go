package deflate

// This file reads and writes the tokens of a compressed block, a batch at a time.

// batchLimit ends a batch of tokens. The first batch of a block is what its header is predicted from, since some
// encoders make their codes for a batch, and keep them for the next ones.
type batchLimit struct {
	tokens, bytes int
}

// maxBatch is the most tokens that any batchLimit allows.
const maxBatch = 1<<16 - 1

// readBatch appends to an empty batch, and reports whether it has read the end of the block.
func readBatch(r *bitReader, h header, limit batchLimit, batch []token) (_ []token, isEnd bool, err error) {
	for size := 0; len(batch) < limit.tokens && size < limit.bytes; {
		symbol := h.literals.decode(r)
		var t token
		switch {
		case symbol == noSymbol || symbol >= literalCodes || r.isPastEnd():
			return nil, false, ErrMalformed
		case symbol < endOfBlock:
			t = literal(byte(symbol))
		case symbol == endOfBlock:
			return batch, true, nil
		default:
			if t, err = readMatch(r, h.distances, symbol-firstLengthCode); err != nil {
				return nil, false, err
			}
		}
		batch = append(batch, t)
		size += t.size()
	}
	return batch, false, nil
}

func readMatch(r *bitReader, distances *code, lengthCode int) (token, error) {
	length := lengthBase[lengthCode] + r.read(lengthExtra[lengthCode])
	if int(lengthCodeOf[length]) != lengthCode {
		length = longSpelling
	}

	distanceCode := distances.decode(r)
	if distanceCode == noSymbol || distanceCode >= distanceCodes {
		return 0, ErrMalformed
	}
	base, extra := distanceRange(distanceCode)
	distance := base + r.read(extra)
	if r.isPastEnd() {
		return 0, ErrMalformed
	}
	return match(length, distance), nil
}

// symbol is the token's first, in the code of literals and lengths.
func (t token) symbol() int {
	if t.isLiteral() {
		return int(byte(t))
	}
	return firstLengthCode + int(lengthCodeOf[t.length()])
}

// writeBatch refuses a token without a word. So each adds to the stream, and a limit on that is one on the work too.
func writeBatch(w *bitWriter, h header, batch []token) error {
	for _, t := range batch {
		symbol := t.symbol()
		if h.literals.lengths[symbol] == 0 {
			return ErrMalformed
		}
		h.literals.encode(w, symbol)
		if t.isLiteral() {
			continue
		}
		w.write(t.size()-lengthBase[symbol-firstLengthCode], lengthExtra[symbol-firstLengthCode])

		distanceCode := distanceCodeOf(t.distance())
		base, extra := distanceRange(distanceCode)
		h.distances.encode(w, distanceCode)
		w.write(t.distance()-base, extra)
	}
	return nil
}
