package arith

// This file predicts four bits at a time from several contexts, and mixes the predictions logistically.

// Contexts are hashes of what is known about a nibble.
type Contexts [5]uint32

// slot is what one context has seen: a check of its hash, then a counter for each node of a nibble's tree.
// A counter's high 13 bits are the probability less a half, and its low 3 count the bits so far.
type slot [16]int16

// weights has a weight, in 65536ths, for each context.
type weights [len(Contexts{})]int32

// novelties multiplies the sets of weights, by which of the three middle contexts are new.
const novelties = 8

// Mixer learns nibbles in their contexts, and how far to trust each context.
type Mixer struct {
	slots    []slot
	dropBits uint
	sets     [][4]weights
}

// NewMixer returns a mixer with 1<<slotBits slots of 32 bytes, and that many sets of weights.
func NewMixer(slotBits, sets int) *Mixer {
	m := &Mixer{slots: make([]slot, 1<<slotBits), dropBits: uint(64 - slotBits)}
	m.sets = make([][4]weights, sets*novelties)
	for i := range m.sets {
		for j := range m.sets[i] {
			m.sets[i][j] = weights{one / 3, one / 3, one / 3, one / 3, one / 3}
		}
	}
	return m
}

// Code codes a nibble. Each context is joined with prefix, which is what precedes the nibble in its byte or number.
func (m *Mixer) Code(c *Coder, contexts *Contexts, prefix uint32, set int, nibble uint32) uint32 {
	var slots [len(contexts)]*slot
	var checks, found [len(contexts)]int16
	for i, context := range contexts {
		hash := (uint64(context)<<32 | uint64(prefix*8+uint32(i))) * 0x9e3779b185ebca87
		hash = (hash ^ hash>>32) * 0xc2b2ae3d27d4eb4f
		slots[i], checks[i] = &m.slots[hash>>(m.dropBits&63)], int16(hash>>24)
		found[i] = slots[i][0] // No branch waits for this, so the reads overlap.
	}
	var unseen int
	for i, s := range slots {
		if found[i] != checks[i] {
			*s = slot{checks[i]}
			unseen |= 1 << i
		}
	}
	set = set*novelties + unseen>>1%novelties

	node := uint32(1)
	for i := range m.sets[set] {
		node = node<<1 | m.sets[set][i].code(c, &slots, node&15, nibble>>(3-i)&1)
	}
	return node & 15
}

// code is unrolled, since it takes most of the time for new bytes.
func (w *weights) code(c *Coder, slots *[len(Contexts{})]*slot, node, bit uint32) uint32 {
	node &= 15
	c0, c1, c2, c3, c4 := &slots[0][node], &slots[1][node], &slots[2][node], &slots[3][node], &slots[4][node]
	s0, s1, s2, s3, s4 := opinion(*c0), opinion(*c1), opinion(*c2), opinion(*c3), opinion(*c4)

	sum := s0*int64(w[0]) + s1*int64(w[1]) + s2*int64(w[2]) + s3*int64(w[3]) + s4*int64(w[4])
	probability := squashed[min(max(sum>>16, -maxLogit), maxLogit)+maxLogit]
	bit = c.code(uint32(probability), bit)

	// A bit that was all but certain teaches nothing.
	miss := int64(bit)<<16 - int64(probability)
	if uint64(miss+negligible) <= 2*negligible {
		return bit
	}
	w[0] += correction(s0, miss)
	w[1] += correction(s1, miss)
	w[2] += correction(s2, miss)
	w[3] += correction(s3, miss)
	w[4] += correction(s4, miss)

	goal := int32(bit)*8191 - 4096
	*c0, *c1, *c2, *c3, *c4 = learn(*c0, goal), learn(*c1, goal), learn(*c2, goal), learn(*c3, goal), learn(*c4, goal)
	return bit
}

const (
	// A logit is ln(p/(1-p)), in 256ths.
	maxLogit   = 2559
	negligible = 64
)

func correction(logit, miss int64) int32 { return int32((logit*miss + 1<<14) >> 15) }

func opinion(counter int16) int64 { return int64(logits[counter>>4+2048]) }

var counterRates = [8]int32{one * 2 / 3, one * 2 / 5, one * 2 / 7, one / 5, one / 6, one / 8, one / 10, one / 14}

func learn(counter int16, goal int32) int16 {
	probability, count := int32(counter>>3), int32(counter&7)
	probability += (goal - probability) * counterRates[count] >> 16
	return int16(probability<<3 | (count + 1 - (count+1)>>3))
}

// squashed gives the probability of each logit from -maxLogit on.
var squashed = func() (table [2*maxLogit + 1]uint16) {
	const step = 4278222805 // e^(-1/256), in 2^32nds
	odds := uint64(1 << 32)
	for logit := range maxLogit + 1 {
		probability := one << 32 / (1<<32 + odds)
		table[maxLogit+logit], table[maxLogit-logit] = uint16(probability), uint16(one-probability)
		odds = odds * step >> 32
	}
	return table
}()

// logits is the inverse of squashed, for probabilities in 4096ths.
var logits = func() (table [4096]int16) {
	at := 0
	for i := range table {
		for int(squashed[at]) < i*16+8 {
			at++
		}
		table[i] = int16(at - maxLogit)
	}
	return table
}()
