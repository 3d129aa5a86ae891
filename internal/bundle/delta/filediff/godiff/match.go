package godiff

// This file chooses the copies. It may be tuned at will, since any choice of them is right.

import (
	"context"
	"encoding/binary"
	"math/bits"

	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/goprog"
)

const (
	// Three indexes find candidates: by a long key, by a short key, and near the place that the old program faces.
	longKey, longStride   = 32, 16
	shortKey, shortStride = 8, 4
	tagMask               = -1 << 28
	bucketSize            = 4
	nearBits, nearReach   = 12, 384

	// literalCost is about how many bits a literal takes, and copyCost how many a copy takes beside its source.
	literalCost, copyCost = 3, 10
	// A copy of goodLength bytes is taken without a look at the next place.
	goodLength = 64
	// Of a copy longer than indexedLength, the rest is not indexed.
	indexedLength = 128
)

// hint says that the same function, or its record, starts at a place and that distance before it.
type hint struct{ at, distance int32 }

func findHints(old, newer *goprog.Program) []hint {
	var code, records []hint
	between := func(from, to uint32) hint {
		at := int32(len(old.Data)) + int32(to)
		return hint{at, at - int32(from)}
	}
	for inOld, inNewer := range goprog.SameFuncs(old, newer) {
		code = append(code, between(old.Entry(inOld), newer.Entry(inNewer)))
		records = append(records, between(old.Record(inOld), newer.Record(inNewer)))
	}
	return append(code, records...)
}

type matcher struct {
	both    []byte
	sources sources
	hints   []hint
	// guide is the distance to the likely counterpart in the old program.
	guide int32

	long    []int32
	short   [][bucketSize]int32
	near    [1 << nearBits]int32
	nearEnd int32
	// done is the end of the last copy, and indexed that of the indexed part of the new program.
	done, indexed int32
}

// candidate is a copy, and how many bits it saves.
type candidate struct {
	copying
	gain int
}

// findCopies returns at most limit copies, in order.
func findCopies(ctx context.Context, both []byte, oldSize int, hints []hint, limit int) ([]copying, error) {
	m := newMatcher(both, int32(oldSize), hints)
	copies := make([]copying, 0, min(limit, (len(both)-oldSize)/16))

	for at, round := m.done, 0; int(at)+longKey+1 < len(both); round++ {
		if round%4096 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		best := m.search(at)
		if best.gain <= 0 {
			// It speeds through what does not repeat.
			at += 1 + min((at-m.done)>>7, 16)*2
			continue
		}
		if len(copies) == limit {
			return nil, ErrUnsuited
		}

		best = m.improve(best, at)
		m.take(best.copying)
		copies, at = append(copies, best.copying), m.done
	}
	return copies, nil
}

func newMatcher(both []byte, oldSize int32, hints []hint) *matcher {
	m := &matcher{
		both: both, sources: newSources(oldSize), hints: hints, guide: oldSize, done: oldSize, indexed: oldSize,
		long:  make([]int32, 1<<tableBits(len(both)/longStride, 23)),
		short: make([][bucketSize]int32, 1<<tableBits(len(both)/32, 22)),
	}
	for at := int32(0); at+longKey <= oldSize; at += longStride {
		*m.longSlot(at) = at
	}
	for at := int32(0); at+shortKey <= oldSize; at += shortStride {
		m.bucket(at)[at/shortStride%bucketSize] = at | m.tag(at)
	}
	return m
}

func (m *matcher) word(at int32) uint64 { return binary.LittleEndian.Uint64(m.both[at:]) }

func (m *matcher) longSlot(at int32) *int32 {
	const prime = 0xc2b2ae3d27d4eb4f
	key := ((m.word(at)*prime+m.word(at+8))*prime+m.word(at+16))*prime + m.word(at+24)
	return &m.long[hash(key)&uint32(len(m.long)-1)]
}

func (m *matcher) bucket(at int32) *[bucketSize]int32 {
	return &m.short[hash(m.word(at))&uint32(len(m.short)-1)]
}

// tag is kept in the high bits of a place in a bucket, which rules out most other keys without a read.
func (m *matcher) tag(at int32) int32 { return int32(hash(m.word(at))) & tagMask }

func (m *matcher) nearSlot(at int32) *int32 { return &m.near[hash(m.word(at)<<16)>>(32-nearBits)] }

