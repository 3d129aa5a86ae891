package goprog

// This file has the kinds of field, their markers, and how each holds its target.

import (
	"bytes"
	"iter"
)

// Kind is a kind of field. Its target is a place.
type Kind uint8

const (
	escaped Kind = iota // four bytes of the program that look like a marker
	call                // amd64: CALL or JMP
	operand             // amd64: an operand relative to RIP
	armCall             // arm64: BL
	armJump             // arm64: B
	armPage             // arm64: ADRP, with the instruction that adds the low bits
	pointer
	reloc
	typeLink
	itabLink
	typeName
	typeOffset
	textOffset
	pointerMask
	funcName
	inlinedName
	fileName
	unit
	pcTable                           // the first of pcTableKinds: pcsp, pcfile, pcln, then pcdata
	funcData = pcTable + pcTableKinds // the first of funcDataKinds

	pcTableKinds, funcDataKinds = 7, 8

	// Kinds is how many there are.
	Kinds = funcData + funcDataKinds
)

// A marker is these four bytes, with the kind added to the last. No two markers can overlap.
const (
	marker      = 0xc062d69a
	markerStart = marker & 0xff
)

func isMarker(word uint32) bool {
	return word&0xffffff == marker&0xffffff && Kind(word>>24-marker>>24) < Kinds
}

func markerOf(kind Kind) uint32 { return marker + uint32(kind)<<24 }

func (p *Program) mark(at uint32, kind Kind) { p.setWord(at, markerOf(kind)) }

// markOffset marks a field unless it is 0 or -1, which stand for nothing, or is marked.
func (p *Program) markOffset(at uint32, kind Kind) {
	if value := p.Word(at); value != 0 && value < p.Base+p.End {
		p.mark(at, kind)
	}
}

func (p *Program) escapeMarkers() {
	for at := range p.markers(0, p.size()) {
		p.mark(at, escaped)
	}
}

// markers yields those that start in a range.
func (p *Program) markers(from, to uint32) iter.Seq2[uint32, Kind] {
	return func(yield func(uint32, Kind) bool) {
		for at := from; at < to; at++ {
			skip := bytes.IndexByte(p.Data[at:to], markerStart)
			if skip < 0 {
				return
			}
			at += uint32(skip)
			if word := p.Word(at); isMarker(word) {
				if !yield(at, Kind(word>>24-marker>>24)) {
					return
				}
				at += 3
			}
		}
	}
}

func (p *Program) setOrigins() {
	p.origins = [Kinds]uint32{
		pointer: -p.Base, reloc: -p.Base, itabLink: -p.Base, typeLink: p.Types,
		typeName: p.Types, typeOffset: p.Types, textOffset: p.Text, pointerMask: p.ReadOnly,
		funcName: p.names, inlinedName: p.names, fileName: p.files,
	}
	for i := range Kind(pcTableKinds) {
		p.origins[pcTable+i] = p.pcTables
	}
	for i := range Kind(funcDataKinds) {
		p.origins[funcData+i] = p.FuncData
	}
}

// Target returns the place that a field refers to.
func (p *Program) Target(at uint32, kind Kind) uint32 {
	word := p.Word(at)
	switch kind {
	case call, operand:
		return at + 4 + word
	case armCall, armJump:
		return at + uint32(int32(word<<6)>>4)
	case armPage:
		return p.pageTarget(at)
	case unit:
		return p.units + 4*word
	default:
		return p.origins[kind] + word
	}
}

func (p *Program) setTarget(at uint32, kind Kind, target uint32) {
	switch kind {
	case call, operand:
		p.setWord(at, target-at-4)
	case armCall:
		p.setWord(at, opBL|(target-at)>>2&^branchMask)
	case armJump:
		p.setWord(at, opB|(target-at)>>2&^branchMask)
	case armPage:
		p.setPageTarget(at, target)
	case unit:
		p.setWord(at, (target-p.units)/4)
	default:
		p.setWord(at, target-p.origins[kind])
	}
}
