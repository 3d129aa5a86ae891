package arith

// This file has the models that keep one probability for each decision.

import "math/bits"

// Flag learns how often a decision is true. Its zero value is ready.
//
// The high 22 bits are the probability less a half, and the low 10 count the decisions so far.
type Flag int32

// flagMemory is about how many decisions a flag remembers.
const flagMemory = 400

var flagRates = func() (rates [1024]int64) {
	for count := range rates {
		rates[count] = 2 * one / int64(2*count+3)
	}
	return rates
}()

// Code codes one decision.
func (f *Flag) Code(c *Coder, isTrue bool) bool {
	var bit uint32
	if isTrue {
		bit = 1
	}
	return f.code(c, bit) == 1
}

func (f *Flag) code(c *Coder, bit uint32) uint32 {
	probability, count := int64(*f>>10)+1<<21, int64(*f&1023)
	bit = c.code(uint32(probability>>6)|1, bit)

	probability += (int64(bit)*(1<<22-1) - probability) * flagRates[count] >> 16
	*f = Flag((probability-1<<21)<<10 | min(count+1, flagMemory))
	return bit
}

// Number learns the distribution of a number: its length in bits, its leading bits and its alignment.
// Its zero value is ready.
type Number struct {
	length   [64]Flag
	leading  [33][1 << leadingBits]Flag
	trailing [1 << trailingBits]Flag
}

const leadingBits, trailingBits = 5, 4

// Code codes one number.
func (n *Number) Code(c *Coder, value uint32) uint32 {
	length := min(32, int(codeTree(c, n.length[:], uint32(bits.Len32(value)), 6)))
	if length < 2 {
		return uint32(length)
	}

	leading := min(length-1, leadingBits)
	trailing := min(length-1-leading, trailingBits)
	middle := length - 1 - leading - trailing

	coded := 1<<leading | codeTree(c, n.leading[length][:], value>>(middle+trailing), leading)
	coded = coded<<middle | c.CodeBits(value>>trailing, middle)
	return coded<<trailing | reverse(codeTree(c, n.trailing[:], reverse(value, trailing), trailing), trailing)
}

// Signed is a Number with a sign.
type Signed struct {
	isNegative Flag
	magnitude  [2]Number
}

// Code codes one number.
func (s *Signed) Code(c *Coder, value int32) int32 {
	if s.isNegative.Code(c, value < 0) {
		return -int32(s.magnitude[1].Code(c, uint32(-value)))
	}
	return int32(s.magnitude[0].Code(c, uint32(value)))
}

// Choice learns the distribution of a number below 8. Its zero value is ready.
type Choice [8]Flag

// Code codes one choice.
func (h *Choice) Code(c *Coder, value int) int { return int(codeTree(c, h[:], uint32(value), 3)) }

// codeTree codes the low count bits of value, each in the context of those above it.
func codeTree(c *Coder, flags []Flag, value uint32, count int) uint32 {
	node := uint32(1)
	for i := count - 1; i >= 0; i-- {
		node = node<<1 | flags[node].code(c, value>>i&1)
	}
	return node - 1<<count
}

func reverse(value uint32, count int) uint32 { return bits.Reverse32(value) >> (32 - count) }
