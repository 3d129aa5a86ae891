package goprog

// This file finds a program's layout. A patch carries the result, so this may follow new releases of Go.

import (
	"bytes"
)

// lineTableStart is the magic number of Go 1.20 and later, and padding.
var lineTableStart = []byte{0xf1, 0xff, 0xff, 0xff, 0, 0}

// Indexes of words in runtime.moduledata.
const (
	moduleFuncIndex = 19
	moduleText      = 22
	moduleTextEnd   = 23
	moduleTypes     = 37
	// Later releases put more words before gofunc.
	firstModuleFuncData, lastModuleFuncData = 40, 46
)

// Locate returns the layout of a 64-bit ELF program that Go 1.20 or later built for amd64 or arm64.
func Locate(data []byte) (Layout, bool) {
	p := &Program{Data: data}
	if !p.locateSegments() {
		return Layout{}, false
	}

	// A program may hold other programs, or the magic number alone.
	const tries = 16
	for range tries {
		from := p.LineTable + 1
		found := bytes.Index(data[from:], lineTableStart)
		if found < 0 {
			break
		}
		p.LineTable = from + uint32(found)
		p.readLineTableHeader()
		if module, ok := p.findModule(); ok {
			p.readModule(module)
			return p.Layout, true
		}
	}
	return Layout{}, false
}

// locateSegments reads the program headers, since tools such as patchelf leave section headers that are not valid.
func (p *Program) locateSegments() bool {
	const load, dynamic, headerSize = 1, 2, 56
	p.Arch = map[uint32]uint32{62: amd64, 183: arm64}[p.Word(16)>>16]
	if !bytes.HasPrefix(p.Data, []byte("\x7fELF\x02\x01")) || p.Arch == 0 {
		return false
	}

	var end, dynamicAt uint32
	for i := range p.Word(56) & 0xff {
		header := p.Word(32) + i*headerSize
		offset, address := p.Word(header+8), p.Word(header+16)
		switch p.Word(header) {
		case dynamic:
			dynamicAt = offset
		case load:
			if end == 0 {
				p.Base = address - offset
			}
			end = max(end, address+p.Word(header+40))
			p.DataEnd = max(p.DataEnd, min(offset+p.Word(header+32), p.size()))
		}
	}
	p.End = end - p.Base
	if dynamicAt > 0 {
		p.locateRelocs(dynamicAt)
	}
	return end < maxAddress && p.Base < end
}

func (p *Program) locateRelocs(dynamic uint32) {
	const tagRela, tagRelaSize = 7, 8
	var size uint32
	for at := dynamic; p.Word(at) != 0; at += 16 {
		switch p.Word(at) {
		case tagRela:
			p.Relocs.Start = p.Word(at+8) - p.Base
		case tagRelaSize:
			size = p.Word(at + 8)
		}
	}
	p.Relocs.End = p.Relocs.Start + size
}

// findModule knows runtime.moduledata by its first words: the addresses of the pclntab and of its names.
func (p *Program) findModule() (uint32, bool) {
	if p.Word(p.LineTable+4)>>24 != 8 || p.funcCount == 0 || p.names <= p.LineTable || p.units <= p.names {
		return 0, false
	}
	for at := p.DataEnd &^ 7; at > 0; at -= 8 {
		if p.Word(at+8)-p.Word(at) == p.names-p.LineTable && p.Word(at+16) == p.Word(at+24) && p.Word(at) > 0 &&
			p.Word(at+32)-p.Word(at) == p.units-p.LineTable {
			return at, true
		}
	}
	return 0, false
}

func (p *Program) readModule(module uint32) {
	word := func(index uint32) uint32 { return p.Word(module + 8*index) }
	// Another linker may put the data at offsets that differ from its places.
	toOffset := p.LineTable - word(0)

	p.Text, p.TextEnd = word(moduleText)-p.Base, word(moduleTextEnd)-p.Base
	p.Types, p.FuncIndex = word(moduleTypes)-p.Base, word(moduleFuncIndex)+toOffset
	p.setOrigins()

	best, bestScore := uint32(firstModuleFuncData), 0
	for index := uint32(firstModuleFuncData); index <= lastModuleFuncData; index++ {
		if score := p.countInlineTrees(word(index) + toOffset); score > bestScore {
			best, bestScore = index, score
		}
	}
	p.ReadOnly, p.FuncData = word(best-1)-p.Base, word(best)+toOffset

	// The typelinks are the second slice after gofunc, or after the epclntab that follows it. The itablinks are next.
	for _, index := range []uint32{best + 4, best + 5} {
		if count := word(index + 1); count == word(index+2) && count < p.size()/4 && p.isPointer(module+8*index) {
			types, itabs := word(index)+toOffset, word(index+3)+toOffset
			p.TypeLinks, p.ItabLinks = Span{types, types + 4*count}, Span{itabs, itabs + 8*word(index+4)}
		}
	}
}

// countInlineTrees counts those of the first functions that look right if their data starts at origin.
func (p *Program) countInlineTrees(origin uint32) (count int) {
	for i := range min(p.funcCount, 1000) {
		record := p.Record(i)
		offset := p.Word(record + recordSize + 4*(p.Word(record+recordPCCount)+inlineTree))
		if p.Word(record+recordDataCount)>>24 > inlineTree && offset < p.End && p.isInlinedCall(origin+offset) {
			count++
		}
	}
	return count
}