// improve takes a copy from a later place instead, for as long as that is better.
func (m *matcher) improve(best candidate, at int32) candidate {
	for misses := 0; best.length < goodLength && misses < 2 && int(at)+longKey+1 < len(m.both); {
		at++
		misses++
		if later := m.search(at); later.gain > best.gain {
			best, misses = later, 0
		}
	}
	return best
}

func (m *matcher) take(c copying) {
	way, _ := m.sources.cheapest(c.at, c.from)
	m.sources.remember(c, way)
	if c.from < m.sources.oldSize && (c.length >= 2*homeLength || abs(c.at-c.from-m.guide) < nearReach) {
		m.guide = c.at - c.from
	}

	m.done = c.at + c.length
	if c.length > indexedLength {
		m.indexUpTo(c.at + indexedLength/4)
		m.indexed = max(m.indexed, m.done-longKey)
	}
}

func abs(value int32) int32 { return max(value, -value) }

func (m *matcher) indexUpTo(end int32) {
	for ; m.indexed < end; m.indexed++ {
		at := m.indexed
		if at%2 == 0 {
			b := m.bucket(at)
			b[0], b[1], b[2], b[3] = at|m.tag(at), b[0], b[1], b[2]
		}
		if at%4 == 0 {
			*m.longSlot(at) = at
		}
	}
}

// followGuide indexes the part of the old program that a place faces.
func (m *matcher) followGuide(at int32) {
	for len(m.hints) > 0 && m.hints[0].at <= at {
		if m.hints[0].at+homeLength >= m.done || abs(m.hints[0].distance-m.guide) > 4*nearReach {
			m.guide = m.hints[0].distance
		}
		m.hints = m.hints[1:]
	}

	facing := min(max(at-m.guide, 0), m.sources.oldSize)
	start, end := max(facing-nearReach/4, 0), min(facing+nearReach, m.sources.oldSize-shortKey)
	if m.nearEnd < start || m.nearEnd > end+nearReach {
		m.nearEnd = start
	}
	for ; m.nearEnd < end; m.nearEnd++ {
		*m.nearSlot(m.nearEnd) = m.nearEnd
	}
}

func (m *matcher) search(at int32) (best candidate) {
	m.indexUpTo(at)
	m.followGuide(at)

	// Where no short key is the same, the long one is not worth a read.
	b, tag, recent := m.bucket(at), m.tag(at), &m.sources.recent
	long := int32(0)
	if b[0]&tagMask == tag || b[1]&tagMask == tag {
		long = *m.longSlot(at)
	}
	places := [...]int32{
		at - m.guide, at - recent[0], at - recent[1], at - recent[2], at - recent[3], at - m.sources.home,
		*m.nearSlot(at), long, b[0] ^ tag, b[1] ^ tag, b[2] ^ tag, b[3] ^ tag,
	}
	// No branch waits for these reads, so they overlap.
	var starts [len(places)]uint64
	for i, from := range places {
		starts[i] = m.word(int32(min(uint32(from), uint32(at))))
	}

	start := m.word(at)
	for i, from := range places {
		if uint32(starts[i]^start) == 0 && uint32(from) < uint32(at) && at-from != best.at-best.from {
			if c := m.weigh(at, from); c.gain > best.gain {
				best = c
			}
		}
	}
	return best
}

func (m *matcher) weigh(at, from int32) candidate {
	length := commonLength(m.both[from:], m.both[at:])
	for at > m.done && from > 0 && m.both[at-1] == m.both[from-1] {
		at, from, length = at-1, from-1, length+1
	}

	_, cost := m.sources.cheapest(at, from)
	gain := length*literalCost - cost - copyCost
	// The fields of the true counterpart predict those of the copy.
	if from < m.sources.oldSize && abs(at-from-m.guide) < nearReach && length >= 8 {
		gain += 8 + length*literalCost/2
	}
	return candidate{copying{at, from, int32(length)}, gain}
}

// commonLength takes an a that is no shorter than b.
func commonLength(a, b []byte) int {
	n := 0
	for ; n+8 <= len(b); n += 8 {
		if differing := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); differing != 0 {
			return n + bits.TrailingZeros64(differing)/8
		}
	}
	for n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// looksRandom reports whether two of the bytes are hardly more often equal than by chance.
func looksRandom(data []byte) bool {
	var counts [256]int
	pairs := 0
	for _, b := range data {
		pairs += counts[b]
		counts[b]++
	}
	return pairs*2*200 < len(data)*len(data)
}
