package godiff

// This file codes the target of each field: as one of several guesses, as near to one, or in full.

import (
	"context"

	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/arith"
	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/goprog"
)

// kindModel is for the fields of one kind.
type kindModel struct {
	// outcomes has how the last fields were coded, in four bits each.
	outcomes uint32
	isNear   [2]arith.Flag
	nearTo   [2]arith.Choice
	distance [guessCount]arith.Signed
}

// The outcomes after those that are the index of a guess.
const (
	outcomeNear = guessCount + iota
	outcomeFull
)

const (
	flagBits = 16
	nibbles  = 8
)

type targetCoder struct {
	coder     *arith.Coder
	predictor *predictor

	isRight [1 << flagBits]arith.Flag
	kinds   [goprog.Kinds]kindModel
	mixer   *arith.Mixer
	// isUsed has a bit for each target so far, by a hash. It only guides the encoder.
	isUsed [1 << 18]uint32
}

// codeTargets restores the new program. An encoder reads the targets from original.
func (p *pair) codeTargets(ctx context.Context, coder *arith.Coder, original *goprog.Program) error {
	t := &targetCoder{
		coder: coder, predictor: newPredictor(p),
		mixer: arith.NewMixer(tableBits(len(p.copies), 17), int(goprog.Kinds)*nibbles),
	}

	var count int
	var f field
	p.newer.Restore(func(at uint32, kind goprog.Kind) (uint32, bool) {
		t.predictor.guess(&f, at, kind)
		target := t.code(&f, original.Target(at, kind))
		t.predictor.learn(&f, target)

		count++
		return target, count%4096 != 0 || check(ctx, coder) == nil
	}, t.predictor.learnFuncs)
	return check(ctx, coder)
}

func (t *targetCoder) code(f *field, target uint32) uint32 {
	model := &t.kinds[f.kind]
	outcome := t.codeGuess(f, model, target)
	if outcome < guessCount {
		target = f.guesses[outcome]
	} else {
		target, outcome = t.codeMiss(f, model, target)
	}
	model.outcomes = model.outcomes<<4 | uint32(outcome)
	return target
}

// codeGuess asks of each distinct guess whether it is right, knowing which others agree.
// It returns guessCount if none is.
func (t *targetCoder) codeGuess(f *field, model *kindModel, target uint32) int {
	situation := uint64(f.kind) | uint64(f.origin)<<8 | uint64(model.outcomes&15)<<16
	if f.guesses[0] == 0 {
		situation |= 1 << 20
	}

	var asked uint32
	for i, guess := range f.guesses {
		if guess == 0 || asked>>i&1 != 0 {
			continue
		}
		var agreeing uint32
		for j, other := range f.guesses {
			agreeing |= uint32((uint64(other^guess)-1)>>63) << j
		}
		asked |= agreeing

		flag := &t.isRight[hash(situation|uint64(agreeing)<<24)>>(32-flagBits)]
		if flag.Code(t.coder, guess == target) {
			return i
		}
	}
	return guessCount
}

func (t *targetCoder) codeMiss(f *field, model *kindModel, target uint32) (coded uint32, outcome int) {
	var wasNear int
	if model.outcomes&15 == outcomeNear {
		wasNear = 1
	}

	nearest, isNear := t.nearest(f, target)
	if model.isNear[wasNear].Code(t.coder, isNear) {
		nearest = model.nearTo[wasNear].Code(t.coder, nearest)
		distance := model.distance[nearest].Code(t.coder, int32(target-f.guesses[nearest]))
		return f.guesses[nearest] + uint32(distance), outcomeNear
	}

	likely := f.guesses[1]
	for i := range nibbles {
		shift := 28 - 4*i
		known := coded<<4 | uint32(i)
		contexts := arith.Contexts{known, known*31 + f.after, known*31 + f.before, 0, 0}
		for j, like := range [2]uint32{f.previous, likely} {
			if uint64(like)>>(shift+4) == uint64(coded) {
				contexts[3+j] = 16 | like>>shift&15
			}
		}
		set := int(f.kind)*nibbles + i
		coded = coded<<4 | t.mixer.Code(t.coder, &contexts, uint32(set), set, target>>shift&15)
	}
	return coded, outcomeFull
}

// nearest chooses a guess for an encoder to count from. A target that was missed before is cheaper in full.
func (t *targetCoder) nearest(f *field, target uint32) (index int, isNear bool) {
	least := uint32(1 << 31)
	for i, guess := range f.guesses {
		if distance := min(target-guess, (guess-target)*2); guess != 0 && distance < least {
			index, least = i, distance
		}
	}

	key := hash(uint64(target)) >> 9
	wasUsed := t.isUsed[key>>5]>>(key&31)&1 != 0
	t.isUsed[key>>5] |= 1 << (key & 31)
	return index, !wasUsed && least < 4096
}
