// Package arith is an adaptive binary arithmetic coder, in integers only. It is part of a released format: no
// arithmetic in it may change.
//
// One code path serves both directions. Each Code method takes the value to encode, which a decoder ignores, and
// returns the value that was encoded or decoded.
package arith

import "encoding/binary"

// A probability is that of a 1, in 65536ths.
const (
	one  = 1 << 16
	half = one / 2
)

// Coder writes or reads one stream.
type Coder struct {
	low, high uint32
	data      []byte

	isDecoding bool
	window     uint32
	read       int
}

// NewEncoder returns a coder that appends to data.
func NewEncoder(data []byte) *Coder { return &Coder{high: 1<<32 - 1, data: data} }

// NewDecoder returns a coder that reads data.
func NewDecoder(data []byte) *Coder {
	c := &Coder{high: 1<<32 - 1, data: data, isDecoding: true}
	for range 4 {
		c.readByte()
	}
	return c
}

// Finish ends an encoder's stream, and returns it.
func (c *Coder) Finish() []byte { return binary.BigEndian.AppendUint32(c.data, c.low) }

// IsOverrun reports whether a decoder has read beyond its data.
func (c *Coder) IsOverrun() bool { return c.read > len(c.data) }

// IsAtEnd reports whether a decoder has read exactly its data.
func (c *Coder) IsAtEnd() bool { return c.read == len(c.data) }

// CodeBits codes the low count bits of a value that cannot be predicted.
func (c *Coder) CodeBits(value uint32, count int) uint32 {
	var coded uint32
	for i := count - 1; i >= 0; i-- {
		coded = coded<<1 | c.code(half, value>>i&1)
	}
	return coded
}

func (c *Coder) code(probability, bit uint32) uint32 {
	middle := c.low + uint32(uint64(c.high-c.low)*uint64(probability)>>16)
	if c.isDecoding {
		bit = uint32((uint64(c.window) - uint64(middle) - 1) >> 63)
	}
	isSet := -bit
	c.high ^= (c.high ^ middle) & isSet
	c.low ^= (c.low ^ (middle + 1)) &^ isSet

	if (c.low^c.high)>>24 == 0 {
		c.shift()
	}
	return bit
}

// shift passes on the leading bytes that are settled.
func (c *Coder) shift() {
	for (c.low^c.high)>>24 == 0 {
		if c.isDecoding {
			c.readByte()
		} else {
			c.data = append(c.data, byte(c.low>>24))
		}
		c.low, c.high = c.low<<8, c.high<<8|0xff
	}
}

func (c *Coder) readByte() {
	c.window <<= 8
	if c.read < len(c.data) {
		c.window |= uint32(c.data[c.read])
	}
	c.read++
}
