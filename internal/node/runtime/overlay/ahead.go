package overlay

import (
	"io"

	"github.com/imgprep/imgprep/internal/sys/buffer"
)

// chunksAhead bounds the memory of an aheadReader, in buffers of buffer.Layers.
const chunksAhead = 2

// aheadReader reads its source in a goroutine, so that one core inflates while another hashes and writes.
type aheadReader struct {
	chunks  chan chunk
	stopped chan struct{}
	current chunk
}

// chunk is some of the source's bytes, and the error that came after them.
type chunk struct {
	unread  []byte
	err     error
	release func()
}

func readAhead(source io.Reader) *aheadReader {
	r := &aheadReader{
		chunks:  make(chan chunk, chunksAhead),
		stopped: make(chan struct{}),
		current: chunk{release: func() {}},
	}
	go r.fill(source)
	return r
}

func (r *aheadReader) fill(source io.Reader) {
	defer close(r.chunks)

	for {
		next := readChunk(source)
		select {
		case r.chunks <- next:
		case <-r.stopped:
			return
		}
		if next.err != nil {
			return
		}
	}
}

// readChunk does without io.ReadFull, which gives one error for a stream's end and for a stream that is cut short.
func readChunk(source io.Reader) chunk {
	buf, release := buffer.Layers.Get()

	var size int
	var err error
	for size < len(buf) && err == nil {
		var n int
		n, err = source.Read(buf[size:])
		size += n
	}
	return chunk{unread: buf[:size], err: err, release: release}
}

func (r *aheadReader) Read(p []byte) (int, error) {
	for len(r.current.unread) == 0 {
		if r.current.err != nil {
			return 0, r.current.err
		}
		r.current.release()
		r.current = <-r.chunks
	}

	n := copy(p, r.current.unread)
	r.current.unread = r.current.unread[n:]
	return n, nil
}

// stop returns once the source is no longer being read. No Read may follow.
func (r *aheadReader) stop() {
	close(r.stopped)

	r.current.release()
	for unused := range r.chunks {
		unused.release()
	}
}
