package deflate

const (
	tableBits = 15
	// chunkMargin is how many bytes at the end of a chunk Go 1.27 does not search.
	chunkMargin = 11
)

// oneTable parses as level 1 of Go 1.27 and of klauspost/compress does. Its results may never change.
type oneTable struct {
	table [1 << tableBits]stamp // by a hash of five bytes
}

func (p *oneTable) entry(c *chunk, at int) *stamp {
	return &p.table[load64(c.text, at)<<24*889523592379>>(64-tableBits)]
}

// enter puts an index into the table, and returns the distance to the one that it replaces.
func (p *oneTable) enter(c *chunk, at int) int {
	entry := p.entry(c, at)
	distance := c.stamp(at).since(*entry)
	*entry = c.stamp(at)
	return distance
}

func (p *oneTable) parse(c *chunk) {
	limit := c.end - chunkMargin
	for at := c.done; at < limit; {
		next := at + 2 + (at-c.done)/32
		if next > limit {
			return
		}

		distance := p.enter(c, at)
		if c.repeats(at, distance, maxDistance) {
			p.enter(c, next)
			at = p.addMatches(c, at, distance, next)
			continue
		}

		at = next + 1
		if distance = p.enter(c, next); c.repeats(next, distance, maxDistance) {
			*p.entry(c, next) = c.stamp(at) // The encoder files the index after the match's start under this hash.
			at = p.addMatches(c, next, distance, at)
		}
	}
}

// addMatches adds a match and those right after it. It returns where the search goes on, which is beyond entered.
func (p *oneTable) addMatches(c *chunk, at, distance, entered int) int {
	for {
		length := c.addGrownMatch(at, c.matchLength(at, distance), distance)
		at = max(c.done, entered+1)
		if at >= c.end-chunkMargin {
			if at+length+8 < c.end {
				p.enter(c, at)
			}
			return at
		}

		p.enter(c, at-2)
		if distance = p.enter(c, at); !c.repeats(at, distance, maxDistance+1) {
			return at + 1
		}
	}
}
