package bindiff

import (
	"encoding/binary"
	"slices"
)

// Diff describes newer by old. Each may have up to 2 GiB. It gives up if that takes more than about limit bytes.
func Diff(old, newer []byte, limit int) (diff Streams[[]byte], isWithinLimit bool) {
	var stretches []stretch
	literals := len(newer)
	newAligner(old, newer).align(func(s stretch) {
		if s.end > s.start {
			stretches = append(stretches, s)
			literals -= s.end - s.start
		}
	})
	if literals > limit {
		return diff, false
	}

	d := differ{old: old, newer: newer, room: limit - literals}
	d.Literals = make([]byte, 0, literals)
	for _, s := range stretches {
		d.addStep(s)
	}
	if d.done < len(newer) {
		d.addStep(stretch{start: len(newer), end: len(newer), shift: d.shift})
	}
	return d.Streams, d.hasRoom()
}

func (d *differ) hasRoom() bool { return len(d.Gaps)+len(d.Changes) <= d.room }

// reserve lets a large stream that is full grow to its limit at once, since small steps leave much garbage.
func (d *differ) reserve(stream *[]byte) {
	const large, number = 4 << 20, binary.MaxVarintLen64
	if len(*stream) > large && cap(*stream)-len(*stream) < number {
		*stream = slices.Grow(*stream, min(d.room-len(d.Gaps)-len(d.Changes), len(d.newer))+2*number)
	}
}

type differ struct {
	Streams[[]byte]
	old, newer []byte
	// done is how much of newer is described, and shift that of the last stretch.
	done, shift int
	// room is for the gaps and the changes.
	room int
}

func (d *differ) addStep(s stretch) {
	d.Steps = binary.AppendUvarint(d.Steps, uint64(s.start-d.done))
	d.Steps = binary.AppendUvarint(d.Steps, uint64(s.end-s.start))
	d.Steps = binary.AppendVarint(d.Steps, int64(s.shift-d.shift))
	d.Literals = append(d.Literals, d.newer[d.done:s.start]...)
	d.done, d.shift = s.end, s.shift

	if s.end > s.start {
		d.addChanges(d.old[s.start+s.shift:s.end+s.shift], d.newer[s.start:s.end])
	}
}

// addChanges ends with the gap that reaches the end of the stretch, unless a change does.
func (d *differ) addChanges(old, newer []byte) {
	for len(old) > 0 && d.hasRoom() {
		d.reserve(&d.Gaps)
		d.reserve(&d.Changes)
		gap := commonLength(old, newer)
		d.Gaps = binary.AppendUvarint(d.Gaps, uint64(gap))
		old, newer = old[gap:], newer[gap:]
		if len(old) == 0 {
			return
		}

		size := min(len(old), wordSize)
		d.Changes = binary.AppendVarint(d.Changes, int64(int32(wordOf(newer[:size])-wordOf(old[:size]))))
		old, newer = old[size:], newer[size:]
	}
}

// wordOf reads up to four bytes, the low one first.
func wordOf(data []byte) uint32 {
	var word [wordSize]byte
	copy(word[:], data)
	return binary.LittleEndian.Uint32(word[:])
}
