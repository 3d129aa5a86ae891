package app

import (
	"context"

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

// Inspect reads a bundle's head. The bundle that it returns is closed, so its layers cannot be read.
func (a *App) Inspect(ctx context.Context, path string) (*bundle.Bundle, error) {
	b, err := bundle.Open(ctx, a.Files, path)
	if err != nil {
		return nil, err
	}
	defer b.Close()

	if err := b.CheckFrame(); err != nil {
		a.Console.Warn("%v", err)
	}
	return b, nil
}

// Verify hashes all of a bundle. The bundle that it returns is closed.
func (a *App) Verify(ctx context.Context, o BundleOptions) (*bundle.Bundle, error) {
	b, err := bundle.Open(ctx, a.Files, o.Path)
	if err != nil {
		return nil, err
	}
	defer b.Close()

	if err := a.verify(ctx, b, o.Keys); err != nil {
		return nil, err
	}
	return b, nil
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
	if bundle.IsLockFile(o.Path) && o.Keys != nil {
		return nil, hint.Errorf("%s is a lock, which has no signature", o.Path).Hint("name the signed bundle").No()
	}
	if bundle.IsLockFile(o.Path) {
		return lock.Read(a.Files, o.Path)
	}

	b, err := bundle.Open(ctx, a.Files, o.Path)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	return b.Lock, a.checkSignature(b, o.Keys)
}
