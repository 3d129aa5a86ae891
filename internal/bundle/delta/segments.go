package delta

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/imgprep/imgprep/internal/bundle/delta/filediff"
)

// This file describes a blob's plain bytes, a large file or a group of small ones at a time.

const (
	// A file from largeFile bytes on is a segment of its own. Smaller ones are grouped up to groupSize.
	largeFile = 256 << 10
	groupSize = 8 << 20
	// maxJoined limits the old bytes of a segment that has several ranges, since those are joined in memory.
	maxJoined = 32 << 20
	// A piece of a large file also gets margin bytes on each side of its match.
	margin = 16 << 20
	// The rest of the base is read once a large file has no match of this likeness.
	likeEnough = 0.2
)

// span is a range of a source's plain bytes.
type span struct {
	source     *source
	start, end int64
}

// segmenter writes the segments of one blob.
type segmenter struct {
	*maker
	out   io.Writer
	own   *source
	plain *io.SectionReader

	// done is where the next segment starts. waiting are the items that it will hold, and spans their earlier versions.
	done, oldSize int64
	waiting       []*item
	spans         []span
	near          *source

	usesOwn, usesBase bool
}

func (s *segmenter) write(ctx context.Context, items []*item) error {
	for _, i := range items {
		if err := s.add(ctx, i); err != nil {
			return err
		}
	}
	return s.flush(ctx, s.plain.Size())
}

func (s *segmenter) add(ctx context.Context, i *item) error {
	found := s.catalogue.find(i, s.near)
	if i.size() >= largeFile && found.likeness < likeEnough && len(s.unread) > 0 {
		if err := s.readSources(ctx, s.unread); err != nil {
			return err
		}
		s.unread, found = nil, s.catalogue.find(i, s.near)
	}
	if found.item != nil {
		s.near = found.source
	}

	if i.size() < largeFile {
		s.waiting = append(s.waiting, i)
		if found.item != nil {
			s.addSpan(span{found.source, found.headerAt, min(found.end, found.start+groupSize/4)})
		}
		if i.end-s.done < groupSize && s.oldSize < maxJoined/2 {
			return nil
		}
		return s.flush(ctx, i.end)
	}

	if found.item != nil {
		s.addSpan(span{found.source, found.headerAt, found.start})
	}
	if err := s.flush(ctx, i.start); err != nil {
		return err
	}
	if s.waiting = []*item{i}; found.item != nil {
		s.addSpan(s.contentOf(found.item, i))
	}
	return s.flush(ctx, i.end)
}

func (s *segmenter) contentOf(old, newer *item) span {
	if !old.isPiece || old.sum == newer.sum {
		return span{old.source, old.start, old.end}
	}
	limit := old.source.plainSize
	if old.source == s.own {
		limit = s.done
	}
	return span{old.source, max(old.start-margin, 0), min(old.end+margin, limit)}
}

func (s *segmenter) addSpan(next span) {
	switch last := len(s.spans) - 1; {
	case next.start == next.end:
		return
	case last < 0 || s.spans[last].source != next.source:
		s.spans = append(s.spans, next)
	case s.spans[last].end == next.start:
		s.spans[last].end = next.end
	case s.spans[last] == next:
		return
	default:
		s.spans = append(s.spans, next)
	}
	s.oldSize += next.end - next.start
}

// flush writes the segment that ends there. Its files can then be built on.
func (s *segmenter) flush(ctx context.Context, end int64) error {
	if end > s.done {
		if err := s.writeSegment(ctx, end); err != nil {
			return err
		}
	}
	s.catalogue.add(s.waiting...)
	s.done, s.oldSize, s.waiting, s.spans = end, 0, nil, nil
	return nil
}

func (s *segmenter) writeSegment(ctx context.Context, end int64) error {
	collectAfter(end - s.done)
	newer := make([]byte, end-s.done)
	if _, err := s.plain.ReadAt(newer, s.done); err != nil {
		return err
	}
	old, err := s.readSpans(ctx)
	if err != nil {
		return err
	}

	var patch []byte
	if !bytes.Equal(old, newer) {
		if patch, err = provenPatch(ctx, old, newer); err != nil {
			return err
		}
	}

	numbers := []int64{int64(len(newer)), int64(len(s.spans))}
	for _, from := range s.spans {
		numbers = append(numbers, s.numberOf(from.source), from.start, from.end-from.start)
	}
	if err := writeNumbers(s.out, append(numbers, int64(len(patch)))...); err != nil {
		return err
	}
	_, err = s.out.Write(patch)
	return err
}

func (s *segmenter) readSpans(ctx context.Context) ([]byte, error) {
	old := make([]byte, 0, s.oldSize)
	for _, from := range s.spans {
		plain := s.plain
		if from.source != s.own {
			var err error
			if plain, err = s.plainOf(ctx, from.source); err != nil {
				return nil, err
			}
		}

		start := len(old)
		old = old[:start+int(from.end-from.start)]
		if _, err := plain.ReadAt(old[start:], from.start); err != nil {
			return nil, err
		}
	}
	return old, nil
}

// numberOf is 0 for the blob itself.
func (s *segmenter) numberOf(from *source) int64 {
	if from == s.own {
		s.usesOwn = true
		return 0
	}
	if s.usesBase = s.usesBase || !from.isNew; from.number == 0 {
		s.used = append(s.used, from)
		from.number = int64(len(s.used))
	}
	return from.number
}

var errNotRepeated = noGainError{errors.New("its patch does not reproduce it")}

// provenPatch is known to give newer.
func provenPatch(ctx context.Context, old, newer []byte) ([]byte, error) {
	patch, err := filediff.Make(ctx, old, newer)
	if err != nil {
		return nil, err
	}

	collectAfter(int64(len(newer)))
	rest := &expectingWriter{newer}
	err = filediff.Apply(ctx, rest, patch, sectionOf(old), int64(len(newer)))
	if err != nil || len(rest.expected) > 0 || len(patch) == 0 || len(patch) > maxFilePatch {
		return nil, cmp.Or[error](ctx.Err(), errNotRepeated)
	}
	return patch, nil
}

type expectingWriter struct{ expected []byte }

func (w *expectingWriter) Write(p []byte) (int, error) {
	if !bytes.HasPrefix(w.expected, p) {
		return 0, errNotRepeated
	}
	w.expected = w.expected[len(p):]
	return len(p), nil
}

// collectAfter frees the buffers of one large step before the next takes its own. The collector would wait until
// the memory has doubled.
func collectAfter(size int64) {
	const large = 16 << 20
	if size >= large {
		runtime.GC()
	}
}
