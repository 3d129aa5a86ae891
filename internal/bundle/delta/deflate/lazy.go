package deflate

// This file predicts the tokens of zlib, and of Go's compress/flate from level 2 on up to Go 1.26: the longest match
// in a hash chain, put off by one byte if the next is longer. Its results may never change.

// effort is how hard an encoder looks for a match.
type effort struct {
	isZlib bool
	// A match of lazy bytes is not put off, one of nice bytes ends the search, and so do tries candidates.
	lazy, nice, tries int
	// good, unless 0, is the length from which the search for a longer match has a quarter of the tries.
	good int
	// skipAbove, unless 0, is the length above which only the start of a match is chained.
	skipAbove int
}

const (
	// farForShortest is how far away a match may be that is no longer than the hashed bytes.
	farForShortest = 4096
	// encoderMargin is what the encoders keep before them. With less, they drop the older half of their window.
	encoderMargin = 4 + maxLength
	// chainAhead is how many places are chained at a time, where none is skipped.
	chainAhead = 2048
)

type lazyMatcher struct {
	effort
	plain  *window
	chains *chains

	// lastAt is the place of the last prediction. next is the match after it, if that was the longer one.
	lastAt int
	next   token
}

func newLazyMatcher(plain *window, e effort) *lazyMatcher {
	return &lazyMatcher{effort: e, plain: plain, chains: newChains(plain, e.isZlib)}
}

func (m *lazyMatcher) release() { m.chains.release() }

func (m *lazyMatcher) predict() token {
	at := m.plain.at
	moved, best := at-m.lastAt, m.next
	m.lastAt, m.next = at, 0

	switch {
	case m.skipAbove > 0:
		if moved > m.skipAbove && moved <= maxLength {
			m.chains.end = at
		}
		m.chains.extend(at + 1)
	case m.chains.end <= at+maxLength:
		m.chains.extend(at + chainAhead)
	}

	if best == 0 || moved != 1 {
		best = m.search(at, 0)
	}
	if best != 0 && best.length() < m.lazy {
		m.next = m.search(at+1, best.length())
	}
	if best == 0 || m.next != 0 {
		return m.plain.literalAt(at)
	}
	return best
}

// search returns the best match that is longer than a length, or 0.
func (m *lazyMatcher) search(place, above int) token {
	shortest := m.chains.hashedBytes
	q := query{place: place, above: max(above, shortest-1), longest: min(m.plain.end-place, maxLength), tries: m.tries}
	if q.longest <= q.above || m.chains.nearest(place) > maxDistance {
		return 0
	}
	q.enough, q.farthest = min(m.nice, q.longest), m.farthest(place)
	if m.good > 0 && above >= m.good {
		q.tries /= 4
	}

	var best token
	if m.skipAbove > 0 {
		best = m.chains.walk(&q)
	} else {
		best = m.chains.leap(&q)
	}
	isGreedyZlib := m.isZlib && m.skipAbove > 0
	if best.length() == shortest && best.distance() > farForShortest && !isGreedyZlib {
		return 0
	}
	return best
}

func (m *lazyMatcher) farthest(place int) int {
	if !m.isZlib {
		windowStart := max(place+encoderMargin-1-maxDistance, 0) &^ (maxDistance - 1)
		return min(place-windowStart, maxDistance)
	}

	// zlib never matches the first byte, and lets only the first candidate be at its greatest distance.
	const greatest = maxDistance - encoderMargin
	return min(place-1, greatest-bit(m.chains.nearest(place) != greatest))
}
