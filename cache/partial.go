package cache

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync/atomic"
)

// A blob is cut into parts that can be fetched at once. Small parts keep many connections busy;
// the cap on their number keeps a huge blob from costing thousands of requests. A partial file does
// not record these numbers, so they belong to the format.
const (
	targetPartSize = 4 << 20
	maxParts       = 128
)

// counterSize is the length of a part's counter, a big-endian count of the bytes that it has.
const counterSize = 8

// partialFile is a download on disk: the blob's bytes at their places, then a counter for each part.
type partialFile struct {
	file     *os.File
	blobSize int64
	parts    []*Part
	grown    chan struct{} // wakes the follower
}

// openPartial starts a download, or resumes the one at path.
func openPartial(path string, blobSize int64) (*partialFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	partial := &partialFile{file: file, blobSize: blobSize, grown: make(chan struct{}, 1)}

	count := min(maxParts, (blobSize+targetPartSize-1)/targetPartSize)
	counters := make([]byte, counterSize*count)
	_, _ = file.ReadAt(counters, blobSize) // What is not there yet is zero.

	for i := range count {
		start := blobSize * i / count
		end := blobSize * (i + 1) / count
		part := &Part{partial: partial, start: start, size: end - start, counterOffset: blobSize + counterSize*i}

		// A counter beyond the part's end is damaged, and the part starts again.
		done := binary.BigEndian.Uint64(counters[counterSize*i:])
		if done <= uint64(part.size) {
			part.done.Store(int64(done))
		}
		partial.parts = append(partial.parts, part)
	}
	return partial, nil
}

// commit cuts the counters off, and gives the file the blob's name.
func (f *partialFile) commit(blobPath string) error {
	truncateErr := f.file.Truncate(f.blobSize)
	if err := errors.Join(truncateErr, f.file.Close()); err != nil {
		return err
	}
	return os.Rename(f.file.Name(), blobPath)
}

func (f *partialFile) remove() error {
	_ = f.file.Close()
	return os.Remove(f.file.Name())
}

func (f *partialFile) wakeFollower() {
	select {
	case f.grown <- struct{}{}:
	default: // An earlier signal is still waiting.
	}
}

// Part is a stretch of a blob that is being downloaded. One goroutine at a time may write to it.
type Part struct {
	partial       *partialFile
	start, size   int64
	counterOffset int64
	done          atomic.Int64
}

// Missing returns the offset and the length of what the part still lacks.
func (p *Part) Missing() (offset, length int64) {
	done := p.done.Load()
	return p.start + done, p.size - done
}

// Write appends to the part, and records that on disk, so that even a killed run is resumed.
func (p *Part) Write(b []byte) (int, error) {
	offset, length := p.Missing()
	if int64(len(b)) > length {
		return 0, io.ErrShortWrite
	}
	if _, err := p.partial.file.WriteAt(b, offset); err != nil {
		return 0, unusable(err)
	}

	done := p.done.Load() + int64(len(b))
	counter := binary.BigEndian.AppendUint64(nil, uint64(done))
	if _, err := p.partial.file.WriteAt(counter, p.counterOffset); err != nil {
		return 0, unusable(err)
	}

	p.done.Store(done)
	p.partial.wakeFollower()
	return len(b), nil
}

// follow reads the blob from its start, and waits for the bytes that have not come yet.
func (f *partialFile) follow(ctx context.Context) io.Reader {
	return &follower{ctx: ctx, partial: f, unread: f.parts}
}

type follower struct {
	ctx     context.Context
	partial *partialFile
	unread  []*Part // the parts that are not read to their end
	offset  int64
}

func (f *follower) Read(b []byte) (int, error) {
	for len(f.unread) > 0 {
		filledTo, missing := f.unread[0].Missing()

		if available := filledTo - f.offset; available > 0 {
			n, err := f.partial.file.ReadAt(b[:min(int64(len(b)), available)], f.offset)
			f.offset += int64(n)
			return n, err
		}
		if missing == 0 {
			f.unread = f.unread[1:]
			continue
		}

		select {
		case <-f.partial.grown:
		case <-f.ctx.Done():
			return 0, f.ctx.Err()
		}
	}
	return 0, io.EOF
}
