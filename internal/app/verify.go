package app

import (
	"context"
	"errors"

	"github.com/imgprep/imgprep/internal/bundle/delta"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Keys are the files of the trusted SSH public keys, or nil if no signature is required. An empty path, as an unset
// shell variable gives, is an error.
type Keys []string

// BundleOptions name a bundle, and whose signature it must have.
type BundleOptions struct {
	Path string
	Keys Keys
}

// Inspect reads a bundle's head.
func (a *App) Inspect(ctx context.Context, o BundleOptions) (*delta.Examined, error) {
	d, err := delta.OpenAny(ctx, a.Files, o.Path)
	if err != nil {
		return nil, err
	}
	defer d.Close()

	if err := d.Layered.CheckFrame(); err != nil {
		a.Console.Warn("%v", err)
	}
	if o.Keys == nil { // A bundle whose signature is broken can still be looked at.
		return examined(d), nil
	}
	return a.examineSigned(d, o.Keys)
}

func examined(d *delta.Delta) *delta.Examined {
	return &delta.Examined{Bundle: d.Layered, FileSize: d.Size(), IsBinary: d.IsBinary(), Unconfirmed: d.Unconfirmed()}
}

func (a *App) examineSigned(d *delta.Delta, keys Keys) (*delta.Examined, error) {
	trusted, err := a.readKeys(keys)
	if err != nil {
		return nil, err
	}
	if err := d.Layered.CheckSignature(trusted); err != nil {
		return nil, err
	}
	result := examined(d)
	result.Trusted = d.Layered.TrustedSigners(trusted)
	return result, nil
}

// VerifyOptions are the options of Verify.
type VerifyOptions struct {
	BundleOptions
	// Lock, if it is set, is the lock that the bundle must be.
	Lock string
	// Base, if it is set, is the whole bundle that a delta builds on.
	Base string
}

// Verify hashes all of a bundle.
func (a *App) Verify(ctx context.Context, o VerifyOptions) (*delta.Examined, error) {
	if o.Path == input.StdinPath && (o.Base == input.StdinPath || o.Lock == input.StdinPath) {
		return nil, UsageErrorf("standard input is named more than once")
	}
	d, err := delta.OpenAny(ctx, a.Files, o.Path)
	if err != nil {
		return nil, err
	}
	defer d.Close()

	result, err := a.examineSigned(d, o.Keys)
	if err != nil {
		return nil, err
	}
	if o.Lock != "" {
		if err := a.requireLock(d.Layered, o.Lock); err != nil {
			return nil, err
		}
		result.SameAs = o.Lock
	}

	defer a.Console.EndProgress()
	if o.Base == "" || d.Layered.Lock.Since == nil {
		return result, d.Verify(ctx, a.Console.Progress())
	}
	base, err := bundle.Open(ctx, a.Files, o.Base)
	if err != nil {
		return nil, err
	}
	defer base.Close()
	result.Unconfirmed, result.ConfirmedBy = "", base.Name()
	return result, d.VerifyWith(ctx, base, a.Console.Progress())
}

// requireLock fails with each difference on a line of its own.
func (a *App) requireLock(b *bundle.Bundle, path string) error {
	if path != input.StdinPath && bundle.Exists(path) && !atomicfile.IsStream(path) && !bundle.IsLockFile(path) {
		return hint.Errorf("%s is not a lock", path).Hint("`imgprep diff --exit-code` compares two bundles")
	}
	reviewed, err := lock.ReadDocument(a.Files, path)
	if err != nil {
		return err
	}
	changes, err := lock.Compare(reviewed, b.Document())
	if err != nil {
		return err
	}
	if changes.Empty() {
		for _, file := range b.Lock.Packer() {
			a.Console.Note("%s is the imgprep that packed the bundle, "+
				"and is not in the lock: %s", file.Name(), file.Digest)
		}
		return nil
	}

	errs := []error{hint.Errorf("%s is not what %s locks; "+
		"the changes from the lock to the bundle:", b.Name(), input.Name(path)).
		Hint("pack from that lock with no other flags, or run `imgprep lock --keep` and review the result").No()}
	for _, line := range changes.Lines() {
		errs = append(errs, hint.Errorf("%s", line).No())
	}
	return errors.Join(errs...)
}

func (a *App) verify(ctx context.Context, b *bundle.Bundle, keys Keys) error {
	if err := a.checkSignature(b, keys); err != nil {
		return err
	}

	defer a.Console.EndProgress()
	return b.Verify(ctx, a.Console.Progress())
}

func (a *App) checkSignature(b *bundle.Bundle, keys Keys) error {
	trusted, err := a.readKeys(keys)
	if err != nil {
		return err
	}
	return b.CheckSignature(trusted)
}

func (a *App) readKeys(keys Keys) (trusted []*bundle.PublicKeys, err error) {
	for _, path := range keys {
		parsed, err := a.readKeyFile(path)
		if err != nil {
			return nil, err
		}
		trusted = append(trusted, parsed)
	}
	return trusted, nil
}

func (a *App) readKeyFile(path string) (*bundle.PublicKeys, error) {
	if parsed, isRead := a.pipedKeys[path]; isRead {
		return parsed, nil
	}
	file, err := a.Files.Read(path, input.MaxSettings)
	if err != nil {
		return nil, err
	}
	parsed, err := bundle.ParsePublicKeys(file)
	if err == nil && atomicfile.IsStream(path) {
		a.pipedKeys[path] = parsed
	}
	return parsed, err
}

// readSignedLock reads a lock, or the head of a bundle. Only the second can have a signature.
func (a *App) readSignedLock(ctx context.Context, o BundleOptions) (*lock.Lock, error) {
	l, _, err := a.readLockAndSigners(ctx, o)
	return l, err
}

func (a *App) readLockAndSigners(ctx context.Context, o BundleOptions) (*lock.Lock, []string, error) {
	if bundle.IsLockFile(o.Path) && o.Keys != nil {
		return nil, nil, hint.Errorf("%s is a lock, which has no signature", o.Path).Hint("name the signed bundle").No()
	}
	if bundle.IsLockFile(o.Path) {
		l, err := lock.Read(a.Files, o.Path)
		return l, nil, err
	}

	b, err := bundle.Open(ctx, a.Files, o.Path)
	if err != nil {
		return nil, nil, err
	}
	defer b.Close()
	return b.Lock, b.Signers(), a.checkSignature(b, o.Keys)
}
