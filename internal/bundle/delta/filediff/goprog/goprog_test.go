package goprog

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

func words(values ...uint32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, values)
	return data
}

func TestReferencesInCode(t *testing.T) {
	const text = 0x2000
	for _, test := range []struct {
		name    string
		arch    uint32
		code    []byte
		targets []uint32
	}{
		{"CALL", amd64, []byte{0xe8, 0x1b, 0, 0, 0}, []uint32{text + 0x20}},
		{"CALL beyond the code", amd64, []byte{0xe8, 0, 0, 1, 0}, nil},
		{"JMP within a function", amd64, []byte{0xe9, 0x1b, 0, 0, 0}, nil},
		{"LEA of a function", amd64, []byte{0x48, 0x8d, 0x05, 0x19, 0, 0, 0}, []uint32{text + 0x20}},
		{"MOV of a variable", amd64, []byte{0x48, 0x8b, 0x0d, 0xf9, 0x0f, 0, 0}, []uint32{text + 0x1000}},
		{"ADD of a constant", amd64, []byte{0x48, 0x05, 0x10, 0, 0, 0}, nil},
		{"BL backwards", arm64, words(0, 0x97ffffff), []uint32{text}},
		{"B within a function", arm64, words(0x14000002), nil},
		{"ADRP and ADD", arm64, words(0xb0000003, 0x91004063), []uint32{text + 0x1010}},
		{"ADRP backwards and LDR", arm64, words(0xf0fffffb, 0xf9400b60), []uint32{text - 0x1000 + 0x10}},
		{"ADRP and another register", arm64, words(0xb0000003, 0x91004084), nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			data := make([]byte, text+0x100)
			copy(data[text:], test.code)
			layout := Layout{Arch: test.arch, Text: text, TextEnd: text + 0x100, End: 0x8000}
			original, p := New(data, layout), New(slices.Clone(data), layout)

			var targets []uint32
			p.Strip()
			p.Restore(func(at uint32, kind Kind) (uint32, bool) {
				targets = append(targets, original.Target(at, kind))
				return original.Target(at, kind), true
			}, func() {})

			if !slices.Equal(targets, test.targets) || !bytes.Equal(p.Data, data) {
				t.Errorf("targets %x, want %x; restored as %x", targets, test.targets, p.Data[text:][:len(test.code)])
			}
		})
	}
}
