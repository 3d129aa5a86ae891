// Package goprog takes out of a Go program all that changes when its parts move, and puts it back.
//
// What is left is the skeleton, which has the program's size. In it a marker stands for each field that refers to
// another place, and the tables that follow from others are folded to zeros or small numbers.
//
// Only Locate may change. The rest is part of a released format, since a patch refers to the old program's skeleton.
// No function trusts the bytes or the layout: what is out of bounds reads as zero, and is not written.
package goprog

import "encoding/binary"

// Architectures whose code is understood. For any other, only the data is.
const (
	amd64 = 1
	arm64 = 2
)

// maxAddress keeps a marker from looking like an address or an offset.
const maxAddress = 1 << 30

// Layout says where a program's parts are. A place is an address less Base, which is taken for the offset in the file.
// The zero Layout is that of a file that is no Go program.
type Layout struct {
	Arch, Base uint32
	// Data lies from TextEnd to DataEnd. End is that of the variables that take no room in the file.
	Text, TextEnd, DataEnd, End uint32
	// Offsets count from these: the runtime's moduledata.types, rodata and gofunc.
	Types, ReadOnly, FuncData uint32
	// LineTable is the runtime's pclntab, and FuncIndex its findfunctab.
	LineTable, FuncIndex uint32
	TypeLinks, ItabLinks Span
	// Relocs are the dynamic relocations of a position-independent program.
	Relocs Span
}

// Span is a range of places.
type Span struct{ Start, End uint32 }

// Program is a program's bytes, or its skeleton, or on the way between them.
type Program struct {
	Layout
	Data []byte

	// These are from the header of the pclntab, which is never marked.
	funcCount                              uint32
	names, units, files, pcTables, funcTab uint32
	// origins has what each kind of field counts from.
	origins [Kinds]uint32
}

// New takes a program or its skeleton, of less than 1 GiB.
func New(data []byte, layout Layout) *Program {
	p := &Program{Layout: layout, Data: data}
	for _, place := range []*uint32{&p.Text, &p.TextEnd, &p.DataEnd} {
		*place = min(*place, p.size())
	}
	p.End = min(p.End, maxAddress)
	if p.LineTable > 0 {
		p.readLineTableHeader()
	}
	p.setOrigins()
	return p
}

// Strip turns the program into its skeleton.
func (p *Program) Strip() {
	p.foldDerived()
	p.escapeMarkers()
	p.markFuncs()
	p.markCode()
	p.markData()
	p.foldFuncTab()
}

// Restore turns the skeleton into the program, with the target of each field from the caller. It does the fields of
// the functions' records first, calls onFuncs, and does the rest in order. It stops if target returns false.
func (p *Program) Restore(target func(at uint32, kind Kind) (uint32, bool), onFuncs func()) bool {
	restore := func(from, to uint32) bool {
		for at, kind := range p.markers(from, to) {
			value, ok := target(at, kind)
			if !ok {
				return false
			}
			p.setTarget(at, kind, value)
		}
		return true
	}

	p.unfoldFuncTab()
	start, end := p.records()
	if !restore(start, end) {
		return false
	}
	onFuncs()
	if !restore(0, start) || !restore(end, p.size()) {
		return false
	}
	p.foldDerived()
	return true
}

func (p *Program) size() uint32 { return uint32(len(p.Data)) }

// Word returns the four bytes at a place, or zero.
func (p *Program) Word(at uint32) uint32 {
	if uint64(at)+4 > uint64(len(p.Data)) {
		return 0
	}
	return binary.LittleEndian.Uint32(p.Data[at:])
}

func (p *Program) setWord(at, value uint32) {
	if uint64(at)+4 <= uint64(len(p.Data)) {
		binary.LittleEndian.PutUint32(p.Data[at:], value)
	}
}

func (p *Program) xorWord(at, value uint32) { p.setWord(at, p.Word(at)^value) }

// Region is a part of a program whose bytes are alike.
type Region uint8

// The regions.
const (
	Other Region = iota
	Code
	Names
	PCTables
	FuncRecords
	Regions
)

// RegionAt depends on the layout and the pclntab's header alone.
func (p *Program) RegionAt(at uint32) Region {
	switch {
	case at < p.TextEnd:
		return Code
	case at < p.names:
		return Other
	case at < p.pcTables:
		return Names
	case at < p.funcTab:
		return PCTables
	case at < p.funcTab+p.funcCount*typicalFuncSize:
		return FuncRecords
	}
	return Other
}
