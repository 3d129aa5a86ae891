package delta

// This file reads a delta of either kind. It is untrusted.

import (
	"archive/tar"
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Delta is a delta whose head has been read. It can be rebuilt once.
type Delta struct {
	// Layered is the layer delta. Of a binary delta, it is only the head.
	Layered *bundle.Bundle

	// These are set for a binary delta.
	entries *tar.Reader
	unread  *bufio.Reader // what entries reads
	bases   []*source
	binary  *bundle.BinaryDelta
}

// Open reads a delta of either kind, from any input that bundle.Open accepts.
func Open(ctx context.Context, from *input.Reader, path string) (*Delta, error) {
	d, err := OpenAny(ctx, from, path)
	if err == nil && !d.IsBinary() && d.Layered.Lock.Since == nil {
		_ = d.Close()
		return nil, hint.Errorf("%s is a full bundle, not a delta", d.Layered.Name()).
			Hint("use it as it is; the delta comes first, and the whole bundle after --base")
	}
	return d, err
}

// OpenAny also takes a whole bundle, as a delta that leaves nothing to a base.
func OpenAny(ctx context.Context, from *input.Reader, path string) (*Delta, error) {
	layered, binary, err := bundle.OpenEither(ctx, from, path)
	if err != nil {
		return nil, err
	}
	if layered != nil {
		return &Delta{Layered: layered}, nil
	}

	unread := bufio.NewReader(binary)
	d := &Delta{entries: tar.NewReader(unread), unread: unread, binary: binary}
	if err := d.readStart(ctx); err != nil {
		defer d.Close()
		return nil, d.blame(err)
	}
	return d, nil
}

// Close releases the delta's files.
func (d *Delta) Close() error {
	if d.binary != nil {
		return d.binary.Close()
	}
	return d.Layered.Close()
}

func (d *Delta) readStart(ctx context.Context) error {
	bases, err := d.readEntry(basesName, maxBases)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(bases)) {
		base, err := parseSource(line)
		if err != nil {
			return err
		}
		d.bases = append(d.bases, base)
	}

	head, err := d.readEntry(headName, maxInMemory)
	if err != nil {
		return err
	}
	decoder, err := newDecoder(bytes.NewReader(head))
	if err != nil {
		return err
	}
	defer decoder.Close()

	d.Layered, err = d.binary.ReadHead(ctx, decoder)
	return err
}

func (d *Delta) readEntry(name string, limit int64) ([]byte, error) {
	header, err := d.entries.Next()
	if err != nil {
		return nil, err
	}
	if header.Name != name {
		return nil, fmt.Errorf("it has %.100q in place of %s", header.Name, name)
	}
	return d.readContent(header, limit)
}

func (d *Delta) readContent(header *tar.Header, limit int64) ([]byte, error) {
	if header.Size > limit {
		return nil, fmt.Errorf("%.100q is beyond the limit of %d MiB", header.Name, limit>>20)
	}

	data := make([]byte, header.Size)
	_, err := io.ReadFull(d.entries, data)
	return data, err
}

// blame reports an error as damage in a binary delta, unless it comes from the system or has its own hint.
func (d *Delta) blame(err error) error {
	_, isOfSystem := errors.AsType[*fs.PathError](err)
	if d.binary == nil || isOfSystem || errors.Is(err, context.Canceled) || len(hint.Of(err)) > 0 {
		return err
	}
	return d.binary.Damaged(err)
}
