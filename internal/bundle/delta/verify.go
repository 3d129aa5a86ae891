package delta

import (
	"archive/tar"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/buffer"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// This file checks a bundle of any kind, with or without its base.

// Examined is a bundle of any kind, with what a command has found out. It is closed, so its layers cannot be read.
type Examined struct {
	*bundle.Bundle
	// FileSize differs from Size for a binary delta.
	FileSize int64
	IsBinary bool
	// Trusted are the fingerprints of the signers whose keys were asked for.
	Trusted []string
	// SameAs is the lock that it was held to.
	SameAs string
	// A delta has either the sentence Unconfirmed, or the name of the base that has confirmed the rest.
	Unconfirmed, ConfirmedBy string
}

// IsBinary reports whether only Rebuilder can read the layers and files.
func (d *Delta) IsBinary() bool { return d.binary != nil }

// IsCompact reports whether it is a binary one that needs no base.
func (d *Delta) IsCompact() bool { return d.IsBinary() && d.Layered.Lock.Since == nil }

// Size is that of the delta's own tar.
func (d *Delta) Size() int64 {
	if d.IsBinary() {
		return d.binary.Size()
	}
	return d.Layered.Size()
}

// Unconfirmed says what only the base can confirm. It is empty for a whole bundle.
func (d *Delta) Unconfirmed() string {
	switch base := d.Layered.Lock.DescribeBase(); {
	case d.IsCompact():
		return ""
	case d.IsBinary():
		return "only its base can confirm that the patches give the layers and files that it lists, " +
			"and that the rest is there: " + base
	case d.Layered.Lock.Since != nil:
		return "only its base can confirm the layers and files that it leaves out: " + base
	default:
		return ""
	}
}

// Verify hashes all that can be hashed without the base. A patch of version 1 has no checksum.
func (d *Delta) Verify(ctx context.Context, tracker progress.Tracker) error {
	if !d.IsBinary() {
		return d.Layered.Verify(ctx, tracker)
	}
	if d.IsCompact() {
		return d.VerifyWith(ctx, nil, tracker)
	}

	reports := bundle.Track(tracker, d.Layered.Body())
	for i, entry := range d.Layered.Body() {
		if err := d.verifyEntry(ctx, entry); err != nil {
			return d.blame(lock.About(entry.Name, err))
		}
		reports[i](entry.Size)
	}
	return d.requireEnd()
}

func (d *Delta) verifyEntry(ctx context.Context, entry bundle.Entry) error {
	header, err := d.entries.Next()
	if err != nil {
		return err
	}
	if header.Name == wholePrefix+entry.Digest.Hex {
		verifier := oci.NewVerifier(entry.Descriptor)
		_, err := buffer.Copy(&recordingWriter{ctx: ctx, to: verifier}, d.entries)
		return cmp.Or(err, verifier.Close())
	}

	hash := sha256.New()
	if _, err := buffer.Copy(&recordingWriter{ctx: ctx, to: hash}, d.entries); err != nil {
		return err
	}
	if d.binary.Version > 1 {
		return requireName(header, hash)
	}

	namesBase := func(base *source) bool { return header.Name == patchPrefix+base.entry.Digest.Hex }
	if header.Name != patchPrefix+noBase && !slices.ContainsFunc(d.bases, namesBase) {
		return misplaced(header)
	}
	return nil
}

func requireName(header *tar.Header, content hash.Hash) error {
	if header.Name != fmt.Sprintf("%s%x", patchPrefix, content.Sum(nil)) {
		return errors.New("its patch does not match its checksum")
	}
	return nil
}

// requireEnd is called after a binary delta's last entry.
func (d *Delta) requireEnd() error {
	if _, err := d.entries.Next(); !errors.Is(err, io.EOF) {
		return d.blame(cmp.Or(err, errors.New("it has an extra entry at its end")))
	}
	if _, err := d.unread.ReadByte(); !errors.Is(err, io.EOF) {
		return d.blame(cmp.Or(err, errors.New("there is data after its end")))
	}
	return d.binary.RequireEnd()
}

// VerifyWith confirms that the delta and its base give every layer and file of the whole bundle.
func (d *Delta) VerifyWith(ctx context.Context, base *bundle.Bundle, tracker progress.Tracker) error {
	r, err := NewRebuilder(ctx, d, base)
	if err != nil {
		return err
	}
	if !d.IsBinary() {
		return d.Verify(ctx, tracker)
	}

	r.Progress = tracker
	if err := r.Write(ctx, io.Discard); err != nil {
		return err
	}
	return d.requireEnd()
}
