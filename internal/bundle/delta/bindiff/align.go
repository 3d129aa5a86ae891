package bindiff

// This file finds the stretches that nearly agree. It may be tuned at will, since any choice of them is right.

import (
	"encoding/binary"
	"math/bits"
)

const (
	// The old file is indexed by keySize bytes, at every stride'th place.
	keySize = 12
	stride  = 4
	// maxIndexBits gives an index of 128 MiB.
	maxIndexBits = 25

	// A stretch goes on unquestioned while at most tolerated of the next sampled bytes differ.
	sampled   = 32
	tolerated = 12
	// Another stretch must agree in more than advantage bytes more, of at most compared.
	advantage = 12
	compared  = 256
	// reward is what a byte that agrees adds to a stretch's worth. One that differs takes 1 away.
	reward = 2

	// After every tableEvery places with no find, a table is looked for, up to tableReach from a known shift.
	tableEvery  = 512
	tableReach  = 8 << 10
	tableSample = 128
	// A stretch of longStretch bytes gives a known shift.
	longStretch = 128 << 10

	// After barren bytes in which nothing agrees, as in compressed data, it leaps between searches.
	barren = 32 << 10
	leap   = 256
)

// stretch says that newer[start:end] is like the old file from start+shift on.
type stretch struct {
	start, end, shift int
}

type aligner struct {
	old, newer []byte
	index      []int32
	dropBits   int

	knownShift int
	misses     int
}

func newAligner(old, newer []byte) *aligner {
	size := min(bits.Len(uint(len(old)/stride)), maxIndexBits)
	a := &aligner{old: old, newer: newer, index: make([]int32, 1<<size), dropBits: 64 - size}
	for at := 0; at+keySize <= len(old); at += stride {
		a.index[a.hash(old[at:])] = int32(at)
	}
	return a
}

func (a *aligner) hash(data []byte) uint64 {
	const first, second = 0x9e3779b185ebca87, 0xc2b2ae3d27d4eb4f
	mixed := binary.LittleEndian.Uint64(data)*first + uint64(binary.LittleEndian.Uint32(data[8:]))
	return (mixed ^ mixed>>29) * second >> a.dropBits
}

// align calls found with stretches in order. They do not overlap, and may be empty.
func (a *aligner) align(found func(stretch)) {
	var current stretch
	var lastAgreed int
	for at := 0; at+keySize <= len(a.newer); {
		at += a.exact(at, current.shift, len(a.newer))
		if at+keySize > len(a.newer) {
			break
		}
		if a.agreeing(at, current.shift, sampled) >= sampled-tolerated {
			at += wordSize
			lastAgreed = at
			continue
		}

		next, isBetter := a.search(at, current.shift)
		at = next.end
		if isBetter {
			current.end, next.start = a.divide(current, next)
			found(current)
			if current.end-current.start >= longStretch {
				a.knownShift = current.shift
			}
			current, lastAgreed = next, at
		} else if at-lastAgreed > barren {
			at = min(at+leap, len(a.newer))
		}
	}

	current.end, _ = a.divide(current, stretch{start: len(a.newer), shift: len(a.old)})
	found(current)
}

// search looks for a better shift in the next few bytes. If there is none, the stretch's end is where to go on.
func (a *aligner) search(from, shift int) (stretch, bool) {
	end := min(from+2*stride, len(a.newer)-keySize+1)
	for at := from; at < end; at++ {
		candidate := int(a.index[a.hash(a.newer[at:])]) - at
		length := a.exact(at, candidate, compared)
		if length < keySize {
			continue
		}

		reach := max(length, 2*sampled)
		if a.agreeing(at, candidate, reach) > a.agreeing(at, shift, reach)+advantage {
			return stretch{start: at, end: at + length, shift: candidate}, true
		}
	}

	a.misses++
	if a.misses%tableEvery == 0 && !a.isShiftedTable(from, shift) {
		return a.searchTable(from)
	}
	return stretch{end: end}, false
}

// searchTable finds a table of addresses that have all moved, in which no key is the same.
func (a *aligner) searchTable(at int) (stretch, bool) {
	for offset := range tableReach {
		for _, shift := range []int{a.knownShift + offset, a.knownShift - offset} {
			if a.isShiftedTable(at, shift) {
				return stretch{start: at, end: min(at+tableSample, len(a.newer)), shift: shift}, true
			}
		}
	}
	return stretch{end: at + 1}, false
}

// isShiftedTable reports whether each 8 bytes differ by the same amount.
func (a *aligner) isShiftedTable(at, shift int) bool {
	const row = 8
	old, newer := a.facing(at&^(row-1), shift, tableSample)
	if len(old) < tableSample {
		return false
	}

	change := func(i int) uint64 { return binary.LittleEndian.Uint64(newer[i:]) - binary.LittleEndian.Uint64(old[i:]) }
	for i := row; i < tableSample; i += row {
		if change(i) != change(0) {
			return false
		}
	}
	return true
}

// facing returns up to limit bytes of each file, from a place in the new one on.
func (a *aligner) facing(at, shift, limit int) (old, newer []byte) {
	if at+shift < 0 || at+shift > len(a.old) {
		return nil, nil
	}

	length := min(limit, len(a.newer)-at, len(a.old)-at-shift)
	return a.old[at+shift:][:length], a.newer[at:][:length]
}

func (a *aligner) exact(at, shift, limit int) int { return commonLength(a.facing(at, shift, limit)) }

func (a *aligner) agreeing(at, shift, limit int) int {
	old, newer := a.facing(at, shift, limit)

	count := 0
	for i, b := range old {
		if newer[i] == b {
			count++
		}
	}
	return count
}

// divide gives each of two stretches as much of the bytes between their starts as pays.
func (a *aligner) divide(first, second stretch) (firstEnd, secondStart int) {
	firstEnd = first.start
	old, newer := a.facing(first.start, first.shift, second.start-first.start)
	for at, score, best := 0, 0, 0; at < len(old); at++ {
		same := commonLength(old[at:], newer[at:])
		at += same
		score += reward * same
		if score > best {
			best, firstEnd = score, first.start+at
		}
		score--
	}

	secondStart = second.start
	for at, score, best := second.start-1, 0, 0; at >= first.start && score > best-compared; at-- {
		score += a.gain(at, second.shift)
		if score > best {
			best, secondStart = score, at
		}
	}

	if secondStart >= firstEnd {
		return firstEnd, secondStart
	}
	border := a.bestBorder(secondStart, firstEnd, first.shift, second.shift)
	return border, border
}

func (a *aligner) gain(at, shift int) int {
	if from := at + shift; from >= 0 && from < len(a.old) && a.old[from] == a.newer[at] {
		return reward
	}
	return -1
}

// bestBorder cuts the bytes that both of two stretches would take.
func (a *aligner) bestBorder(from, to, firstShift, secondShift int) int {
	border, score, best := from, 0, 0
	for at := from; at < to; at++ {
		score += a.gain(at, firstShift) - a.gain(at, secondShift)
		if score > best {
			best, border = score, at+1
		}
	}
	return border
}

// commonLength takes slices of one length.
func commonLength(a, b []byte) int {
	n := 0
	for ; n+8 <= len(a); n += 8 {
		if differing := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}
