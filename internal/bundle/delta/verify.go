package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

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
	case d.IsBinary():
		return "only its base can confirm that the patches are intact and give the layers and files that it lists, " +
			"and that the rest is there: " + base
	case d.Layered.Lock.Since != nil:
		return "only its base can confirm the layers and files that it leaves out: " + base
	default:
		return ""
	}
}

// Verify hashes all that can be hashed without the base. Of a patch, it checks only the name and the length.
func (d *Delta) Verify(ctx context.Context, tracker progress.Tracker) error {
	if !d.IsBinary() {
		return d.Layered.Verify(ctx, tracker)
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

	namesBase := func(base v1.Hash) bool { return header.Name == patchName(base) }
	if !namesBase(v1.Hash{}) && !slices.ContainsFunc(d.bases, namesBase) {
		return fmt.Errorf("it holds %.100q, which does not belong there", header.Name)
	}
	_, err = buffer.Copy(&recordingWriter{ctx: ctx, to: io.Discard}, d.entries)
	return err
}

// requireEnd is called after a binary delta's last entry.
func (d *Delta) requireEnd() error {
	if _, err := d.entries.Next(); !errors.Is(err, io.EOF) {
		return d.blame(cmp.Or(err, errors.New("it has an entry after its last")))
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
