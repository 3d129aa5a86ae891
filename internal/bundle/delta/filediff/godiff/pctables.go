package godiff

// This file follows the pc-value tables, whose literals are a quarter of a new program's patch.
//
// A table is pairs of varints: how a value changes, and for how many bytes of code it then holds. The tables of one
// function follow each other, change at the same instructions, and end at the same one.

import (
	"math/bits"

	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/arith"
)

// pcSet is a set of offsets in a function. It drops those that are too large.
type pcSet [128]uint64

func (s *pcSet) add(pc uint32) {
	if int(pc/64) < len(s) {
		s[pc/64] |= 1 << (pc % 64)
	}
}

// from returns 64 members as bits, the first for pc.
func (s *pcSet) from(pc uint32) uint64 {
	if int(pc/64)+1 >= len(s) {
		return 0
	}
	return s[pc/64]>>(pc%64) | s[pc/64+1]<<(64-pc%64)
}

// pcTable is the state within one table.
type pcTable struct {
	// numbers counts the varints, and number has the shift bits so far of the next.
	numbers, number, shift uint32
	pc                     uint32
	value                  int32
	// left has the last values that were left by a large step, as for inlined code.
	left [2]int32
	// style is from the first change, and tells a table of lines from one of indexes.
	style uint32
	// changes and lengths have the low bytes of the last numbers.
	changes, lengths uint32
}

type pcReader struct {
	pcTable
	// at is the next byte to read.
	at int32
	// own has where this table changes. Known has that for the tables before it, which ended at end.
	own, known pcSet
	end        uint32
}

// catchUp reads up to a place. After a long copy it starts anew, and is in step from the next table on.
func (r *pcReader) catchUp(both []byte, to int32) {
	r.at = max(r.at, to-1024)
	for _, b := range both[r.at:to] {
		r.read(b)
	}
	r.at = to
}

func (r *pcReader) read(b byte) {
	if b == 0 && r.numbers > 0 {
		r.endTable()
		return
	}
	r.number |= uint32(b&0x7f) << r.shift
	if r.shift += 7; b >= 0x80 {
		return
	}

	if r.numbers%2 == 1 {
		r.pc += r.number
		r.lengths = r.lengths<<8 | min(r.number, 0xff)
		r.own.add(r.pc)
	} else {
		r.change()
	}
	r.numbers, r.number, r.shift = r.numbers+1, 0, 0
}

func (r *pcReader) change() {
	const largeStep = 24
	if r.numbers == 0 {
		r.style = min(r.number, 5)
	} else if r.number > largeStep {
		r.left = [2]int32{r.value, r.left[0]}
	}
	r.value += int32(r.number>>1) ^ -int32(r.number&1)
	r.changes = r.changes<<8 | min(r.number, 0xff)
}

func (r *pcReader) endTable() {
	for i := range min(int(max(r.pc, r.end)/64)+1, len(r.own)) {
		if r.pc != r.end {
			r.known[i] = 0
		}
		r.known[i], r.own[i] = r.known[i]|r.own[i], 0
	}
	r.end, r.pcTable = r.pc, pcTable{}
}

// stepTo returns the next byte of the change that leads to a value.
func (r *pcReader) stepTo(value int32) uint32 {
	step := value - r.value
	return r.nextByte(uint32(step<<1 ^ step>>31))
}

func (r *pcReader) nextByte(number uint32) uint32 {
	if (number^r.number)&(1<<r.shift-1) != 0 {
		return 0x100
	}
	if number >>= r.shift; number >= 0x80 {
		return number&0x7f | 0x80
	}
	return number
}

// phase tells, in two bits, what the next byte is part of.
func (r *pcReader) phase() uint32 { return r.numbers%2*2 + min(r.shift, 1) }

// setContexts sets all but the last.
func (r *pcReader) setContexts(contexts *arith.Contexts) {
	var isAtEnd uint32
	if r.pc == r.end {
		isAtEnd = 1
	}
	state := r.style | min(r.numbers, 2)<<3 | isAtEnd<<5 | r.phase()<<6
	partial := r.number << 24
	ahead := r.known.from(r.pc + 1)

	if r.numbers%2 == 0 {
		isKnown := uint32(r.known.from(r.pc) & 1)
		contexts[0] = state | r.stepTo(r.left[0])<<8 | isKnown<<17
		contexts[1] = hash(uint64(state|partial)<<32 | uint64(r.value)<<8&0xffffff00 | uint64(r.changes&0xff))
		contexts[2] = hash(uint64(state|partial)<<32 | uint64(r.changes&0xffff)<<16 | uint64(r.lengths&0xffff))
		contexts[3] = state | r.stepTo(r.left[1])<<8 | min(r.lengths&0xff, 31)<<17 | isKnown<<22
		return
	}

	first := uint32(bits.TrailingZeros64(ahead))
	contexts[0] = state | r.changes&0xff<<8 | partial
	contexts[1] = hash(uint64(state)<<32 | ahead&0xffff<<8 | uint64(first))
	contexts[2] = hash(uint64(state|partial)<<32 | uint64(r.changes&0xffff)<<16 | uint64(r.lengths&0xffff))
	contexts[3] = state | r.nextByte(min(r.end-r.pc, 1<<14))<<8 | min(uint32(r.value+1), 2)<<17
}
