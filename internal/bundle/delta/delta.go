// Package delta makes binary deltas, and rebuilds a whole bundle from a delta of either kind and its base.
//
// A binary delta is a layer delta in which a layer or a file may be a patch, file by file, against the base
// and against what comes before it. A compact bundle is one that has no base. It is a tar
// that starts as a bundle does, so that every release can tell what it is. docs/deltas.md has the format.
package delta

import (
	"archive/tar"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

// The entries of a binary delta, after bundle.BinaryDeltaStart.
const (
	// basesName lists the layers and files that the patches build on.
	basesName = "bases"
	// headName is the head of the layer delta, compressed with zstd.
	headName = "head.zst"

	// Then each of the layer delta's layers and files has one entry, in its order.
	wholePrefix = "whole/"
	// A patch's name goes on with the hex of its own SHA-256.
	patchPrefix = "patch/"
)

// maxBases limits the entry basesName, to some 200,000 digests.
const maxBases = 16 << 20

func writeHeader(w *tar.Writer, name string, size int64) error {
	return w.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0)})
}

func writeEntry(w *tar.Writer, name string, data []byte) error {
	if err := writeHeader(w, name, int64(len(data))); err != nil {
		return err
	}
	_, err := w.Write(data)
	return err
}

const (
	// maxInMemory limits an entry that is read whole.
	maxInMemory = 64 << 20
	// window is how far back zstd looks.
	window = 4 << 20
)

var errMalformed = errors.New("malformed patch")

var encoder = sync.OnceValue(newEncoder)

func newEncoder() *zstd.Encoder {
	best := zstd.WithEncoderLevel(zstd.SpeedBestCompression)
	e, _ := zstd.NewWriter(nil, best, zstd.WithWindowSize(window), zstd.WithEncoderConcurrency(1)) // These are valid.
	return e
}

func newDecoder(r io.Reader) (*zstd.Decoder, error) {
	return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
}

func misplaced(header *tar.Header) error {
	return fmt.Errorf("it has the unexpected entry %.100q", header.Name)
}
