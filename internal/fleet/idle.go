package fleet

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
)

// idleCode is, for each architecture, a loop around a system call that waits for a signal.
var idleCode = map[string]struct {
	machine elf.Machine
	flags   uint32
	code    []byte
}{
	// mov eax, 34 (pause); syscall; jmp start
	"amd64": {elf.EM_X86_64, 0, []byte{0xb8, 34, 0, 0, 0, 0x0f, 0x05, 0xeb, 0xf7}},
	// mov x0..x3, 0; mov x8, 73 (ppoll); svc 0; b start
	"arm64": {elf.EM_AARCH64, 0, words(0xd2800000, 0xd2800001, 0xd2800002, 0xd2800003, 0xd2800928, 0xd4000001, 0x17fffffa)},
	// mov r7, 29 (pause); svc 0; b start. The flag is EABI 5.
	"arm": {elf.EM_ARM, 0x05000000, words(0xe3a0701d, 0xef000000, 0xeafffffc)},
	// li r0, 29 (pause); sc; b start. The flag is ELF ABI 2.
	"ppc64le": {elf.EM_PPC64, 2, words(0x3800001d, 0x44000002, 0x4bfffff8)},
	// svc 29 (pause); j start
	"s390x": {elf.EM_S390, 0, []byte{0x0a, 29, 0xa7, 0xf4, 0xff, 0xff}},
}

func words(instructions ...uint32) (code []byte) {
	for _, word := range instructions {
		code = binary.LittleEndian.AppendUint32(code, word)
	}
	return code
}

// Idle returns a static Linux program of some 130 bytes that does nothing until it is killed. It
// lets a container of any image run, though the image has no shell.
func Idle(arch string) ([]byte, bool) {
	const base = 0x400000
	idle, known := idleCode[arch]
	var order binary.ByteOrder = binary.LittleEndian
	ident := [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)}
	if arch == "s390x" {
		order, ident[elf.EI_DATA] = binary.BigEndian, byte(elf.ELFDATA2MSB)
	}
	const kind, version, load, mode = uint16(elf.ET_EXEC), uint32(elf.EV_CURRENT), uint32(elf.PT_LOAD), uint32(elf.PF_R | elf.PF_X)
	var out bytes.Buffer // Writing fixed-size values to it cannot fail.
	if arch == "arm" {
		const header, segment = 52, 32
		size := uint32(header + segment + len(idle.code))
		ident[elf.EI_CLASS] = byte(elf.ELFCLASS32)
		_ = binary.Write(&out, order, elf.Header32{
			Ident: ident, Type: kind, Machine: uint16(idle.machine), Version: version, Entry: base + header + segment,
			Phoff: header, Flags: idle.flags, Ehsize: header, Phentsize: segment, Phnum: 1,
		})
		_ = binary.Write(&out, order, elf.Prog32{Type: load, Flags: mode, Vaddr: base, Filesz: size, Memsz: size, Align: 0x10000})
	} else {
		const header, segment = 64, 56
		size := uint64(header + segment + len(idle.code))
		_ = binary.Write(&out, order, elf.Header64{
			Ident: ident, Type: kind, Machine: uint16(idle.machine), Version: version, Entry: base + header + segment,
			Phoff: header, Flags: idle.flags, Ehsize: header, Phentsize: segment, Phnum: 1,
		})
		_ = binary.Write(&out, order, elf.Prog64{Type: load, Flags: mode, Vaddr: base, Filesz: size, Memsz: size, Align: 0x10000})
	}
	return append(out.Bytes(), idle.code...), known
}
