package deflate

// This file predicts the header of a dynamic block from its tokens. Its results may never change.

import (
	"bytes"
	"slices"
)

// style is how an encoder makes a header. A recipe knows it by its value.
type style int

const (
	// goStyle is that of Go's compress/flate and of klauspost/compress 1.18.5.
	goStyle style = iota
	// zlibStyle is that of zlib and of GNU gzip.
	zlibStyle
	// paddedStyle is goStyle with the unused symbols at the end of both codes, as klauspost/compress 1.18.0 has.
	paddedStyle
	// queueStyle is that of klauspost/compress 1.21.
	queueStyle
	styles
)

// firstStyleNumber is the first of the numbers that stand in a recipe for a predicted header.
const firstStyleNumber = maxHeaderBits + 1

func (s style) number(isLast bool) int { return firstStyleNumber + 2*int(s) + bit(isLast) }

func styleOf(number int) (s style, isLast bool) {
	return style(number-firstStyleNumber) / 2, (number-firstStyleNumber)%2 == 1
}

func (s style) header(batch []token, isLast bool) bitString {
	literals, distances := s.codesFor(batch)

	var runs []run
	if s == zlibStyle {
		runs = append(runsOf(literals), runsOf(distances)...)
	} else {
		runs = runsOf(slices.Concat(literals, distances))
	}

	var counts [len(codeLengthOrder)]int
	for _, r := range runs {
		counts[r.symbol]++
	}
	ofLengths := s.wordLengths(counts[:], 7)
	listed := len(codeLengthOrder)
	for listed > 4 && ofLengths[codeLengthOrder[listed-1]] == 0 {
		listed--
	}

	var w bitWriter
	w.write(bit(isLast), 1)
	w.write(dynamicBlock, 2)
	w.write(len(literals)-firstLengthCode, 5)
	w.write(len(distances)-1, 5)
	w.write(listed-4, 4)
	for _, symbol := range codeLengthOrder[:listed] {
		w.write(int(ofLengths[symbol]), 3)
	}
	lengthCode := newCode(ofLengths)
	for _, r := range runs {
		lengthCode.encode(&w, r.symbol)
		w.write(r.extra, r.extraBits)
	}
	return w.bits()
}

// codesFor returns the word lengths that a header lists.
func (s style) codesFor(batch []token) (literals, distances []byte) {
	var ofLiterals [literalCodes]int
	var ofDistances [distanceCodes]int
	ofLiterals[endOfBlock] = 1
	for _, t := range batch {
		ofLiterals[t.symbol()]++
		if !t.isLiteral() {
			ofDistances[distanceCodeOf(t.distance())]++
		}
	}
	if slices.Max(ofDistances[:]) == 0 {
		ofDistances[0] = 1
	}

	literals, distances = s.wordLengths(ofLiterals[:], maxCodeLength), s.wordLengths(ofDistances[:], maxCodeLength)
	if s == paddedStyle {
		return literals, distances
	}
	return bytes.TrimRight(literals, "\x00"), bytes.TrimRight(distances, "\x00")
}

func (s style) wordLengths(counts []int, limit int) []byte {
	switch s {
	case zlibStyle:
		return lengthsByHeap(counts, limit)
	case queueStyle:
		return lengthsByQueues(counts, limit)
	default:
		return lengthsByMerging(counts, limit)
	}
}

// run is a symbol of the code of word lengths (RFC 1951, section 3.2.7).
type run struct {
	symbol, extra int
	extraBits     uint
}

// runsOf always takes the longest run.
func runsOf(lengths []byte) []run {
	runs := make([]run, 0, len(lengths))
	for at := 0; at < len(lengths); {
		length, same := lengths[at], 1
		for at+same < len(lengths) && lengths[at+same] == length {
			same++
		}

		next := run{symbol: int(length)}
		switch {
		case length == 0 && same >= 11:
			same = min(same, 138)
			next = run{symbol: 18, extra: same - 11, extraBits: 7}
		case length == 0 && same >= 3:
			next = run{symbol: 17, extra: same - 3, extraBits: 3}
		case same >= 3 && at > 0 && lengths[at-1] == length:
			same = min(same, 6)
			next = run{symbol: 16, extra: same - 3, extraBits: 2}
		default:
			same = 1
		}
		runs = append(runs, next)
		at += same
	}
	return runs
}
