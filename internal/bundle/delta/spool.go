package delta

import (
	"bytes"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/sys/atomicfile"
)

// This file holds bytes of any size for a while.

// spoolInMemory is how much a spool holds before it takes a file.
const spoolInMemory = 1 << 20

// spool is written in order, and can be read anywhere.
type spool struct {
	dir  string
	data []byte
	file *atomicfile.File
	size int64
}

func (s *spool) Write(p []byte) (n int, err error) {
	if s.file == nil && len(s.data)+len(p) <= spoolInMemory {
		s.data, s.size = append(s.data, p...), s.size+int64(len(p))
		return len(p), nil
	}

	if s.file == nil {
		if s.file, err = atomicfile.Scratch(s.dir); err != nil {
			return 0, err
		}
		if _, err := s.file.Write(s.data); err != nil {
			return 0, err
		}
		s.data = nil
	}
	n, err = s.file.Write(p)
	s.size += int64(n)
	return n, err
}

// all returns what has been written so far.
func (s *spool) all() *io.SectionReader {
	if s.file == nil {
		return sectionOf(s.data)
	}
	return io.NewSectionReader(s.file, 0, s.size)
}

func (s *spool) discard() {
	if s.file != nil {
		s.file.Discard()
	}
	*s = spool{dir: s.dir}
}

func sectionOf(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// plains keeps the plain bytes of the sources that were used last.
type plains struct {
	dir  string
	held []heldPlain // the latest last
	cost int64
}

type heldPlain struct {
	digest v1.Hash
	*plainBytes
}

// plainBytes are those of a blob: decompressed, if it is gzip.
type plainBytes struct {
	spool
	isGzip bool
}

// maxPlainsCost allows 4 GiB on disk beside the latest, and since each costs at least minCost, 128 MiB in memory.
const (
	maxPlainsCost = 4 << 30
	minCost       = 32 * spoolInMemory
)

// get returns bytes that stay valid until the next call. fill writes them if they are not held.
func (p *plains) get(digest v1.Hash, fill func(*plainBytes) error) (*plainBytes, error) {
	if i := slices.IndexFunc(p.held, func(h heldPlain) bool { return h.digest == digest }); i >= 0 {
		found := p.held[i]
		p.held = append(slices.Delete(p.held, i, i+1), found)
		return found.plainBytes, nil
	}

	s := &plainBytes{spool: spool{dir: p.dir}}
	if err := fill(s); err != nil {
		s.discard()
		return nil, err
	}
	p.put(digest, s)
	return s, nil
}

func (p *plains) put(digest v1.Hash, s *plainBytes) {
	for p.cost > maxPlainsCost {
		p.dropOldest()
	}
	p.held, p.cost = append(p.held, heldPlain{digest, s}), p.cost+max(s.size, minCost)
}

func (p *plains) dropOldest() {
	p.cost -= max(p.held[0].size, minCost)
	p.held[0].discard()
	p.held = p.held[1:]
}

func (p *plains) discard() {
	for len(p.held) > 0 {
		p.dropOldest()
	}
}
