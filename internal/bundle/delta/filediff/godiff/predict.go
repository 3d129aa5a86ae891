package godiff

// This file guesses a field's target.

import (
	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/goprog"
)

// Where a field's bytes came from.
const (
	fromNowhere  = iota
	fromNewer    // a copy of the new program
	fromNearOld  // literals after a copy of the old program
	fromOld      // a copy of the old program
	fromLongCopy // a long one
)

const (
	guessCount = 8
	longCopy   = 512
	// The movement of the old program's places is kept by lines and by pages.
	lineBits, pageBits = 5, 12
)

// field is a field of the new program, and what is known about it. A guess of 0 is none.
type field struct {
	kind   goprog.Kind
	origin int
	// source is the target of the field that this one faces, in the program that it came from.
	source uint32
	// The first four guesses move source: as it is known to have moved, then as its line, its page and the last source
	// of its kind did. The others are the last targets with the same before and after, of any kind, and of this kind.
	// For a list, the frontier takes the place of the middle two.
	guesses [guessCount]uint32
	// before and after are hashes of its surroundings, and previous is the last target of its kind.
	before, after, previous uint32
}

// move says where a place of the old program is in the new one.
type move struct{ from, to uint32 }

// frontier is the first entry of a list that no field has referred to, and the second.
type frontier struct {
	first, second uint32
	// taken is a later entry that was referred to out of turn.
	taken uint32
}

type predictor struct {
	*pair
	// next is the first copy that ends after the last field.
	next int

	// moves is by a hash of the old place. The shifts are what to add to an old place.
	moves                  []move
	lineShifts, pageShifts []uint32
	// seen has the last target in each surrounding.
	seen []uint32

	last      uint32
	kinds     [goprog.Kinds]struct{ last, shift uint32 }
	frontiers [goprog.Kinds]frontier
	tables    [goprog.Kinds]*table
}

func newPredictor(p *pair) *predictor {
	oldSize := len(p.old.Data)
	r := &predictor{
		pair:       p,
		moves:      make([]move, 1<<tableBits(oldSize/64, 20)),
		lineShifts: make([]uint32, oldSize>>lineBits+1),
		pageShifts: make([]uint32, 1<<16),
		seen:       make([]uint32, 1<<tableBits(len(p.copies), 18)),
	}

	// Where copies share a line, the longer counts.
	for _, lengths := range [][2]int32{{12, 32}, {32, 96}, {96, longCopy}, {longCopy, 8192}, {8192, maxPrograms}} {
		for _, c := range p.copies {
			if c.length < lengths[0] || c.length >= lengths[1] {
				continue
			}
			for line := c.from >> lineBits; line<<lineBits < min(c.from+c.length, int32(oldSize)); line++ {
				r.lineShifts[line] = uint32(c.at - int32(oldSize) - c.from)
			}
		}
	}
	return r
}

// learnFuncs learns where the functions have moved, by their names.
func (r *predictor) learnFuncs() {
	for inOld, inNewer := range goprog.SameFuncs(r.old, r.newer) {
		from := r.old.Entry(inOld)
		*r.move(from) = move{from, r.newer.Entry(inNewer)}
	}
	r.next = 0
}

func (r *predictor) move(from uint32) *move {
	return &r.moves[hash(uint64(from))&uint32(len(r.moves)-1)]
}

// byLine returns where a copy has moved a place of the old program.
func (r *predictor) byLine(from uint32) uint32 {
	if line := int(from >> lineBits); line < len(r.lineShifts) {
		return from + r.lineShifts[line]
	}
	return 0
}

func (r *predictor) pageShift(from uint32) *uint32 { return &r.pageShifts[uint16(from>>pageBits)] }

func (r *predictor) seenIn(context uint32) *uint32 { return &r.seen[context&uint32(len(r.seen)-1)] }

// guess fills in f.
func (r *predictor) guess(f *field, at uint32, kind goprog.Kind) {
	*f = field{kind: kind, previous: r.kinds[kind].last}
	if t := r.table(kind); t != nil {
		t.setSource(f)
	} else {
		r.findSource(f, at)
	}

	opcode := uint64(r.newer.Word(at-4)>>16)<<8 | uint64(kind)
	f.before = hash(opcode<<32 | uint64(r.last))
	f.after = hash(uint64(r.newer.Word(at+4))<<32 | uint64(r.newer.Word(at+8)&0xff)<<24 | opcode)

	switch {
	case f.origin >= fromNearOld:
		if known := r.move(f.source); known.from == f.source {
			f.guesses[0] = known.to
		}
		f.guesses[1] = r.byLine(f.source)
		f.guesses[2] = f.source + *r.pageShift(f.source)
		f.guesses[3] = f.source + r.kinds[kind].shift
	case f.origin == fromNewer:
		f.guesses[1], f.guesses[3] = f.source, f.source+r.kinds[kind].shift
	}

	f.guesses[4], f.guesses[5], f.guesses[7] = *r.seenIn(f.before), *r.seenIn(f.after), f.previous
	if list, ok := kind.List(); ok {
		f.guesses[5], f.guesses[6] = r.frontiers[list].first, r.frontiers[list].second
	} else if f.guesses[6], ok = r.newer.NextPointer(kind, f.previous); !ok {
		f.guesses[6] = r.last
	}
}

func (r *predictor) findSource(f *field, place uint32) {
	oldSize := int32(len(r.old.Data))
	at := oldSize + int32(place)
	for r.next < len(r.copies) && r.copies[r.next].at+r.copies[r.next].length <= at {
		r.next++
	}

	index, isCopied := r.next, r.next < len(r.copies) && r.copies[r.next].at < at+4
	if !isCopied {
		index--
	}
	if index < 0 {
		return
	}

	c := r.copies[index]
	from := at - c.at + c.from
	switch {
	case from >= oldSize && isCopied:
		f.origin, f.source = fromNewer, r.newer.Target(uint32(from-oldSize), f.kind)
		return
	case from >= oldSize:
		return
	case !isCopied:
		f.origin = fromNearOld
	case c.length < longCopy:
		f.origin = fromOld
	default:
		f.origin = fromLongCopy
	}
	f.source = r.old.Target(uint32(from), f.kind)
}

func (r *predictor) learn(f *field, target uint32) {
	*r.seenIn(f.before), *r.seenIn(f.after), r.last, r.kinds[f.kind].last = target, target, target, target
	if f.origin != fromNowhere {
		r.kinds[f.kind].shift = target - f.source
	}
	if list, ok := f.kind.List(); ok {
		r.frontiers[list].advance(r.newer, target)
	}
	if t := r.tables[f.kind]; t != nil {
		t.advance(f, target)
	}
	if f.origin < fromOld {
		return
	}

	// A short copy may be of other code that looks the same, so it does not overrule what is known.
	if known := r.move(f.source); known.from != f.source || f.origin == fromLongCopy {
		*known = move{f.source, target}
	}
	*r.pageShift(f.source) = target - f.source
}

func (f *frontier) advance(p *goprog.Program, target uint32) {
	switch {
	case target < f.first:
		return
	case target == f.second && f.taken < f.first:
		f.taken = target
	case target == f.first:
		f.first = f.second
	default:
		f.first = p.NextEntry(target)
	}
	if f.second = p.NextEntry(f.first); f.second == f.taken {
		f.second = p.NextEntry(f.second)
	}
}
