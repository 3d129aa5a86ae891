package deflate

import "math/bits"

const (
	maxSymbols = 288
	noSymbol   = -1
	// shortWord is the most bits of a word that is decoded in one step.
	shortWord = 9
)

// code is a canonical Huffman code.
type code struct {
	// words has each symbol's bits in the order of the stream. A symbol that the code lacks has the length 0.
	words   [maxSymbols]uint16
	lengths [maxSymbols]uint8
	// counts has the number of symbols of each length, and sorted the symbols in the order of their words.
	counts [maxCodeLength + 1]int
	sorted [maxSymbols]uint16
	// short has symbol<<4 | length for the next bits of a stream, or 0 if they start no short word.
	short [1 << shortWord]uint16
}

func newCode(lengths []byte) *code {
	c := &code{}
	copy(c.lengths[:], lengths)
	for _, length := range lengths {
		c.counts[length]++
	}

	var nextWord, nextPlace [maxCodeLength + 1]int
	for length := 2; length <= maxCodeLength; length++ {
		nextWord[length] = (nextWord[length-1] + c.counts[length-1]) << 1
		nextPlace[length] = nextPlace[length-1] + c.counts[length-1]
	}

	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		c.words[symbol] = bits.Reverse16(uint16(nextWord[length])) >> (16 - length)
		c.sorted[nextPlace[length]] = uint16(symbol)
		nextWord[length]++
		nextPlace[length]++

		for next := int(c.words[symbol]); length <= shortWord && next < len(c.short); next += 1 << length {
			c.short[next] = uint16(symbol)<<4 | uint16(length)
		}
	}
	return c
}

func (c *code) decode(r *bitReader) int {
	ahead := r.peek()
	if entry := c.short[ahead%(1<<shortWord)]; entry != 0 {
		r.at += int(entry & 15)
		return int(entry >> 4)
	}

	// rank counts from the first word of each length.
	rank, place := 0, 0
	for length := 1; length <= maxCodeLength; length++ {
		rank = rank<<1 | int(ahead&1)
		ahead >>= 1
		if rank < c.counts[length] {
			r.at += length
			return int(c.sorted[place+rank])
		}
		rank -= c.counts[length]
		place += c.counts[length]
	}
	return noSymbol
}

// encode writes nothing for a symbol that the code lacks.
func (c *code) encode(w *bitWriter, symbol int) {
	w.write(int(c.words[symbol]), uint(c.lengths[symbol]))
}
