package deflate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
)

// Analyze writes the recipe of a stream, which must be exactly one deflate stream with these plain bytes.
func Analyze(ctx context.Context, recipe io.Writer, stream, plain *io.SectionReader) error {
	in := input{stream: stream, plain: plain}
	if plain.Size() > pieceOverlap {
		in.pieceSize = findPieceSize(stream)
	}

	best, err := chooseMethod(ctx, in)
	if err != nil {
		return err
	}
	return newAnalysis(recipe, in, best).run(ctx)
}

type input struct {
	stream, plain *io.SectionReader
	pieceSize     int
}

// analysis compares a stream with the predictions of one method.
type analysis struct {
	stream  *streamReader
	plain   *window
	matcher matcher
	limit   batchLimit

	to     io.Writer
	recipe []byte // not yet written
	// style is that of the last header that was predicted.
	style style
	// right counts the right predictions since the last that the recipe has.
	right int

	// sample is nil unless the analysis only tries the method.
	sample *sample
}

func newAnalysis(to io.Writer, in input, index int) *analysis {
	m := methods[index]
	a := &analysis{stream: newStreamReader(in.stream), plain: windowOn(in.plain), limit: m.batch, to: to}
	a.keepNumber(index)
	if m.hasPieces {
		a.keepNumber(in.pieceSize)
	}
	a.matcher = m.newMatcher(a.plain, in.pieceSize)
	return a
}

func (a *analysis) run(ctx context.Context) error {
	defer a.matcher.release()
	err := a.blocks(ctx)
	return cmp.Or(a.stream.source.failure(), a.plain.failure(), err) // A failed read is why the bytes ran out.
}

func (a *analysis) blocks(ctx context.Context) error {
	for isLast := false; !isLast; {
		h, bits, err := a.stream.header()
		if err != nil {
			return err
		}

		if h.isStored {
			a.keepBits(bits)
			err = cmp.Or(a.compareStored(h.storedSize), a.pause(ctx))
		} else {
			err = a.compareBlock(ctx, h, bits)
		}
		if err != nil {
			return err
		}
		isLast = h.isLast
	}

	padding, isEnd := a.stream.padding()
	if !isEnd || a.plain.fill() > 0 {
		return ErrMalformed
	}
	a.keepBits(padding)
	_, err := a.to.Write(a.recipe)
	return err
}

// pause comes after each batch and stored block. It passes the recipe on, and returns any reason to stop.
func (a *analysis) pause(ctx context.Context) (err error) {
	if a.sample != nil && a.sample.isComplete(a.plain.at) {
		return errSampled
	}
	if len(a.recipe) >= flushSize {
		_, err = a.to.Write(a.recipe)
		a.recipe = a.recipe[:0]
	}
	return cmp.Or(err, ctx.Err())
}

func (a *analysis) compareStored(size int) error {
	stored, err := a.stream.stored(size)
	if err != nil || a.plain.fill() < size || !bytes.Equal(stored, a.plain.ahead()[:size]) {
		return ErrMalformed
	}
	skipStored(a.plain, a.matcher, size)
	return nil
}

// skipStored lets the matcher catch up while the window still has the bytes.
func skipStored(plain *window, m matcher, size int) {
	plain.at += size
	if size > 0 && plain.fill() > 0 {
		m.predict()
	}
}

func (a *analysis) compareBlock(ctx context.Context, h header, bits bitString) error {
	for isFirst := true; ; isFirst = false {
		batch, isEnd, err := a.stream.batch(h, a.limit)
		if err != nil {
			return err
		}
		if isFirst {
			a.keepHeader(h, bits, batch)
		}
		if err := a.compareBatch(batch); err != nil {
			return err
		}

		if isEnd {
			a.keepCorrection(0)
		}
		if err := a.pause(ctx); err != nil || isEnd {
			return err
		}
	}
}

func (a *analysis) keepHeader(h header, bits bitString, batch []token) {
	if a.sample == nil && h.literals != fixedLiterals {
		for i := range styles {
			if s := (a.style + i) % styles; s.header(batch, h.isLast) == bits {
				a.style = s
				a.keepNumber(s.number(h.isLast))
				return
			}
		}
	}
	a.keepBits(bits)
}

func (a *analysis) compareBatch(batch []token) error {
	for _, actual := range batch {
		if actual.size() > a.plain.fill() {
			return ErrMalformed
		}

		isRight := a.matcher.predict() == actual
		switch {
		case isRight:
			a.right++
		case actual.isLiteral() && actual != a.plain.literalAt(a.plain.at):
			return ErrMalformed
		default:
			a.keepCorrection(actual)
		}
		if a.sample != nil && !a.sample.count(actual, isRight) {
			return errSampled
		}
		a.plain.at += actual.size()
	}
	return nil
}

// keepCorrection records the run of right predictions, and the token after it. The zero token ends a block.
func (a *analysis) keepCorrection(t token) {
	a.keepNumber(a.right)
	a.keepNumber(t.length())
	if t.length() >= minLength {
		a.keepNumber(t.distance())
	}
	a.right = 0
}

func (a *analysis) keepBits(b bitString) {
	a.keepNumber(b.count)
	a.recipe = append(a.recipe, b.data...)
}

func (a *analysis) keepNumber(n int) { a.recipe = binary.AppendUvarint(a.recipe, uint64(n)) }
