package deflate

// This file reads a block's header.

import (
	"bytes"
	"slices"
)

// header is that of one block.
type header struct {
	isLast, isStored bool
	// literals has the lengths too. A stored block has neither code.
	literals, distances *code
	storedSize          int
}

const (
	storedBlock = iota
	fixedBlock
	dynamicBlock
)

var (
	fixedLiterals = newCode(slices.Concat(
		bytes.Repeat([]byte{8}, 144), bytes.Repeat([]byte{9}, 112),
		bytes.Repeat([]byte{7}, 24), bytes.Repeat([]byte{8}, 8),
	))
	fixedDistances = newCode(bytes.Repeat([]byte{5}, 32))
)

// readHeader takes a stream that has begun on a byte, since a stored block is padded to the next one.
func readHeader(r *bitReader) (header, error) {
	h := header{isLast: r.read(1) == 1}

	switch r.read(2) {
	case storedBlock:
		r.at += -r.at & 7
		h.isStored, h.storedSize = true, r.read(16)
		r.read(16) // Its complement is kept as it stands.
	case fixedBlock:
		h.literals, h.distances = fixedLiterals, fixedDistances
	case dynamicBlock:
		if err := h.readCodes(r); err != nil {
			return h, err
		}
	default:
		return h, ErrMalformed
	}

	if r.isPastEnd() {
		return h, ErrMalformed
	}
	return h, nil
}

var codeLengthOrder = [...]int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

func (h *header) readCodes(r *bitReader) error {
	literals := r.read(5) + firstLengthCode
	distances := r.read(5) + 1

	var ofLengths [len(codeLengthOrder)]byte
	for _, symbol := range codeLengthOrder[:r.read(4)+4] {
		ofLengths[symbol] = byte(r.read(3))
	}
	lengthCode := newCode(ofLengths[:])

	lengths := make([]byte, 0, literals+distances)
	for len(lengths) < literals+distances {
		length, repeats := byte(0), 1
		switch symbol := lengthCode.decode(r); {
		case symbol == noSymbol, symbol == 16 && len(lengths) == 0:
			return ErrMalformed
		case symbol == 16:
			length, repeats = lengths[len(lengths)-1], 3+r.read(2)
		case symbol == 17:
			repeats = 3 + r.read(3)
		case symbol == 18:
			repeats = 11 + r.read(7)
		default:
			length = byte(symbol)
		}

		for range repeats {
			lengths = append(lengths, length)
		}
	}

	h.literals, h.distances = newCode(lengths[:literals]), newCode(lengths[literals:literals+distances])
	return nil
}
