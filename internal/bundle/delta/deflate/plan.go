package deflate

// planMatcher predicts from the tokens that an imitation of the encoder plans ahead. The plan depends on the plain
// bytes alone, so it goes on through stored blocks as the encoder did.
type planMatcher struct {
	plain *window
	// plan appends the next tokens, of which there may be none for one call.
	plan func([]token) []token

	tokens []token
	// next is the index of the token that starts at nextAt.
	next, nextAt int
}

func (m *planMatcher) release() {}

func (m *planMatcher) predict() token {
	at := m.plain.at
	for {
		if m.next == len(m.tokens) {
			m.tokens, m.next = m.plan(m.tokens[:0]), 0
			continue
		}

		t := m.tokens[m.next]
		switch rest := m.nextAt + t.length() - at; {
		case m.nextAt == at:
			return t
		case rest >= minLength:
			return match(rest, t.distance())
		case rest > 0:
			return m.plain.literalAt(at)
		}
		m.next++
		m.nextAt += t.length()
	}
}
