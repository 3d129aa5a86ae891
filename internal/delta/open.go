package delta

// This file reads a delta of either kind. It is untrusted.

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
)

// Delta is one whose head has been read. It can be rebuilt once.
type Delta struct {
	// Layered is the layer delta. Of a binary delta, it is only the head.
	Layered *bundle.Bundle

	// These are set for a binary delta.
	entries *tar.Reader
	bases   []v1.Hash
	closer  io.Closer
}

// Open takes all that bundle.Open does.
func Open(ctx context.Context, from *input.Reader, path string) (*Delta, error) {
	layered, binary, err := bundle.OpenEither(ctx, from, path)
	switch {
	case err != nil:
		return nil, err
	case layered != nil && layered.Lock.Since == nil:
		_ = layered.Close()
		return nil, hint.Errorf("%s is a whole bundle, and no delta", layered.Name()).
			Hint("use it as it is; the delta comes first, and the whole bundle after --base")
	case layered != nil:
		return &Delta{Layered: layered, closer: layered}, nil
	}

	d := &Delta{entries: tar.NewReader(bufio.NewReader(binary)), closer: binary}
	if err := d.readStart(ctx, input.Name(path)); err != nil {
		_ = d.Close()
		return nil, damaged(input.Name(path), err)
	}
	return d, nil
}

// Close releases the delta's files.
func (d *Delta) Close() error { return d.closer.Close() }

func (d *Delta) readStart(ctx context.Context, name string) error {
	bases, err := d.readEntry(basesName, maxBases)
	if err != nil {
		return err
	}
	for _, text := range strings.Fields(string(bases)) {
		digest, err := v1.NewHash(text)
		if err != nil {
			return errors.New("its list of bases is unreadable")
		}
		d.bases = append(d.bases, digest)
	}

	head, err := d.readEntry(headName, maxPatch)
	if err != nil {
		return err
	}
	decoder, err := newDecoder(head)
	if err != nil {
		return err
	}
	defer decoder.Close()

	d.Layered, err = bundle.ReadHead(ctx, name, decoder)
	return err
}

func (d *Delta) readEntry(name string, limit int64) ([]byte, error) {
	header, err := d.entries.Next()
	if err != nil {
		return nil, err
	}
	if header.Name != name {
		return nil, fmt.Errorf("it holds %.100q in place of %s", header.Name, name)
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

// damaged blames the delta for an error, unless that is the system's, or has its own advice.
func damaged(name string, err error) error {
	_, isOfSystem := errors.AsType[*fs.PathError](err)
	if isOfSystem || errors.Is(err, context.Canceled) || len(hint.Of(err)) > 0 {
		return err
	}

	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return hint.Errorf("%s is cut short or damaged", name).Hint("copy it again, with all its parts").No()
	}
	return hint.Errorf("%s is damaged: %w", name, err).Hint("copy it again, or pack it again").No()
}
