package deflate

// twoTables parses as levels 5 and 6 of Go 1.27 and of klauspost/compress do. Level 6 is the default of the first, and
// level 5 that of the second. Its results may never change.
type twoTables struct {
	// isThorough is level 6.
	isThorough bool

	short [1 << tableBits]stamp    // by a hash of four bytes
	long  [1 << tableBits][2]stamp // by a hash of seven bytes, the later first

	// lastDistance is that of the chunk's last match.
	lastDistance int
}

// found is a match in a chunk. A length of 0 is none.
type found struct {
	at, length, distance int
}

func hash4(word uint64, bits int) uint32 { return uint32(word) * 2654435761 >> (32 - bits) }
func hash7(word uint64) uint64           { return word << 8 * 58295818150454627 >> (64 - tableBits) }

// enterShort returns what the table had.
func (p *twoTables) enterShort(c *chunk, at int) (earlier stamp) {
	entry := &p.short[hash4(load64(c.text, at), tableBits)]
	earlier, *entry = *entry, c.stamp(at)
	return earlier
}

// enterLong returns what the table had.
func (p *twoTables) enterLong(c *chunk, at int) (earlier [2]stamp) {
	entry := &p.long[hash7(load64(c.text, at))]
	earlier = *entry
	entry[0], entry[1] = c.stamp(at), earlier[0]
	return earlier
}

func (p *twoTables) parse(c *chunk) {
	limit, paceBits := c.end-chunkMargin, 6+bit(p.isThorough)
	p.lastDistance = 1

	for at := c.done; at < limit; {
		next := at + 1 + (at-c.done)>>paceBits
		if next > limit {
			return
		}
		best := p.search(c, at, next)
		if best.length == 0 {
			at = next
			continue
		}

		if best.length == maxLength {
			best.length = c.matchLength(best.at, best.distance)
		}
		best = p.improveFromEnd(c, best)
		length := c.addGrownMatch(best.at, best.length, best.distance)
		p.lastDistance = best.distance

		at = max(c.done, next+1)
		if p.isThorough {
			p.enterDensely(c, next+1, at)
		} else if at < limit {
			p.enterSparsely(c, at-length+1, at)
		}
	}
}

// search enters an index, and if a match starts there also the next one that would have been searched.
func (p *twoTables) search(c *chunk, at, next int) found {
	short, long := p.enterShort(c, at), p.enterLong(c, at)

	best := c.longer(found{}, at, c.stamp(at).since(long[0]))
	if c.stamp(at).since(long[0]) < maxDistance {
		best = c.longer(best, at, c.stamp(at).since(long[1]))
	}
	isLong := best.length > 0
	if !isLong {
		if best = c.longer(best, at, c.stamp(at).since(short)); best.length == 0 {
			return best
		}
	}

	p.enterShort(c, next)
	long = p.enterLong(c, next)
	if isLong {
		return best
	}
	return p.improveFromNext(c, best, next, long)
}

// longer returns the match at an index and a distance, if there is one that is longer than the best.
func (c *chunk) longer(best found, at, distance int) found {
	if c.repeats(at, distance, maxDistance) {
		if length := c.tokenLength(at, distance); length > best.length {
			return found{at: at, length: length, distance: distance}
		}
	}
	return best
}

// improveFromNext tries later starts for a match that only the short table had.
func (p *twoTables) improveFromNext(c *chunk, best found, next int, long [2]stamp) found {
	if p.isThorough {
		if repeated := c.longer(best, best.at+1, p.lastDistance); repeated != best {
			return repeated
		}
	}

	distance := c.stamp(next).since(long[0])
	if distance >= maxDistance {
		return best
	}
	first := c.longer(best, next, distance)
	if first != best && !p.isThorough {
		return first
	}
	return c.longer(first, next, c.stamp(next).since(long[1]))
}

// improveFromEnd tries the distances at which the bytes after a match were seen, from the match's third byte on.
func (p *twoTables) improveFromEnd(c *chunk, best found) found {
	start, end := best.at+2, best.at+best.length
	if end >= c.end-chunkMargin || !p.isThorough && best.length >= 30 {
		return best
	}

	for i, earlier := range &p.long[hash7(load64(c.text, end))] {
		// The encoder counts back by the length that it has by now, even from the end of the first match.
		distance := c.stamp(start - 2 + best.length).since(earlier)
		if distance >= maxDistance || i > 0 && !p.isThorough {
			break
		}
		if distance > start {
			continue
		}
		if length := c.matchLength(start, distance); length > best.length {
			best = found{at: start, length: length, distance: distance}
		}
	}
	return best
}

// enterDensely enters the indexes that level 6 has jumped over.
func (p *twoTables) enterDensely(c *chunk, from, until int) {
	if until >= c.end-chunkMargin {
		for at := from; at < c.end-8; at += 2 {
			p.enterShort(c, at)
			p.enterLong(c, at)
		}
		return
	}

	for at := from; at < until-1; at += 2 {
		p.enterShort(c, at)
		p.enterLong(c, at)
		p.enterLong(c, at+1)
	}
}

// enterSparsely enters some of the indexes that level 5 has jumped over.
func (p *twoTables) enterSparsely(c *chunk, from, until int) {
	last := until - 1
	if from < last {
		p.enterShort(c, from)
		p.enterLong(c, from)
		p.enterLong(c, from+1)
		p.enterShort(c, from+2)
	}
	for at := from + 4; at < last; at += 3 {
		p.enterLong(c, at)
		p.enterShort(c, at+1)
	}
	p.enterShort(c, last)
	p.enterLong(c, last)
}
