package embedded

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/image/embedded/embeddedtest"
	"github.com/imgprep/imgprep/internal/image/ref"
)

const (
	codeAddress, dataAddress = 0x1000, 0x2000
	tinyName                 = "quay.io/a/b:1"
)

var (
	// Each loads dataAddress and the length of tinyName.
	tinyAMD64 = []byte("\x48\x8d\x05\xf9\x0f\x00\x00\xbb\x0d\x00\x00\x00")
	tinyARM64 = []byte("\x00\x00\x00\xb0\x00\x00\x00\x91\xa1\x01\x80\xd2")
	// tinyTable has one function, f.
	tinyTable = words(tableMagic120, 1, 0, codeAddress, 12*wordSize, 0, 0, 0, 9*wordSize, 16<<32, 12, 0, 'f')
)

func words(values ...uint64) (data []byte) {
	for _, value := range values {
		data = le.AppendUint64(data, value)
	}
	return data
}

// tinyProgram is small enough for a fuzzer to work on.
func tinyProgram(machine elf.Machine, code, data, table []byte) []byte {
	const names = ".text\x00.rodata\x00.gopclntab\x00.go.buildinfo\x00.shstrtab\x00"
	addresses := []uint64{codeAddress, dataAddress, 0, 0, 0}
	header := elf.Header64{Machine: uint16(machine), Shnum: 5, Shstrndx: 4}
	file := make([]byte, binary.Size(header))

	var sections []elf.Section64
	name := 0
	for i, content := range [][]byte{code, data, table, nil, []byte(names)} {
		sections = append(sections, elf.Section64{
			Name: uint32(name), Addr: addresses[i], Off: uint64(len(file)), Size: uint64(len(content)),
		})
		file, name = append(file, content...), name+strings.IndexByte(names[name:], 0)+1
	}
	header.Shoff = uint64(len(file))
	copy(header.Ident[:], elfMagic)
	_, _ = binary.Encode(file, le, header)
	file, _ = binary.Append(file, le, sections)
	return file
}

func searchProgram(data []byte) *Search {
	s := newSearch()
	if p, isGo := parseProgram(bytes.Clone(data)); isGo {
		_ = s.readProgram(p, "a")
	}
	return s
}

// checkSearch holds whatever is read to what a lock and a registry may be given.
func checkSearch(t *testing.T, s *Search) {
	for _, found := range s.Names {
		name, err := ref.Parse(found.Spelling)
		if err != nil || !s.allows(name.Host()) || printable(found.Where) != found.Where || len(s.Names) > maxNames {
			t.Fatalf("got %q among %d names: %v", found, len(s.Names), err)
		}
	}
}

func TestFuzzSeedsReachTheNames(t *testing.T) {
	for machine, code := range map[elf.Machine][]byte{elf.EM_X86_64: tinyAMD64, elf.EM_AARCH64: tinyARM64} {
		s := searchProgram(tinyProgram(machine, code, []byte(tinyName), tinyTable))
		if len(s.Names) != 1 || s.Names[0] != (Name{Spelling: tinyName, Where: "a, in f"}) {
			t.Errorf("%s: got %q", machine, s.Names)
		}
	}
}

func FuzzELF(f *testing.F) {
	f.Add(tinyProgram(elf.EM_X86_64, tinyAMD64, []byte(tinyName), tinyTable))
	f.Add(bytes.Replace(tinyProgram(elf.EM_AARCH64, tinyARM64, []byte(tinyName), words(dataAddress, 8, 1)),
		[]byte(".gopclntab"), []byte(".rela.dyn\x00"), 1))
	f.Fuzz(func(t *testing.T, data []byte) { checkSearch(t, searchProgram(data)) })
}

func FuzzSections(f *testing.F) {
	f.Add(tinyAMD64, []byte(tinyName), tinyTable)
	f.Add(tinyARM64, append(words(dataAddress+headerSize, uint64(len(tinyName))), tinyName...), tinyTable)
	f.Fuzz(func(t *testing.T, code, data, table []byte) {
		for machine := range instructionSets {
			checkSearch(t, searchProgram(tinyProgram(machine, code, data, table)))
		}
	})
}

func FuzzLayer(f *testing.F) {
	f.Add(embeddedtest.Layer(f, file{Name: "a/b.yaml", Content: "image: a:1"}, file{Name: "c/.wh..wh..opq"}))
	f.Fuzz(func(t *testing.T, layer []byte) {
		files := newFileSystem(newSearch())
		files.bytes = 1 << 20
		_ = files.readLayer(t.Context(), bytes.NewReader(layer))
		checkSearch(t, files.search)
	})
}

func FuzzText(f *testing.F) {
	f.Add("- image: a:1\nb:\n  repository: a/b\n  tag: '1'\n")
	f.Add("quay.io/a/b:%s|v1.2.3|--a=b/c:1.0")
	f.Add(`{"config": {"Env": ["IMAGE=a:1"]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		s := newSearch()
		s.readLiterals(strings.Split(text, "|"), place{file: text})
		s.readVariables([]byte(text))
		checkSearch(t, s)
	})
}
