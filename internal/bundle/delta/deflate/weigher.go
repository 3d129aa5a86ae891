package deflate

// This file plans the tokens of levels 7 to 9 of Go 1.27 and of klauspost/compress: lazy matching in hash chains, in
// which level 9 weighs a match against the bits of its literals. Its results may never change.

const (
	weigherHashBits = 17
	// weighFromTries is the effort from which matches are weighed.
	weighFromTries = 100
)

type weigher struct {
	effort
	plain  *window
	tokens []token

	// The encoder's window has the bytes from start to end. It moves on by maxDistance for each plan.
	start, end int
	// at is the next place to search, and chained the first that is in no chain.
	at, chained int
	// waiting is the token for the place before at, which a longer match may still replace by a literal, or 0.
	waiting token
	// misses counts the literals since the last match, and wraps as the encoder's counter does.
	misses uint16
	// costs has the bits of each literal.
	costs []byte

	heads [1 << weigherHashBits]stamp
	links [maxDistance]stamp
}

func (p *weigher) plan(tokens []token) []token {
	if p.end > 0 {
		p.start += maxDistance
	}
	p.end, p.tokens = min(p.start+2*maxDistance, p.plain.end), tokens
	if p.tries >= weighFromTries {
		p.estimateCosts()
	}

	isLast := p.end == p.plain.end
	for p.end-p.at >= encoderMargin || isLast && p.at < p.end {
		p.step()
	}
	p.chainUpTo(p.at)
	p.chained = p.at

	if isLast && p.waiting != 0 {
		p.addLiterals(p.at-1, p.at)
	}
	return p.tokens
}

func (p *weigher) estimateCosts() {
	var counts [256]int
	for _, b := range p.plain.from(p.at)[:min(p.end-p.at, maxDistance)] {
		counts[b]++
	}
	p.costs = lengthsByMerging(counts[:], maxCodeLength)
}

func (p *weigher) head(place int) *stamp {
	return &p.heads[hash4(load64(p.plain.from(place), 0), weigherHashBits)]
}

func (p *weigher) chainUpTo(end int) {
	for end = min(end, p.end-3); p.chained < end; p.chained++ {
		head := p.head(p.chained)
		p.links[p.chained%maxDistance], *head = *head, stampOf(p.chained)
	}
}

func (p *weigher) addLiterals(from, until int) {
	for place := from; place < until; place++ {
		p.tokens = append(p.tokens, p.plain.literalAt(place))
	}
	p.waiting = 0
}

// step searches one place, and decides on the token that waits.
func (p *weigher) step() {
	p.chainUpTo(p.at + 1)
	before, here := p.waiting, p.plain.literalAt(p.at)
	if before.length() < p.lazy && p.end-p.at > max(before.length(), minLength) {
		here = p.search(here)
	}

	if before.length() > 1 && here.length() <= before.length() {
		start, best := p.improveFromEnd(p.at-1, before)
		p.addLiterals(p.at-1, start)
		p.tokens = append(p.tokens, best)
		p.at, p.misses = start+best.length(), 0
		return
	}

	if !here.isLiteral() {
		p.misses = 0
	}
	if before != 0 {
		p.addLiterals(p.at-1, p.at)
		p.misses++
	}
	p.at, p.waiting = p.at+1, here

	// A long run without a match is searched ever more thinly.
	if excess := int(p.misses) - p.tries; before != 0 && excess > 0 {
		until := max(min(p.at+1+excess/64, p.end-1), p.at)
		p.addLiterals(p.at-1, until)
		p.at = until
	}
}

// search returns the best match at the next place, or else its literal.
func (p *weigher) search(best token) token {
	text, here, now := p.plain.buffer, p.at-p.plain.start, stampOf(p.at)
	longest, farthest := min(p.end-p.at, maxLength), min(p.at-p.start, maxDistance)
	above, bestGain := minLength, 4

	distance := 0
	for range p.tries {
		if distance == farthest {
			break
		}
		next := now.since(p.links[uint(p.at-distance)%maxDistance])
		if next > farthest || next <= distance {
			break
		}
		distance = next
		if load32(text, here-distance+above-3) != load32(text, here+above-3) {
			continue
		}

		length := commonLength(text, here, distance, longest)
		if length <= above {
			continue
		}
		if gain := p.gain(text[here:here+length], distance); gain > bestGain {
			best, above, bestGain = match(length, distance), length, gain
			if length >= min(p.nice, longest) {
				break
			}
		}
	}
	return best
}

// gain estimates the bits that a match saves. Where matches are not weighed, any longer one gains more.
func (p *weigher) gain(matched []byte, distance int) int {
	if p.costs == nil {
		return 8 * len(matched)
	}

	// The encoder looks up the distance after this one, in a table that wraps.
	_, extra := distanceRange(distanceCodeOf(distance + 1))
	if distance == maxDistance {
		extra = 6
	}
	gain := -3 - int(extra+lengthExtra[lengthCodeOf[len(matched)]])
	for _, b := range matched {
		gain += int(max(p.costs[b], 1))
	}
	return gain
}

// improveFromEnd tries the distance at which the bytes after a match were last seen. It returns the better match and
// its place, which may be up to two bytes later.
func (p *weigher) improveFromEnd(place int, best token) (int, token) {
	const spared = 2
	end := place + best.length()
	if best.length() >= maxLength-spared || end >= p.end-3 {
		return place, best
	}
	distance := stampOf(end).since(*p.head(end))
	if distance == best.distance() || place-distance <= max(p.at-maxDistance, p.start)+spared {
		return place, best
	}

	text, start := p.plain.buffer, place+spared
	length := commonLength(text, start-p.plain.start, distance, min(p.end-p.at, maxLength+spared)-spared)
	if length <= best.length() {
		return place, best
	}
	for start > place && length < maxLength && p.plain.literalAt(start-1) == p.plain.literalAt(start-1-distance) {
		start--
		length++
	}
	return start, match(length, distance)
}
