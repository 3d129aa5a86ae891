// Package godiff describes a Go program by another file, which at best is an earlier build of it.
//
// The program's skeleton is coded as copies, from the old skeleton or from itself, and new bytes. Each field's target
// is then predicted, mostly from the field that it was copied from. docs/file-patches.md has the format.
// All that a decoder runs is part of that format, and may never change.
package godiff

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/arith"
	"github.com/imgprep/imgprep/internal/bundle/delta/filediff/goprog"
)

// Both programs and the list of copies are in memory at once.
const (
	maxPrograms = 224 << 20
	maxMemory   = 244 << 20
)

var (
	// ErrUnsuited is a file that is no Go program, or a pair that is too large.
	ErrUnsuited  = errors.New("not a Go program that can be patched as one")
	errMalformed = errors.New("malformed patch of a Go program")
)

// header starts a patch.
type header struct {
	Old, New goprog.Layout
	// LineTable is the header of the new pclntab, which says where its parts are before they are decoded.
	LineTable [goprog.HeaderSize]byte
	// OldSize is 0 if the old file is not used.
	OldSize, Copies uint32
}

func (h *header) fits(size int64) bool {
	programs := int64(h.OldSize) + size
	return programs <= maxPrograms && programs+int64(h.Copies)*copySize <= maxMemory && int64(h.Copies) <= size &&
		int64(h.New.LineTable)+goprog.HeaderSize <= size
}

// Append appends the patch that gives newer.
func Append(ctx context.Context, patch, old, newer []byte) ([]byte, error) {
	h := header{OldSize: uint32(len(old))}
	var isGo bool
	if h.New, isGo = goprog.Locate(newer); !isGo || !h.fits(int64(len(newer))) {
		return nil, ErrUnsuited
	}
	h.Old, _ = goprog.Locate(old)
	copy(h.LineTable[:], newer[h.New.LineTable:])

	original := goprog.New(newer, h.New)
	hints := findHints(goprog.New(old, h.Old), original)
	both := slices.Concat(old, newer)
	p := newPair(both, &h)
	p.old.Strip()
	p.newer.Strip()

	var err error
	if p.copies, err = findCopies(ctx, both, len(old), hints, (maxMemory-len(both))/copySize); err != nil {
		return nil, err
	}
	h.Copies = uint32(len(p.copies))
	if patch, err = binary.Append(patch, binary.LittleEndian, &h); err != nil {
		return nil, err
	}

	coder := arith.NewEncoder(patch)
	if err := p.codeSkeleton(ctx, coder, true); err != nil {
		return nil, err
	}
	copy(p.old.Data, old)
	if err := p.codeTargets(ctx, coder, original); err != nil {
		return nil, err
	}
	// Fields or tables that overlap cannot be restored.
	if !bytes.Equal(p.newer.Data, newer) {
		return nil, ErrUnsuited
	}
	return coder.Finish(), nil
}

// Apply returns the program of that size which a patch gives.
func Apply(ctx context.Context, patch []byte, old *io.SectionReader, size int64) ([]byte, error) {
	var h header
	headerSize, err := binary.Decode(patch, binary.LittleEndian, &h)
	if err != nil || !h.fits(size) || h.OldSize > 0 && int64(h.OldSize) != old.Size() {
		return nil, errMalformed
	}

	both := make([]byte, int64(h.OldSize)+size)
	readOld := func() error {
		_, err := io.ReadFull(io.NewSectionReader(old, 0, old.Size()), both[:h.OldSize])
		return err
	}
	if err := readOld(); err != nil {
		return nil, err
	}
	copy(both[h.OldSize+h.New.LineTable:], h.LineTable[:])
	p := newPair(both, &h)
	p.old.Strip()
	p.copies = make([]copying, h.Copies)

	coder := arith.NewDecoder(patch[headerSize:])
	if err := p.codeSkeleton(ctx, coder, false); err != nil {
		return nil, err
	}
	if err := readOld(); err != nil {
		return nil, err
	}
	if err := p.codeTargets(ctx, coder, goprog.New(nil, goprog.Layout{})); err != nil {
		return nil, err
	}
	if !coder.IsAtEnd() {
		return nil, errMalformed
	}
	return p.newer.Data, nil
}

// pair is what the encoder and the decoder both know.
type pair struct {
	// both has the old program, then the new one.
	both       []byte
	old, newer *goprog.Program
	copies     []copying
}

func newPair(both []byte, h *header) *pair {
	return &pair{both: both, old: goprog.New(both[:h.OldSize], h.Old), newer: goprog.New(both[h.OldSize:], h.New)}
}

// copying says that both[at:] starts with length bytes from both[from:].
type copying struct {
	at, from, length int32
}

const copySize = 12

// check is for long loops.
func check(ctx context.Context, coder *arith.Coder) error {
	if coder.IsOverrun() {
		return errMalformed
	}
	return ctx.Err()
}
