// Package deflate takes a deflate stream (RFC 1951) apart into its plain bytes and a recipe, and puts it together
// again bit for bit, with no help from the encoder that made it.
//
// A matcher of our own imitates the encoder, and the recipe has only the tokens and the block headers that are not
// predicted. That is right for any stream, and small for those of a known encoder. docs/deflate-recipes.md has the
// format.
//
// A released recipe must give the same stream for ever, so no prediction may change. A better matcher is a new method.
package deflate

import (
	"errors"
	"math/bits"
)

// ErrMalformed is a stream or a recipe that cannot be followed.
var ErrMalformed = errors.New("malformed deflate data")

const (
	maxDistance = 32 << 10
	minLength   = 3
	maxLength   = 258

	endOfBlock      = 256
	firstLengthCode = 257
	maxCodeLength   = 15

	// maxHeaderBits is above the 2,286 bits that a block's header can have.
	maxHeaderBits = 4096
)

// token is a length in the high half, and in the low half a match's distance or, with the length 1, a literal's byte.
type token uint32

// longSpelling stands for the length 258 when it is written as the last of the range from 227, not with its own code.
const longSpelling = maxLength + 1

func literal(b byte) token             { return 1<<16 | token(b) }
func match(length, distance int) token { return token(length<<16 | distance) }

func (t token) length() int     { return int(t >> 16) }
func (t token) distance() int   { return int(t & 0xffff) }
func (t token) isLiteral() bool { return t.length() == 1 }

// size is the number of plain bytes.
func (t token) size() int { return min(t.length(), maxLength) }

// The tables of RFC 1951, section 3.2.5.
var (
	lengthBase = [...]int{
		3, 4, 5, 6, 7, 8, 9, 10, 11, 13, 15, 17, 19, 23, 27, 31,
		35, 43, 51, 59, 67, 83, 99, 115, 131, 163, 195, 227, 258,
	}
	lengthExtra = [...]uint{0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 5, 0}
)

const (
	literalCodes  = firstLengthCode + len(lengthBase)
	distanceCodes = 30
)

// lengthCodeOf is the index in lengthBase for each length.
var lengthCodeOf = func() (codes [longSpelling + 1]uint8) {
	for code, base := range lengthBase {
		for length := base; length <= maxLength; length++ {
			codes[length] = uint8(code)
		}
	}
	codes[longSpelling] = codes[maxLength-1]
	return codes
}()

// distanceRange returns the least distance of a code, and how many extra bits follow it.
func distanceRange(code int) (base int, extra uint) {
	if code < 4 {
		return code + 1, 0
	}

	extra = uint(code/2 - 1)
	return (2+code%2)<<extra + 1, extra
}

func distanceCodeOf(distance int) int {
	if distance <= 4 {
		return distance - 1
	}

	extra := bits.Len(uint(distance-1)) - 2
	return 2*(extra+1) + (distance-1)>>extra&1
}
