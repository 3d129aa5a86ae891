package embedded

// This file finds the parts of a Go program. It uses the types of debug/elf and not its reader, nor debug/gosym: both
// copy every name at once, which a crafted file turns into gigabytes.

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"iter"
)

// elfMagic starts a file with 64 bits, little-endian.
const elfMagic = elf.ELFMAG + "\x02\x01"

const wordSize = 8

var le = binary.LittleEndian

// section is a part of a program, at the address that it has when it runs.
type section struct {
	address uint64
	bytes   []byte
}

// from returns the bytes from an address to the section's end, or nil.
func (s section) from(address uint64) []byte { return tail(s.bytes, address-s.address) }

func tail(data []byte, offset uint64) []byte {
	if offset >= uint64(len(data)) {
		return nil
	}
	return data[offset:]
}

// word returns the nth word of data, or zero.
func word(data []byte, n int) uint64 {
	if len(data) < (n+1)*wordSize {
		return 0
	}
	return le.Uint64(data[n*wordSize:])
}

// cString returns the text at an offset, cut to a length that any real name has.
func cString(data []byte, offset uint32) string {
	const longest = 250
	rest := tail(data, uint64(offset))
	text, _, _ := bytes.Cut(rest[:min(len(rest), longest)], []byte{0})
	return string(text)
}

// program is a Go program.
type program struct {
	machine elf.Machine
	code    section
	// data has the sections with strings, or with pointers to them.
	data []section
	// table is the runtime's table of functions, which stripping leaves. Its offsets count from firstFunction.
	table         []byte
	firstFunction uint64
}

// parseProgram reports false for any other file. It may change data.
func parseProgram(data []byte) (*program, bool) {
	var header elf.Header64
	if _, err := binary.Decode(data, le, &header); err != nil {
		return nil, false
	}

	sections := sectionsOf(data, header)
	p := &program{machine: elf.Machine(header.Machine), code: sections[".text"]}
	for _, name := range []string{".rodata", ".data.rel.ro", ".noptrdata", ".data", ".go.module"} {
		p.data = append(p.data, sections[name])
	}
	p.relocate(sections[".rela"].bytes) //nolint:misspell // It is ELF's name.
	p.relocate(sections[".rela.dyn"].bytes)

	p.table = sections[".gopclntab"].bytes
	if p.table == nil {
		p.table = sections[".data.rel.ro.gopclntab"].bytes
	}
	// A C linker puts code of its own before Go's. The table says where Go's starts, or since Go 1.26, the module.
	const inTable, inModule = 3, 22
	p.firstFunction = cmp.Or(word(sections[".go.module"].bytes, inModule), word(p.table, inTable))

	_, isGo := sections[".go.buildinfo"]
	return p, isGo
}

// sectionsOf returns, by name, the sections that lie within the file.
func sectionsOf(data []byte, file elf.Header64) map[string]section {
	headers := make([]elf.Section64, file.Shnum)
	if _, err := binary.Decode(tail(data, file.Shoff), le, headers); err != nil || file.Shstrndx >= file.Shnum {
		return nil
	}

	names := tail(data, headers[file.Shstrndx].Off)
	sections := map[string]section{}
	for _, header := range headers {
		if rest := tail(data, header.Off); header.Size <= uint64(len(rest)) {
			sections[cString(names, header.Name)] = section{address: header.Addr, bytes: rest[:header.Size]}
		}
	}
	return sections
}

// relocate fills in the pointers of a position-independent program, as its loader would at address zero.
func (p *program) relocate(entries []byte) {
	const entrySize = 3 * wordSize
	for ; len(entries) >= entrySize; entries = entries[entrySize:] {
		kind := word(entries, 1)
		isRelative := kind == uint64(elf.R_X86_64_RELATIVE) || kind == uint64(elf.R_AARCH64_RELATIVE)
		if place := p.dataFrom(word(entries, 0)); isRelative && len(place) >= wordSize {
			le.PutUint64(place, word(entries, 2))
		}
	}
}

// dataFrom returns the data from an address to the end of its section, or nil.
func (p *program) dataFrom(address uint64) []byte {
	for _, s := range p.data {
		if rest := s.from(address); rest != nil {
			return rest
		}
	}
	return nil
}

// function is the code of one.
type function struct {
	section
	// entry is its record in the table.
	entry []byte
}

// The table's header, since Go 1.18.
const (
	tableMagic118, tableMagic120            = 0xfffffff0, 0xfffffff1
	countInTable, namesInTable, listInTable = 1, 4, 8
)

// functions yields them in order, and no byte twice. Without a table that it knows, all the code is one function.
func (p *program) functions() iter.Seq[function] {
	return func(yield func(function) bool) {
		if magic := uint32(word(p.table, 0)); magic != tableMagic118 && magic != tableMagic120 {
			yield(function{section: p.code})
			return
		}

		list := tail(p.table, word(p.table, listInTable))
		for i := range int(min(word(p.table, countInTable), uint64(len(list)/wordSize))) {
			start, end := uint32(word(list, i)), uint32(word(list, i+1))
			address := p.firstFunction + uint64(start)
			code := p.code.from(address)
			if end < start || uint64(end-start) > uint64(len(code)) {
				return
			}
			if !yield(function{section{address, code[:end-start]}, tail(list, word(list, i)>>32)}) {
				return
			}
		}
	}
}

// nameOf is empty for a function without an entry.
func (p *program) nameOf(f function) string {
	if f.entry == nil {
		return ""
	}
	return cString(tail(p.table, word(p.table, namesInTable)), uint32(word(f.entry, 0)>>32))
}
