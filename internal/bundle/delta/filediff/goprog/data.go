package goprog

// This file finds the references in data. Type descriptors are known by their look, as the lists of them differ
// between releases of Go.

// Offsets in a type descriptor, which is internal/abi.Type.
const (
	typePtrBytes = 8
	typeFlags    = 20 // TFlag, Align, FieldAlign and Kind, a byte each
	typeGCData   = 32
	typeStr      = 40
	typePtrTo    = 44
	typeSize     = 48

	interfaceMethodCount = 64
	uncommonSize         = 16
	methodSize           = 16

	kindInterface, kindMap, lastKind = 20, 21, 26
)

// kindSizes has how many bytes each kind of type adds to the descriptor. Those of a map have grown over time.
var (
	kindSizes = [32]uint32{17: 24, 18: 16, 19: 8, kindInterface: 32, 22: 8, 23: 8, 25: 32}
	mapSizes  = []uint32{40, 64, 88}
)

func (p *Program) markData() {
	for _, kind := range []Kind{reloc, typeLink, itabLink} {
		for at := range p.rows(kind) {
			p.markOffset(at, kind)
		}
	}

	_, recordsEnd := p.records()
	p.markTypesAndPointers(p.TextEnd, min(p.LineTable, p.DataEnd))
	p.markTypesAndPointers(max(recordsEnd, p.TextEnd), p.DataEnd)
}

func (p *Program) markTypesAndPointers(start, end uint32) {
	start = (start + 7) &^ 7
	for at := start; at < end; at += 8 {
		if p.isType(at) {
			at = p.markType(at)&^7 - 8
		}
	}
	for at := start; at < end; at += 8 {
		if p.isPointer(at) {
			p.mark(at, pointer)
		}
	}
}

func (p *Program) isPointer(at uint32) bool {
	return within(p.Word(at)-p.Base, p.Text, p.End) && p.Word(at+4) == 0
}

func (p *Program) isType(at uint32) bool {
	flags := p.Word(at + typeFlags)
	align, kind := flags>>8&0xff, flags>>24&31
	return align == flags>>16&0xff && within(align, 1, 9) && within(kind, 1, lastKind+1) &&
		p.Word(at+4) == 0 && p.Word(at+typePtrBytes) <= p.Word(at) && p.Word(at+typePtrBytes+4) == 0 &&
		(p.isPointer(at+typeGCData) || p.Word(at+typeGCData) == 0) && within(p.Word(at+typeStr), 1, p.End)
}

// markType returns a place after all that it marks.
func (p *Program) markType(at uint32) (end uint32) {
	p.markOffset(at+typeStr, typeName)
	p.markOffset(at+typePtrTo, typeOffset)

	flags := p.Word(at + typeFlags)
	kind, isUncommon := flags>>24&31, flags&1 != 0
	end = at + typeSize + kindSizes[kind]
	if kind == kindMap && isUncommon {
		end += p.mapSize(end)
	}
	if isUncommon {
		end = p.markMethods(end)
	}
	if kind == kindInterface {
		for range uint16(p.Word(at + interfaceMethodCount)) {
			p.markOffset(end, typeName)
			p.markOffset(end+4, typeOffset)
			end += 8
		}
	}
	return end
}

// mapSize finds the size after which the offset of the methods is right.
func (p *Program) mapSize(at uint32) uint32 {
	for _, size := range mapSizes {
		if p.Word(at+size+8) == uncommonSize && p.Word(at+size+12) == 0 && !p.isPointer(at+size-8) {
			return size
		}
	}
	return 0
}

// markMethods takes an internal/abi.UncommonType, and returns a place after all that it marks.
func (p *Program) markMethods(uncommon uint32) (end uint32) {
	count, offset := uint16(p.Word(uncommon+4)), p.Word(uncommon+8)
	if !within(offset, uncommonSize, 1<<16) || p.Word(uncommon+12) != 0 {
		return uncommon
	}

	p.markOffset(uncommon, typeName)
	end = uncommon + offset
	for range count {
		p.markOffset(end, typeName)
		p.markOffset(end+4, typeOffset)
		p.markOffset(end+8, textOffset)
		p.markOffset(end+12, textOffset)
		end += methodSize
	}
	return end
}
