package goprog

// This file finds the references in machine code. On amd64 it does not decode instructions: bytes that look like a
// reference, and give a target within the program, nearly always are one.

func (p *Program) markCode() {
	start := p.Text
	for i := range p.funcCount + 1 {
		end := p.TextEnd
		if i < p.funcCount {
			end = min(max(p.Entry(i+1), start), end)
		}
		switch p.Arch {
		case amd64:
			p.markAMD64(start, end)
		case arm64:
			p.markARM64(start, end)
		}
		start = end
	}
}

func within(place, start, end uint32) bool { return place >= start && place < end }

// leavesFunc reports whether a jump goes to another function. Other jumps do not change when a function moves.
func (p *Program) leavesFunc(target, start, end uint32) bool {
	return within(target, p.Text, p.TextEnd) && !within(target, start, end)
}

const opCALL, opJMP, opLEA = 0xe8, 0xe9, 0x8d

// precedesField has the opcodes of CALL and JMP, and the ModRM bytes that address by RIP.
var precedesField = [256]bool{
	opCALL: true, opJMP: true,
	0x05: true, 0x0d: true, 0x15: true, 0x1d: true, 0x25: true, 0x2d: true, 0x35: true, 0x3d: true,
}

func (p *Program) markAMD64(start, end uint32) {
	code := p.Data[:end]
	for at := int(start); at < len(code)-4; at++ {
		if !precedesField[code[at]] {
			continue
		}
		if kind, ok := p.amd64Field(uint32(at), start, end); ok {
			p.mark(uint32(at)+1, kind)
			at += 4
		}
	}
}

// amd64Field says which field follows a byte of the function from start to end.
func (p *Program) amd64Field(at, start, end uint32) (Kind, bool) {
	target := p.Target(at+1, call)
	switch {
	case p.Data[at] == opCALL:
		return call, within(target, p.Text, p.TextEnd)
	case p.Data[at] == opJMP:
		return call, target%16 == 0 && p.leavesFunc(target, start, end)
	case at > 0 && p.Data[at-1] == opLEA:
		return operand, within(target, p.Text, p.End)
	}
	return operand, within(target, p.TextEnd, p.End)
}

const (
	opB, opBL, branchMask = 0x14000000, 0x94000000, 0xfc000000
	opADRP, adrpMask      = 0x90000000, 0x9f000000
	opADD, addMask        = 0x91000000, 0xffc00000
	// opAccess is a load or a store with an unsigned offset.
	opAccess, accessMask = 0x39000000, 0x3b000000

	lowBitsShift = 10
	pageMask     = 0xfff
	registerMask = 31
)

func (p *Program) markARM64(start, end uint32) {
	for at := start; at+4 <= end; at += 4 {
		switch word := p.Word(at); {
		case word&branchMask == opBL:
			p.mark(at, armCall)
		case word&branchMask == opB && p.leavesFunc(p.Target(at, armJump), start, end):
			p.mark(at, armJump)
		case word&adrpMask == opADRP && isPagePair(word, p.Word(at+4)):
			p.mark(at, armPage)
			p.setWord(at+4, p.Word(at+4)&^(pageMask<<lowBitsShift))
		}
	}
}

// isPagePair reports whether next adds the low bits to the register that adrp sets, and so names that register too.
func isPagePair(adrp, next uint32) bool {
	isNear := adrp>>22&1 == adrp>>23&1
	return isNear && (next&addMask == opADD || next&accessMask == opAccess) &&
		next>>5&registerMask == adrp&registerMask && lowBits(next) <= pageMask
}

func lowBits(instruction uint32) uint32 {
	return instruction >> lowBitsShift & pageMask << scale(instruction)
}

func scale(instruction uint32) uint32 {
	if instruction&addMask == opADD {
		return 0
	}
	return instruction >> 30
}

func (p *Program) pageTarget(at uint32) uint32 {
	adrp := p.Word(at)
	pages := adrp>>5<<2 | adrp>>29&3
	return at&^pageMask + pages<<12 + lowBits(p.Word(at+4))
}

func (p *Program) setPageTarget(at, target uint32) {
	pages, next := uint32(int32(target&^pageMask-at&^pageMask)>>12), p.Word(at+4)
	p.setWord(at, opADRP|pages&3<<29|pages>>2&0x7ffff<<5|next>>5&registerMask)
	p.setWord(at+4, next|target&pageMask>>scale(next)<<lowBitsShift)
}
