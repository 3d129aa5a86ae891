package cache

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync/atomic"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"
)

// ErrMismatch is returned when downloaded bytes do not have their digest. They are dropped, so the
// next Fetch starts afresh.
var ErrMismatch = errors.New("the bytes do not match the digest")

// A blob is cut into parts that can be fetched at once. Small parts keep many connections busy;
// the cap on their number keeps a huge blob from costing thousands of requests.
const (
	minPart  = 4 << 20
	maxParts = 128
)

// Part is a stretch of a blob that is being downloaded. One goroutine at a time may write to it.
type Part struct {
	d           *download
	index       int
	start, size int64
	done        atomic.Int64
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
	if _, err := p.d.file.WriteAt(b, offset); err != nil {
		return 0, unusable(err)
	}
	done := p.done.Load() + int64(len(b))
	if _, err := p.d.file.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(done)), p.d.size+8*int64(p.index)); err != nil {
		return 0, unusable(err)
	}
	p.done.Store(done)
	select {
	case p.d.grown <- struct{}{}:
	default:
	}
	return len(b), nil
}

// download is a partial file: the blob's bytes at their places, then eight bytes of progress a part.
type download struct {
	file  *os.File
	size  int64
	parts []*Part
	grown chan struct{}
}

// Fetch writes a blob to w. If the cache lacks it, fill is called to complete the parts, in any
// order, and w follows behind. Fetch may write a stretch of w twice; if it returns nil, the last
// bytes written are the verified ones.
func (c *Cache) Fetch(ctx context.Context, w io.WriterAt, blob v1.Descriptor, fill func(context.Context, []*Part) error) error {
	if err := c.Copy(ctx, io.NewOffsetWriter(w, 0), blob); !errors.Is(err, ErrMissing) {
		return err
	}
	path := c.path(partialDir, blob.Digest)
	turn := flock.New(path + ".lock")
	if _, err := turn.TryLockContext(ctx, lockPoll); err != nil {
		return unusable(err)
	}
	defer turn.Close()
	// Another process may have fetched it meanwhile. If not, whatever has its name is damaged.
	if err := c.Copy(ctx, io.NewOffsetWriter(w, 0), blob); !errors.Is(err, ErrMissing) {
		return err
	}
	d, err := resume(path, blob.Size)
	if err != nil {
		return unusable(err)
	}
	defer d.file.Close()

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return fill(ctx, d.parts) })
	group.Go(func() error { return c.copyVerified(ctx, io.NewOffsetWriter(w, 0), &follower{ctx: ctx, d: d}, blob) })
	if err := group.Wait(); errors.Is(err, ErrMismatch) {
		_ = d.file.Close()
		return errors.Join(err, os.Remove(path))
	} else if err != nil {
		return err
	}
	if err := errors.Join(d.file.Truncate(blob.Size), d.file.Close()); err != nil {
		return unusable(err)
	}
	if err := os.Rename(path, c.path(blobDir, blob.Digest)); err != nil {
		return unusable(err)
	}
	return nil
}

func resume(path string, size int64) (*download, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	d := &download{file: f, size: size, grown: make(chan struct{}, 1)}
	count := min(maxParts, (size+minPart-1)/minPart)
	progress := make([]byte, 8*count)
	_, _ = f.ReadAt(progress, size) // What is not there yet is zero.
	for i := range count {
		p := &Part{d: d, index: int(i), start: size * i / count}
		p.size = size*(i+1)/count - p.start
		if done := binary.BigEndian.Uint64(progress[8*i:]); done <= uint64(p.size) {
			p.done.Store(int64(done))
		}
		d.parts = append(d.parts, p)
	}
	return d, nil
}

// follower reads a download from its start, and waits for the bytes that have not come yet.
type follower struct {
	ctx    context.Context
	d      *download
	part   int
	offset int64
}

func (f *follower) Read(b []byte) (int, error) {
	for f.part < len(f.d.parts) {
		end, lacks := f.d.parts[f.part].Missing()
		switch {
		case end > f.offset:
			n, err := f.d.file.ReadAt(b[:min(int64(len(b)), end-f.offset)], f.offset)
			f.offset += int64(n)
			return n, err
		case lacks == 0:
			f.part++
		default:
			select {
			case <-f.d.grown:
			case <-f.ctx.Done():
				return 0, f.ctx.Err()
			}
		}
	}
	return 0, io.EOF
}
