package app

import (
	"context"
	"fmt"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/delta"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// packDelta writes a bundle without the layers and files of a base bundle or lock.
func (a *App) packDelta(ctx context.Context, in *plan.Inputs, packing *bundle.Packing, o PackOptions) (*Packed, error) {
	readMembers := func(ctx context.Context, base *lock.Lock) ([]lock.Member, error) {
		k, err := o.fetcher.lockerOf(ctx, in, base)
		if err != nil {
			return nil, err
		}
		return k.MembersOfBase(ctx, base)
	}

	base, err := delta.OpenBase(ctx, a.Files, o.Since[0], o.output(), readMembers)
	if err != nil {
		return nil, fmt.Errorf("--since: %w", err)
	}
	defer base.Close()
	a.warnOfSkippedMinor(base.Lock, packing.Lock)

	wholeSize, err := packing.LeaveToBase(base.Lock, base.Members)
	if err != nil {
		return nil, err
	}

	write := packing.Write
	if o.Binary {
		write = a.binary(packing, base, o).Write
	}
	written, err := write(ctx, o.output())
	return &Packed{Written: written, Lock: packing.Lock, WholeSize: wholeSize}, packing.Lock.WithExcludeHint(err)
}

// warnOfSkippedMinor is for the step from the newest release of a delta's base to the oldest of the delta.
func (a *App) warnOfSkippedMinor(base, next *lock.Lock) {
	if base.AddOnsOnly() || next.AddOnsOnly() || len(base.Kubernetes) == 0 || len(next.Kubernetes) == 0 {
		return
	}

	if warning := release.SkippedMinor(base.Kubernetes[len(base.Kubernetes)-1], next.Kubernetes[0]); warning != "" {
		a.Console.Warn("%s", warning)
	}
}

// readReceipts returns nil if --since names a bundle or a lock, of which there can be only one.
func (a *App) readReceipts(o PackOptions) (receipts []*lock.Lock, err error) {
	paths := bundle.Distinct(o.Since)
	for _, path := range paths {
		var l *lock.Lock
		if bundle.IsLockFile(path) {
			if l, err = lock.Read(a.Files, path); err != nil {
				return nil, fmt.Errorf("--since: %w", err)
			}
		}

		switch isReceipt := l != nil && l.Receipt != nil; {
		case !isReceipt && len(paths) > 1:
			return nil, hint.Errorf("--since takes several receipts, or one bundle or lock, and %s is not a receipt",
				path).
				Hint("a node writes its receipt with `imgprep status -o lock`")
		case isReceipt && o.Binary:
			return nil, hint.Errorf("--binary needs the old bundle on both sides, and %s is a node's receipt", path).
				Hint("leave out --binary, or give --since the bundle")
		case isReceipt:
			receipts = append(receipts, l)
		}
	}
	return receipts, nil
}

func packForNodes(ctx context.Context, packing *bundle.Packing, receipts []*lock.Lock, o PackOptions) (*Packed, error) {
	wholeSize, err := packing.LeaveToNodes(receipts)
	if err != nil {
		return nil, err
	}
	written, err := packing.Write(ctx, o.output())
	return &Packed{Written: written, Lock: packing.Lock, WholeSize: wholeSize}, packing.Lock.WithExcludeHint(err)
}

func (a *App) binary(packing *bundle.Packing, base *delta.Base, o PackOptions) delta.Binary {
	dir, _ := cacheDir(o.Registry.CacheDir) // The cache is open.
	return delta.Binary{Packing: *packing, Base: base, TempDir: dir, Note: a.Console.Note}
}

// packCompact writes a binary delta that has no base.
func (a *App) packCompact(ctx context.Context, packing *bundle.Packing, o PackOptions) (*Packed, error) {
	whole, err := packing.Arrange()
	if err != nil {
		return nil, err
	}
	written, err := a.binary(packing, nil, o).Write(ctx, o.output())
	return &Packed{Written: written, Lock: packing.Lock, WholeSize: whole.Size()}, packing.Lock.WithExcludeHint(err)
}
