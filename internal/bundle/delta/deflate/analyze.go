package deflate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// sampleSize is how much of the plain bytes decides which effort is imitated.
const sampleSize = 512 << 10

// Analyze writes the recipe of a stream, which must be exactly one deflate stream with these plain bytes.
func Analyze(ctx context.Context, recipe io.Writer, stream, plain *io.SectionReader) error {
	data, streamErr := io.ReadAll(io.NewSectionReader(stream, 0, stream.Size()))
	text, plainErr := io.ReadAll(io.NewSectionReader(plain, 0, plain.Size()))
	if err := cmp.Or(streamErr, plainErr); err != nil {
		return err
	}

	result, size, err := analyze(ctx, data, text, math.MaxInt)
	if err != nil {
		return err
	}
	if size != len(data) {
		return ErrMalformed
	}
	_, err = recipe.Write(result)
	return err
}

func analyze(ctx context.Context, data, plain []byte, limit int) (recipe []byte, size int, err error) {
	best, fewest := 0, 0
	for i := range efforts {
		sample := newAnalysis(data, plain, i)
		if err := sample.run(ctx, sampleSize, limit); err != nil {
			return nil, 0, err
		}

		if i == 0 || sample.wrong < fewest {
			best, fewest = i, sample.wrong
		}
		if fewest == 0 {
			break
		}
	}

	whole := newAnalysis(data, plain, best)
	err = whole.run(ctx, len(plain)+1, limit)
	return whole.recipe, whole.stream.at / 8, err
}

type analysis struct {
	stream  bitReader
	matcher *matcher
	recipe  []byte
	wrong   int // predictions
}

func newAnalysis(data, plain []byte, effort int) *analysis {
	return &analysis{
		stream:  bitReader{data: data},
		matcher: newMatcher(bytes.NewReader(plain), efforts[effort]),
		recipe:  []byte{byte(effort)},
	}
}

// run ends with the last block, or with the first that reaches a place in the plain bytes.
func (a *analysis) run(ctx context.Context, until, limit int) error {
	for a.matcher.at < until {
		start := a.stream
		h, err := readHeader(&a.stream)
		if err != nil {
			return err
		}
		a.keepBits(start)

		if h.isStored {
			err = a.skipStored(h.storedSize)
		} else {
			err = a.compareTokens(h)
		}
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}

		if len(a.recipe) > limit {
			return errors.New("its compression is not predicted")
		}

		if h.isLast {
			padding := a.stream
			a.stream.at += -a.stream.at & 7
			a.keepBits(padding)
			break
		}
	}
	return nil
}

// keepBits records all from an earlier place up to this one.
func (a *analysis) keepBits(from bitReader) {
	count := a.stream.at - from.at

	var kept bitWriter
	kept.copyFrom(from, count)
	a.recipe = append(binary.AppendUvarint(a.recipe, uint64(count)), kept.finish()...)
}

func (a *analysis) skipStored(size int) error {
	a.stream.at += 8 * size
	for size > 0 {
		step := min(size, a.matcher.fill())
		if step == 0 || a.stream.isPastEnd() {
			return ErrMalformed
		}
		a.matcher.at += step
		size -= step
	}
	return nil
}

// compareTokens records each run of right predictions, with the token after it. The last has a length of 0.
func (a *analysis) compareTokens(h header) error {
	right := 0
	for {
		actual, err := readToken(&a.stream, h)
		if err != nil || actual.length > a.matcher.fill() {
			return ErrMalformed
		}
		if actual.length == 0 {
			a.keepToken(right, actual)
			return nil
		}

		if a.matcher.predict() == actual {
			right++
		} else {
			a.keepToken(right, actual)
			a.wrong++
			right = 0
		}
		a.matcher.at += actual.length
	}
}

func (a *analysis) keepToken(right int, t token) {
	a.recipe = binary.AppendUvarint(a.recipe, uint64(right))
	a.recipe = binary.AppendUvarint(a.recipe, uint64(t.length))
	if t.length >= minLength {
		a.recipe = binary.AppendUvarint(a.recipe, uint64(t.distance))
	}
}

// readToken returns the zero token at the end of the block.
func readToken(r *bitReader, h header) (token, error) {
	symbol := h.literals.decode(r)
	switch {
	case symbol == noSymbol || symbol >= firstLengthCode+len(lengthBase) || r.isPastEnd():
		return token{}, ErrMalformed
	case symbol < endOfBlock:
		return literal, nil
	case symbol == endOfBlock:
		return token{}, nil
	}

	lengthCode := symbol - firstLengthCode
	length := lengthBase[lengthCode] + r.read(lengthExtra[lengthCode])

	distanceCode := h.distances.decode(r)
	if distanceCode == noSymbol || distanceCode >= distanceCodes {
		return token{}, ErrMalformed
	}
	base, extra := distanceRange(distanceCode)
	return token{length: length, distance: base + r.read(extra)}, nil
}
