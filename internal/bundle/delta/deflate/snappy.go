package deflate

// snappy parses as level 1 of Go's compress/flate did up to Go 1.26. Its results may never change.
type snappy struct {
	table [1 << 14]stamp
}

// enter puts an index into the table, and returns the distance to the one that it replaces.
func (p *snappy) enter(c *chunk, at int) int {
	entry := &p.table[load32(c.text, at)*0x1e35a7bd>>(32-14)]
	distance := c.stamp(at).since(*entry)
	*entry = c.stamp(at)
	return distance
}

func (p *snappy) parse(c *chunk) {
	limit := c.end - 15

	// The steps grow by one byte for every 32 without a match.
	for at, pace := c.done, 32; at+pace/32 <= limit; {
		distance := p.enter(c, at)
		if !c.repeats(at, distance, maxDistance+1) {
			at, pace = at+pace/32, pace+pace/32
			continue
		}

		for isMatch := true; isMatch; isMatch = c.repeats(at, distance, maxDistance+1) {
			c.addMatch(at, c.tokenLength(at, distance), distance)
			if at = c.done; at >= limit {
				return
			}
			p.enter(c, at-1)
			distance = p.enter(c, at)
		}
		at, pace = at+1, 32
	}
}
