package embedded

// This file finds, in machine code, the addresses and the small numbers that a function loads. It matches the few
// encodings that Go's compiler uses for them, since decoding every instruction of an operator takes seconds.

import (
	"debug/elf"
	"math/bits"
)

// load is an instruction that takes an address.
type load struct {
	// start and end are its offsets in the code.
	start, end int
	value      uint64
}

// instructionSet reads the code of one architecture.
type instructionSet struct {
	// nextAddress returns the first load from an offset on.
	nextAddress func(code section, offset int) (load, bool)
	// numberAt returns the constant that the first instruction loads, or zero.
	numberAt func(code []byte) uint64
	// step is the distance between the offsets at which one may start.
	step int
}

var instructionSets = map[elf.Machine]instructionSet{
	elf.EM_X86_64:  {nextAddress: amd64Address, numberAt: amd64Number, step: 1},
	elf.EM_AARCH64: {nextAddress: arm64Address, numberAt: arm64Number, step: arm64Size},
}

// amd64Address matches LEAQ and MOVQ of an address that is relative to the instruction.
func amd64Address(code section, offset int) (load, bool) {
	const size = 7
	for b := code.bytes; offset+size <= len(b); offset++ {
		if b[offset+2]&0xc7 == 0x05 && b[offset]&0xfb == 0x48 && (b[offset+1] == 0x8d || b[offset+1] == 0x8b) {
			end := offset + size
			return load{offset, end, code.address + uint64(end) + uint64(int32(le.Uint32(b[offset+3:])))}, true
		}
	}
	return load{}, false
}

// amd64Number matches MOVL of a constant to a register, and MOVQ of one to memory.
func amd64Number(code []byte) uint64 {
	const constantSize = 4
	var constant []byte
	switch {
	case len(code) <= constantSize:
	case code[0]&0xf8 == 0xb8:
		constant = code[1:]
	case code[0]&0xfc == 0x48 && code[1] == 0xc7 && code[2]&0x38 == 0:
		constant = tail(code, 2+amd64OperandSize(code[2]))
	}
	if len(constant) < constantSize {
		return 0
	}
	return uint64(le.Uint32(constant))
}

// amd64OperandSize counts a ModRM byte with the SIB byte and the displacement that it calls for.
func amd64OperandSize(modRM byte) uint64 {
	mode, base := modRM>>6, modRM&7
	size := [...]uint64{1, 2, 5, 1}[mode]
	switch {
	case mode != 3 && base == 4:
		return size + 1
	case mode == 0 && base == 5:
		return size + 4
	}
	return size
}

const arm64Size = 4

// arm64Address matches ADRP, and then an ADD or an LDR that completes its address.
func arm64Address(code section, offset int) (load, bool) {
	const size = 2 * arm64Size
	for ; offset+size <= len(code.bytes); offset += arm64Size {
		adrp, next := le.Uint32(code.bytes[offset:]), le.Uint32(code.bytes[offset+arm64Size:])
		if adrp&0x9f000000 != 0x90000000 || next>>5&31 != adrp&31 {
			continue
		}

		pages := int64(int32((adrp>>5<<2|adrp>>29&3)<<11) >> 11)
		page := (code.address+uint64(offset))&^0xfff + uint64(pages<<12)
		low := uint64(next >> 10 & 0xfff)
		switch next & 0xffc00000 {
		case 0x91000000:
			return load{offset, offset + size, page + low}, true
		case 0xf9400000:
			return load{offset, offset + size, page + low*wordSize}, true
		}
	}
	return load{}, false
}

// arm64Number matches MOVZ, and the ORR with the zero register by which a run of ones is loaded.
func arm64Number(code []byte) uint64 {
	if len(code) < arm64Size {
		return 0
	}
	switch op := le.Uint32(code); {
	case op&0x7fe00000 == 0x52800000:
		return uint64(op >> 5 & 0xffff)
	case op&0xffc003e0 == 0xb24003e0:
		ones := uint64(1)<<(op>>10&63+1) - 1
		return bits.RotateLeft64(ones, -int(op>>16&63))
	}
	return 0
}
