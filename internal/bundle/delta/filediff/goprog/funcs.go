package goprog

// This file reads the pclntab of Go 1.20 and later, and finds the references in it and in the functions' data.

import (
	"hash/crc32"
	"iter"
)

// Offsets in a function's record, which is runtime._func.
const (
	recordName      = 4
	recordPCTables  = 16 // pcsp, pcfile and pcln
	recordPCCount   = 28
	recordUnit      = 32
	recordDataCount = 40 // in the high byte
	recordSize      = 44

	// typicalFuncSize is that of a record, its lists and its row of the function table.
	typicalFuncSize = 92
	rowSize         = 8
	maxListed       = 16
)

// The indexes of the funcdata that hold references.
const stackObjects, inlineTree, wrapInfo = 2, 3, 7

// HeaderSize is that of the pclntab's header.
const HeaderSize = 72

func (p *Program) readLineTableHeader() {
	for i, table := range []*uint32{&p.names, &p.units, &p.files, &p.pcTables, &p.funcTab} {
		*table = min(p.LineTable+p.Word(p.LineTable+32+8*uint32(i)), p.size())
	}
	p.funcCount = min(p.Word(p.LineTable+8), (p.size()-p.funcTab)/(recordSize+rowSize))
}

// Entry returns where a function starts.
func (p *Program) Entry(index uint32) uint32 { return p.Text + p.Word(p.funcTab+rowSize*index) }

// Record returns where a function's record starts.
func (p *Program) Record(index uint32) uint32 { return p.funcTab + p.Word(p.funcTab+rowSize*index+4) }

// records returns the range of all records, without the last one's lists.
func (p *Program) records() (start, end uint32) {
	if p.funcCount == 0 {
		return 0, 0
	}
	start = min(p.Record(0), p.size())
	return start, min(max(p.Record(p.funcCount-1)+recordSize, start), p.size())
}

func (p *Program) nameHash(index uint32) uint32 {
	name := min(p.Target(p.Record(index)+recordName, funcName), p.size())
	return crc32.ChecksumIEEE(p.Data[name:p.NextEntry(name)])
}

// SameFuncs yields the indexes of the functions that have one name in both programs, in newer's order.
func SameFuncs(old, newer *Program) iter.Seq2[uint32, uint32] {
	const maxFuncs = 400_000 // It bounds the memory.
	return func(yield func(inOld, inNewer uint32) bool) {
		hashes := make([]uint32, min(old.funcCount, maxFuncs))
		byName := make(map[uint32]uint32, len(hashes))
		for i := len(hashes) - 1; i >= 0; i-- {
			hashes[i] = old.nameHash(uint32(i))
			byName[hashes[i]] = uint32(i)
		}

		var next uint32
		for i := range min(newer.funcCount, maxFuncs) {
			// Of several with one name, the one that keeps the order is right.
			hash, inOld, ok := newer.nameHash(i), next, true
			if int(next) >= len(hashes) || hashes[next] != hash {
				inOld, ok = byName[hash]
			}
			if !ok {
				continue
			}
			if !yield(inOld, i) {
				return
			}
			next = inOld + 1
		}
	}
}

func (p *Program) markFuncs() {
	for at := p.units; at < p.files; at += 4 {
		p.markOffset(at, fileName)
	}
	for i := range p.funcCount {
		p.markRecord(p.Record(i))
	}
}

func (p *Program) markRecord(record uint32) {
	pcCount, dataCount := p.Word(record+recordPCCount), p.Word(record+recordDataCount)>>24
	if pcCount > maxListed || dataCount > maxListed {
		return
	}

	p.markOffset(record+recordName, funcName)
	p.markOffset(record+recordUnit, unit)
	for i := range uint32(3) {
		p.markOffset(record+recordPCTables+4*i, pcTable+Kind(i))
	}

	at := record + recordSize
	for i := range Kind(pcCount) {
		p.markOffset(at, pcTable+min(3+i, pcTableKinds-1))
		at += 4
	}
	for i := range Kind(dataCount) {
		if offset := p.Word(at); offset < p.End && p.FuncData > 0 {
			p.markFuncData(p.FuncData+offset, i)
		}
		p.markOffset(at, funcData+min(i, funcDataKinds-1))
		at += 4
	}
}

// markFuncData stops at what is marked, since functions share their data.
func (p *Program) markFuncData(at uint32, index Kind) {
	const entrySize = 16
	switch index {
	case inlineTree:
		for ; p.isInlinedCall(at); at += entrySize {
			p.mark(at+4, inlinedName)
		}
	case stackObjects:
		mask := at + 8 + 12
		for left := p.Word(at); left > 0 && within(p.Word(mask), 1, p.End); left-- {
			p.mark(mask, pointerMask)
			mask += entrySize
		}
	case wrapInfo:
		p.markOffset(at, textOffset)
	}
}

// isInlinedCall knows a runtime.inlinedCall by its padding, and by the start of a name.
func (p *Program) isInlinedCall(at uint32) bool {
	name := p.Target(at+4, inlinedName)
	return p.Word(at)>>8 == 0 && within(name, p.names+1, p.units) && p.Data[name-1] == 0 && !isMarker(p.Word(at+4))
}
