package filediff

import (
	"encoding/binary"
	"fmt"
)

// ELF's numbers for the machines.
const elfAMD64, elfARM64 = 62, 183

// synthesize returns the least that passes for a Go program: functions that call each other, their pclntab, and the
// runtime's moduledata. The first function is longer by extra bytes, which moves all that follows.
func synthesize(machine uint16, funcs, extra int) []byte {
	const base, text, funcSize, recordSize = 0x400000, 128, 32, 48
	le := binary.LittleEndian
	entry := func(i int) int { return i*funcSize + min(i, 1)*extra }

	data := make([]byte, text+entry(funcs))
	for i := range funcs {
		at, callee := text+entry(i), text+entry(i*7%funcs)
		le.PutUint32(data[at+8:], uint32(i*i))
		if machine == elfARM64 {
			le.PutUint32(data[at:], 0x94000000|uint32(callee-at)>>2&0x3ffffff)
		} else {
			data[at] = 0xe8
			le.PutUint32(data[at+1:], uint32(callee-at-5))
		}
	}

	const namesAt = 72
	var names []byte
	funcTab := make([]byte, (funcs+1)*8+funcs*recordSize)
	for i := range funcs {
		record := (funcs+1)*8 + i*recordSize
		le.PutUint64(funcTab[i*8:], uint64(record<<32|entry(i)))
		le.PutUint64(funcTab[record:], uint64(len(names)<<32|entry(i)))
		names = fmt.Appendf(names, "main.f%09d\x00", i)
	}
	le.PutUint32(funcTab[funcs*8:], uint32(entry(funcs)))

	appendWords := func(words ...int) {
		for _, word := range words {
			data = le.AppendUint64(data, uint64(word))
		}
	}
	lineTable, namesEnd := base+len(data), namesAt+len(names)
	appendWords(0x08010000fffffff1, funcs, 0, 0, namesAt, namesEnd, namesEnd, namesEnd, namesEnd)
	data = append(append(data, names...), funcTab...)

	module := [48]int{lineTable, lineTable + namesAt, len(names), len(names), lineTable + namesEnd}
	module[19], module[22], module[23] = base, base+text, lineTable
	appendWords(module[:]...)

	copy(data, "\x7fELF\x02\x01")
	le.PutUint16(data[18:], machine)
	data[32], data[56], data[64] = 64, 1, 1 // One segment, to be loaded.
	le.PutUint64(data[64+16:], base)
	le.PutUint64(data[64+32:], uint64(len(data)))
	le.PutUint64(data[64+40:], uint64(len(data)))
	return data
}
