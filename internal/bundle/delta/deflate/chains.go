package deflate

// This file finds the match that an encoder finds in its hash chain, in fewer steps than the encoder takes.

import (
	"cmp"
	"sync"
)

// ringSize covers maxDistance and chainAhead.
const ringSize = 1 << 16

// noLink is beyond any match.
const noLink = ringSize - 1

// chains link the places whose first bytes have the same hash.
type chains struct {
	plain       *window
	hashedBytes int
	// end is the first place that is in no chain yet.
	end int

	// heads has the last place of each hash.
	heads [1 << 17]stamp
	// links has the distance to the place before in the chain, and ranks counts along it.
	links, ranks [ringSize]uint16
}

// spareChains saves most of the time that a tiny stream would take.
var spareChains = sync.Pool{New: func() any { return new(chains) }}

func newChains(plain *window, isZlib bool) *chains {
	c := spareChains.Get().(*chains)
	c.plain, c.hashedBytes = plain, 4-bit(isZlib)
	return c
}

func (c *chains) release() {
	*c = chains{}
	spareChains.Put(c)
}

// extend chains the places before this one.
func (c *chains) extend(end int) {
	end = min(end, c.plain.end-c.hashedBytes+1)
	if end <= c.end {
		return
	}

	text, now, isZlib := c.plain.from(c.end), stampOf(c.end), c.hashedBytes == 3
	for i := range end - c.end {
		word := load32(text, i)
		hash := word * 0x1e35a7bd >> (32 - 17)
		if isZlib {
			hash = word&0x1f<<10 ^ word>>8&0xff<<5 ^ word>>16&0xff
		}

		slot, link := uint16(now), uint16(min(now-c.heads[hash]-1, noLink-1)+1)
		c.heads[hash] = now
		c.links[slot], c.ranks[slot] = link, c.ranks[slot-link]+1
		now++
	}
	c.end = end
}

// nearest returns the distance of a place's first candidate.
func (c *chains) nearest(place int) int { return int(c.links[uint16(place)]) }

// query asks for the nearest of the longest matches at a place.
type query struct {
	place int
	// The match has more than above bytes, and at most longest. One with enough bytes ends the search.
	above, longest, enough int
	farthest, tries        int
}

// walk follows the place's own chain, as the encoder does. It returns 0 if there is no match.
func (c *chains) walk(q *query) (best token) {
	text, here, slot := c.plain.buffer, q.place-c.plain.start, uint16(q.place)

	// A longer match must agree in the two bytes that end one past the best so far.
	above := q.above
	probe := load16(text, here+above-1)

	distance := 0
	for range q.tries {
		distance += int(c.links[slot-uint16(distance)])
		if distance > q.farthest {
			break
		}
		if load16(text, here-distance+above-1) != probe {
			continue
		}

		if length := commonLength(text, here, distance, q.longest); length > above {
			best, above = match(length, distance), length
			if length >= q.enough {
				break
			}
			probe = load16(text, here+above-1)
		}
	}
	return best
}

// leap returns what walk would, if all places are chained as far as a match can reach.
//
// A longer match must also repeat the bytes that end one past the best so far, so it is in their chain, which is mostly
// the shorter. The ranks tell whether the encoder would have come as far in its own.
func (c *chains) leap(q *query) (best token) {
	text, here, slot := c.plain.buffer, q.place-c.plain.start, uint16(q.place)
	first, tail := load16(text, here), slot+uint16(q.above+1-c.hashedBytes)

	distance := 0
	for range q.tries {
		distance += int(c.links[tail-uint16(distance)])
		if distance > q.farthest {
			return best
		}
		if load16(text, here-distance) != first {
			continue
		}
		length := commonLength(text, here, distance, q.longest)
		if length < c.hashedBytes {
			continue
		}
		if int(c.ranks[slot]-c.ranks[slot-uint16(distance)]) > q.tries {
			return best
		}

		if length > q.above {
			best, q.above = match(length, distance), length
			if length >= q.enough {
				return best
			}
			tail, distance = slot+uint16(length+1-c.hashedBytes), 0
		}
	}
	return cmp.Or(c.walk(q), best)
}
