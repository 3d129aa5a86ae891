package arith

import (
	"math"
	"slices"
	"testing"
)

// codeAll codes each value with each model.
func codeAll(c *Coder, values []uint32) (coded []uint32) {
	var number Number
	var signed Signed
	mixer := NewMixer(10, 1)
	for _, value := range values {
		coded = append(coded, number.Code(c, value), uint32(signed.Code(c, int32(value))), c.CodeBits(value, 3),
			mixer.Code(c, &Contexts{}, 0, 0, value&15))
	}
	return coded
}

func TestDecoderReturnsWhatWasEncoded(t *testing.T) {
	values := []uint32{0, math.MaxUint32}
	for shift := range 32 {
		values = append(values, 1<<shift, 0xdeadbeef>>shift)
	}
	var want []uint32
	for _, value := range values {
		want = append(want, value, value, value&7, value&15)
	}

	encoder := NewEncoder(nil)
	codeAll(encoder, values)
	decoder := NewDecoder(encoder.Finish())
	if got := codeAll(decoder, make([]uint32, len(values))); !slices.Equal(got, want) || !decoder.IsAtEnd() {
		t.Errorf("got %x, want %x", got, want)
	}
	if decoder.CodeBits(0, 32); !decoder.IsOverrun() {
		t.Error("reading on is not noticed")
	}
}

func TestCertainDecisionsAreNearlyFree(t *testing.T) {
	for _, isTrue := range []bool{false, true} {
		var flag Flag
		encoder := NewEncoder(nil)
		for range 1_000_000 {
			flag.Code(encoder, isTrue)
		}
		if size := len(encoder.Finish()); size > 40 {
			t.Errorf("a million times %v take %d bytes", isTrue, size)
		}
	}
}
