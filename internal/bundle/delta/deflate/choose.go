package deflate

// This file chooses how a stream is predicted, from its start. A recipe names the choice, so this may change.

import (
	"context"
	"errors"
	"io"
	"math"
)

const (
	// A sample ends with this many matches, since literals and stored blocks tell little about an encoder.
	sampleMatches = 40_000
	maxSampleSize = 32 << 20
	// fewWrong is more mistakes than a sample has with the right method.
	fewWrong = 64

	// maxPieceSize is how far into the plain bytes the end of a first piece is looked for.
	maxPieceSize = 4 << 20
)

var errSampled = errors.New("the sample is over")

// sample counts how a method does.
type sample struct {
	matches, wrong int
	// tooWrong is the number of mistakes that ends the trial.
	tooWrong int
}

// count reports whether the trial goes on.
func (s *sample) count(actual token, isRight bool) bool {
	s.matches += bit(!actual.isLiteral())
	s.wrong += bit(!isRight)
	return s.matches < sampleMatches && s.wrong < s.tooWrong
}

func (s *sample) isComplete(place int) bool { return place >= maxSampleSize }

// chooseMethod returns the index of the method with the fewest mistakes. Its first round drops each method after a
// few, so that only an unknown encoder costs a whole sample for each.
func chooseMethod(ctx context.Context, in input) (int, error) {
	best := -1
	for _, fewest := range []int{fewWrong, math.MaxInt} {
		for index := 0; index < len(methods) && fewest > 0; index++ {
			trial := newAnalysis(io.Discard, in, index)
			trial.sample = &sample{tooWrong: fewest}
			if err := trial.run(ctx); err != nil && !errors.Is(err, errSampled) {
				return 0, err
			}
			if trial.sample.wrong < fewest {
				best, fewest = index, trial.sample.wrong
			}
		}
		if best >= 0 {
			break
		}
	}
	return best, nil
}

// findPieceSize returns the place of the first flush, which is an empty stored block, if a piece can end there.
// Otherwise it returns 0, also for a fault, which the analysis will meet again.
func findPieceSize(stream *io.SectionReader) int {
	r := newStreamReader(stream)
	for place, blocks := 0, 0; place <= maxPieceSize && blocks < 4096; blocks++ {
		h, _, err := r.header()
		if err != nil || h.isLast {
			break
		}
		if h.isStored && h.storedSize == 0 {
			return place * bit(place > pieceOverlap)
		}

		size, err := skipBlock(r, h)
		if err != nil {
			break
		}
		place += size
	}
	return 0
}

// skipBlock returns the number of a block's plain bytes. It stops beyond maxPieceSize.
func skipBlock(r *streamReader, h header) (size int, err error) {
	if h.isStored {
		_, err = r.stored(h.storedSize)
		return h.storedSize, err
	}

	for isEnd := false; !isEnd && err == nil && size <= maxPieceSize; {
		var batch []token
		batch, isEnd, err = r.batch(h, batchLimit{tokens: maxBatch, bytes: maxPieceSize})
		for _, t := range batch {
			size += t.size()
		}
	}
	return size, err
}
