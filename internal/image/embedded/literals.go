package embedded

// This file recovers a Go program's strings. They lie end to end with nothing between them, so each needs its length.
// In data, that follows the pointer. In code, it is loaded near the address.

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
)

const (
	headerSize = 2 * wordSize
	// reach is how many bytes of code may lie between the loads of an address and of its length.
	reach = 64
)

// literalReader reads the strings of one program.
type literalReader struct {
	*program
	instructions instructionSet
	// starts has the addresses of text that something points at, in order.
	starts []uint64
	search *Search
}

// readProgram adds the names among a program's strings: first by function, which tells more of where they are.
func (s *Search) readProgram(p *program, file string) error {
	r := &literalReader{program: p, instructions: instructionSets[p.machine], search: s}
	if !r.findStarts() {
		return fmt.Errorf("it has more than %d references to its data", maxReferences)
	}

	for f := range p.functions() {
		if literals := r.literalsOf(f); len(literals) > 0 {
			s.readLiterals(literals, place{file: file, function: p.nameOf(f)})
		}
	}
	for table := range r.tables() {
		s.readLiterals(table, place{file: file})
	}
	return nil
}

// findStarts reports false if there are too many.
func (r *literalReader) findStarts() bool {
	count := 0
	note := func(address uint64) bool {
		if startsAsText(r.dataFrom(address)) {
			r.starts = append(r.starts, address)
		}
		count++
		return count <= maxReferences
	}

	for address := range r.addressesIn(r.code) {
		if !note(address.value) {
			return false
		}
	}
	for _, s := range r.data {
		for rest := s.bytes; len(rest) >= headerSize; rest = rest[wordSize:] {
			if r.stringOf(rest) != nil && !note(word(rest, 0)) {
				return false
			}
		}
	}
	slices.Sort(r.starts)
	r.starts = slices.Compact(r.starts)
	return true
}

func (r *literalReader) isStart(address uint64) bool {
	_, found := slices.BinarySearch(r.starts, address)
	return found
}

// spansOthers reports whether a text would run over other strings. A few starts may be numbers that look like pointers.
func (r *literalReader) spansOthers(address, length uint64) bool {
	const bytesPerFalseStart = 1024
	first, _ := slices.BinarySearch(r.starts, address+1)
	end, _ := slices.BinarySearch(r.starts, address+length)
	return length > maxYAML || uint64(end-first) > 1+length/bytesPerFalseStart
}

// addressesIn yields nothing for an architecture that is not known.
func (r *literalReader) addressesIn(code section) iter.Seq[load] {
	return func(yield func(load) bool) {
		if r.instructions.nextAddress == nil {
			return
		}
		address, ok := r.instructions.nextAddress(code, 0)
		for ok && yield(address) {
			address, ok = r.instructions.nextAddress(code, address.end)
		}
	}
}

// stringOf returns the text of a pointer and a length at the start of header, or nil.
func (r *literalReader) stringOf(header []byte) []byte {
	return r.textAt(word(header, 0), word(header, 1))
}

func (r *literalReader) textAt(address, length uint64) []byte {
	if length == 0 || length > maxYAML {
		return nil
	}
	if rest := r.dataFrom(address); length <= uint64(len(rest)) && startsAsText(rest[:length]) {
		return rest[:length]
	}
	return nil
}

// startsAsText tells a string from a type or a table, by its first bytes.
func startsAsText(data []byte) bool {
	const enough = 8
	isBinary := func(c byte) bool { return c < ' ' && c != '\n' && c != '\t' && c != '\r' }
	return len(data) > 0 && !slices.ContainsFunc(data[:min(len(data), enough)], isBinary)
}

// take appends a string that is not empty, until the limit is reached.
func (r *literalReader) take(literals []string, text []byte) []string {
	if len(text) == 0 || !r.search.mayRead(text) {
		return literals
	}
	return append(literals, string(text))
}

// literalsOf returns a function's constants and the variables that it reads, in the order of its code.
func (r *literalReader) literalsOf(f function) []string {
	var literals []string
	for address := range r.addressesIn(f.section) {
		text := r.stringOf(r.dataFrom(address.value))
		if text == nil && r.isStart(address.value) {
			text = r.textAt(address.value, r.lengthOf(f.bytes, address))
		}
		literals = r.take(literals, text)
	}
	return literals
}

// lengthOf picks among the numbers near an address, or returns zero. The best one ends the text where the next starts.
// The linker sorts strings by length, so the second best is that of the one before. The last is right beside.
func (r *literalReader) lengthOf(code []byte, address load) uint64 {
	const longestInstruction = 12
	var toNext, fitting, beside uint64
	if i, _ := slices.BinarySearch(r.starts, address.value+1); i < len(r.starts) {
		toNext = r.starts[i] - address.value
	}

	for distance, length := range r.numbersNear(code, address) {
		switch {
		case length == toNext:
			return length
		case r.spansOthers(address.value, length):
		case r.isStart(address.value-length) || r.isStart(address.value+length):
			fitting = cmp.Or(fitting, length)
		case distance <= longestInstruction:
			beside = cmp.Or(beside, length)
		}
	}
	return cmp.Or(fitting, beside)
}

// numbersNear yields the distance and the value of each number within reach, the nearest first.
func (r *literalReader) numbersNear(code []byte, address load) iter.Seq2[int, uint64] {
	return func(yield func(int, uint64) bool) {
		for distance := 0; distance <= reach; distance += r.instructions.step {
			for _, offset := range [...]int{address.end + distance, address.start - distance - r.instructions.step} {
				if offset < 0 || offset >= len(code) {
					continue
				}
				if number := r.instructions.numberAt(code[offset:]); number != 0 && !yield(distance, number) {
					return
				}
			}
		}
	}
}

// tables yields each run of strings in the data: variables, the fields of a struct, or embedded files.
func (r *literalReader) tables() iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for _, s := range r.data {
			for rest := s.bytes; len(rest) >= headerSize; rest = tail(rest, wordSize) {
				var table []string
				for text := r.stringOf(rest); text != nil; text = r.stringOf(rest) {
					table, rest = r.take(table, text), rest[headerSize:]
				}
				if len(table) > 0 && !yield(table) {
					return
				}
			}
		}
	}
}
