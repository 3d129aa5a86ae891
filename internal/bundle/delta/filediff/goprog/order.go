package goprog

// This file says in which order the linker writes tables and lists, so that the next target can be guessed.

import (
	"bytes"
	"iter"
)

// IsTable reports whether the fields of a kind are the rows of one table, and have distinct targets.
func (k Kind) IsTable() bool { return k == reloc || k == typeLink || k == itabLink }

// rows yields the places of a table's fields.
func (p *Program) rows(kind Kind) iter.Seq[uint32] {
	table, size := p.Relocs, uint32(relocSize)
	switch kind {
	case typeLink:
		table, size = p.TypeLinks, 4
	case itabLink:
		table, size = p.ItabLinks, 8
	default:
	}
	return func(yield func(uint32) bool) {
		for at := table.Start; at < min(table.End, p.size()) && yield(at); {
			at += size
		}
	}
}

// TableTargets returns those of a table's first rows.
func (p *Program) TableTargets(kind Kind, limit int) (targets []uint32) {
	for at := range p.rows(kind) {
		if len(targets) == limit {
			break
		}
		targets = append(targets, p.Target(at, kind))
	}
	return targets
}

// NextPointer returns, for a relocation, the first pointer that is still marked shortly after a place.
func (p *Program) NextPointer(kind Kind, after uint32) (uint32, bool) {
	if kind != reloc {
		return 0, false
	}
	for at := after + 8; at < after+256; at += 8 {
		if word := p.Word(at); word == markerOf(pointer) || word == markerOf(itabLink) {
			return at, true
		}
	}
	return 0, false
}

// List returns which list the targets of a kind are in, if its entries end with a zero byte. The linker writes such a
// list in the order of first use. All kinds of one list give the same.
func (k Kind) List() (Kind, bool) {
	if k >= pcTable && k < funcData {
		return pcTable, true
	}
	return k, k == funcName || k == inlinedName || k == fileName
}

// NextEntry returns where the entry of a list ends. Its first byte may be zero.
func (p *Program) NextEntry(at uint32) uint32 {
	const longest = 4096
	if at >= p.size() {
		return at
	}
	return at + 2 + uint32(bytes.IndexByte(p.Data[at+1:min(at+longest, p.size())], 0))
}
