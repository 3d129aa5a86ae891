package delta

import (
	"archive/tar"
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/imgprep/imgprep/internal/bundle/delta/filediff"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file lists the files in a blob's plain bytes. It may be tuned at will, since any list gives a right patch.

const (
	// pieceSize is that of the items into which a file is cut that is too large to be patched at once.
	pieceSize = 64 << 20
	// One in 1<<sampleBits places of an item is a sample.
	sampleBits = 13
	// maxItems bounds the memory for a layer of many tiny files. The rest of it is one file.
	maxItems = 500_000
)

// item is a file, or a piece of a large one.
type item struct {
	source *source
	name   string
	// Its tar header lies between headerAt and start, and its content up to end.
	headerAt, start, end int64
	isPiece              bool

	sum uint64
	// samples are hashes of a few bytes each. They follow from those bytes alone, so two files share as many as they
	// share content.
	samples []uint32
}

func (i *item) size() int64 { return i.end - i.start }

// itemsOf covers all of the plain bytes. What is no tar is one file, with the source's name.
func itemsOf(ctx context.Context, s *source, plain *io.SectionReader) (items []*item, err error) {
	var done int64
	add := func(name string, start, end int64) {
		isCut := end-start > filediff.MaxSize
		for piece := 0; piece == 0 || done < end; piece++ {
			next := &item{source: s, name: name, headerAt: done, start: max(start, done), end: end, isPiece: isCut}
			if isCut {
				next.name, next.end = fmt.Sprint(name, "\x00", piece), min(end, next.start+pieceSize)
			}
			items, done = append(items, next), next.end
		}
	}

	rest := io.NewSectionReader(plain, 0, plain.Size())
	for entries := tar.NewReader(rest); len(items) < maxItems; {
		header, err := entries.Next()
		start, _ := rest.Seek(0, io.SeekCurrent) // This cannot fail.
		if err != nil || start < done || start-done > groupSize || header.Size > plain.Size()-start {
			break
		}
		add(path.Clean("/"+header.Name), start, start+header.Size)
	}
	if done < plain.Size() {
		add(s.name(), done, plain.Size())
	}
	return items, describe(ctx, items, plain)
}

func describe(ctx context.Context, items []*item, plain *io.SectionReader) error {
	content := bufio.NewReaderSize(io.NewSectionReader(plain, 0, plain.Size()), int(min(readSize, plain.Size())))
	for _, i := range items {
		if _, err := content.Discard(int(i.start - i.headerAt)); err != nil {
			return err
		}

		hash, sampler := xxhash.New(), sampler{room: int(i.size()>>(sampleBits-2)) + 4}
		for left := i.size(); left > 0; {
			data, err := content.Peek(int(min(left, int64(content.Size()))))
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			_, _ = hash.Write(data) // It cannot fail.
			sampler.add(data)
			_, _ = content.Discard(len(data)) // Peek has them.
			left -= int64(len(data))
		}
		i.sum, i.samples = hash.Sum64(), set.Sorted(sampler.samples)
	}
	return nil
}

// sampler hashes each 16 bytes in a row, as each step shifts the oldest out.
type sampler struct {
	rolling uint64
	samples []uint32
	room    int
}

var gear = sync.OnceValue(func() (table [256]uint64) {
	for i := range table {
		table[i] = xxhash.Sum64([]byte{byte(i)})
	}
	return table
})

func (s *sampler) add(data []byte) {
	table, rolling := gear(), s.rolling
	for _, b := range data {
		rolling = rolling<<4 + table[b]
		if rolling>>(64-sampleBits) == 0 && len(s.samples) < s.room {
			s.samples = append(s.samples, uint32(rolling>>16))
		}
	}
	s.rolling = rolling
}
