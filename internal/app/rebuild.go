package app

import (
	"context"
	"io"
	"path/filepath"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/delta"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// RebuildOptions are the options of Rebuild. Path and Keys are the delta's. The base needs no signature, since
// each byte that is taken from it must have a digest that the delta gives.
type RebuildOptions struct {
	BundleOptions
	Base string
	// Output is the new bundle's path, or "-" for Stdout.
	Output string
	Stdout io.Writer
}

// Rebuild writes the bundle that a delta of either kind was made from.
func (a *App) Rebuild(ctx context.Context, o RebuildOptions) (*Packed, error) {
	if o.Path == input.StdinPath && o.Base == input.StdinPath {
		return nil, UsageErrorf("standard input is named more than once")
	}
	out := bundle.Output{Path: o.Output, Stdout: o.Stdout}
	if err := out.Guard(ctx, o.Path, o.Base); err != nil {
		return nil, err
	}

	d, err := delta.Open(ctx, a.Files, o.Path)
	if err != nil {
		return nil, err
	}
	defer d.Close()
	if err := a.checkSignature(d.Layered, o.Keys); err != nil {
		return nil, err
	}

	var base *bundle.Bundle
	if o.Base != "" && !d.IsCompact() {
		if base, err = bundle.Open(ctx, a.Files, o.Base); err != nil {
			return nil, err
		}
		defer base.Close()
	}

	r, err := delta.NewRebuilder(ctx, d, base)
	if err != nil {
		return nil, err
	}
	if len(d.Layered.Signers()) > 0 && len(r.Whole.Signers()) == 0 {
		a.Console.Warn("the result is not signed, since the signature of %s is for that file only", d.Layered.Name())
	}

	r.Progress = a.Console.Progress()
	if !out.IsStream() {
		r.TempDir = filepath.Dir(o.Output) // TMPDIR may be in memory.
	}

	out.IsPrivate = r.Whole.Lock.HasPrivateFiles()
	written, err := out.Write(ctx, r.Whole.Size(), func(w io.Writer) error { return r.Write(ctx, w) })
	if err == nil {
		err = a.passOnSignatures(r.Whole, out)
	}
	return &Packed{Written: written, Lock: r.Whole.Lock}, err
}

// passOnSignatures gives a rebuilt bundle the signatures that `sign` has made for it, beside the delta.
func (a *App) passOnSignatures(whole *bundle.Bundle, out bundle.Output) error {
	if !whole.HasAddedSignatures() {
		return nil
	}
	if out.IsStream() {
		a.Console.Note("a pipe does not carry the signatures in %s", whole.SignatureFile())
		return nil
	}
	return whole.CopyAddedSignatures(out.Path)
}
