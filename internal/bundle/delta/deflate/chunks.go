package deflate

// This file cuts the plain bytes into chunks, as the fast levels of Go and of klauspost/compress do whatever the size
// of the writes. Its results may never change.

const (
	chunkSize = 1<<16 - 1
	// A chunk of fewer than minChunk bytes is not searched.
	minChunk = 128
	// pieceOverlap is how much of the piece before pgzip gives its encoder as a dictionary. A piece is longer.
	pieceOverlap = 16 << 10
)

// parser finds the matches of one chunk after another.
type parser interface {
	parse(c *chunk)
}

type chunker struct {
	plain     *window
	newParser func() parser
	parser    parser
	// pieceSize, unless 0, is after how many bytes the encoder starts afresh, as pgzip's does.
	pieceSize int

	// at is where the next chunk starts. No match reaches back before floor.
	at, floor int
}

func (c *chunker) plan(tokens []token) []token {
	start, end := c.at, min(c.at+chunkSize, c.plain.end)
	if c.pieceSize > 0 {
		end = start + min(end-start, c.pieceSize-start%c.pieceSize)
		if start > 0 && start%c.pieceSize == 0 {
			c.parser, c.floor = c.newParser(), start-pieceOverlap
			c.parser.parse(c.chunk(c.floor, start, tokens))
		}
	}
	c.at = end

	next := c.chunk(start, end, tokens)
	size := end - start
	if size >= minChunk {
		c.parser.parse(next)
	}
	next.addLiterals(next.end)

	// The encoders drop all matches if those save less than a sixteenth.
	if len(next.tokens) > size-size/16 {
		next = c.chunk(start, end, next.tokens[:0])
		next.addLiterals(next.end)
	}
	return next.tokens
}

func (c *chunker) chunk(start, end int, tokens []token) *chunk {
	first := max(start-maxDistance, c.floor)
	return &chunk{
		text: c.plain.from(first), origin: stampOf(first),
		done: start - first, end: end - first, tokens: tokens,
	}
}

// chunk counts in indexes of its text, which starts with the earlier bytes that a match may reach.
type chunk struct {
	text   []byte
	origin stamp
	// The tokens cover the text up to done, and will up to end.
	done, end int
	tokens    []token
}

func (c *chunk) stamp(at int) stamp { return c.origin + stamp(at) }

// repeats reports whether the four bytes at an index are also a distance before it, which must be below a limit.
func (c *chunk) repeats(at, distance, limit int) bool {
	return distance < limit && distance <= at && load32(c.text, at) == load32(c.text, at-distance)
}

// matchLength goes up to the end of the chunk.
func (c *chunk) matchLength(at, distance int) int {
	return commonLength(c.text, at, distance, c.end-at)
}

// tokenLength goes as far as one token can.
func (c *chunk) tokenLength(at, distance int) int {
	return commonLength(c.text, at, distance, min(c.end-at, maxLength))
}

func (c *chunk) addLiterals(until int) {
	for _, b := range c.text[c.done:until] {
		c.tokens = append(c.tokens, literal(b))
	}
	c.done = until
}

// addMatch adds the literals before a match of any length, and its tokens, of which none is shorter than four bytes.
func (c *chunk) addMatch(at, length, distance int) {
	c.addLiterals(at)
	c.done += length
	for length > maxLength {
		step := maxLength
		if length <= maxLength+minLength {
			step -= minLength
		}
		c.tokens = append(c.tokens, match(step, distance))
		length -= step
	}
	c.tokens = append(c.tokens, match(length, distance))
}

// addGrownMatch first grows the match backwards, and returns its new length.
func (c *chunk) addGrownMatch(at, length, distance int) int {
	for at > distance && at > c.done && c.text[at-1] == c.text[at-1-distance] {
		at--
		length++
	}
	c.addMatch(at, length, distance)
	return length
}
