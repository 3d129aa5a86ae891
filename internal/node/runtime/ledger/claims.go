package ledger

import (
	"context"

	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// Claims implements a part of runtime.Runtime. pinned are the names that imgprep has pinned and not made.
func (l Ledger) Claims(ctx context.Context, pinned ...string) ([]runtime.Claim, error) {
	record, err := l.read()
	if err != nil {
		return nil, err
	}
	made, err := l.Owned(ctx, nil)
	if err != nil {
		return nil, err
	}

	for _, owned := range made {
		pinned = append(pinned, owned.Name)
	}
	var claims []runtime.Claim
	for _, name := range set.Sorted(pinned) {
		claims = append(claims, runtime.Claim{Name: name, Bundles: record.Bundles[name]})
	}
	return claims, nil
}

// Reclaim implements a part of runtime.Runtime.
func (l Ledger) Reclaim(ctx context.Context, changes []runtime.Claim) error {
	if len(changes) == 0 {
		return nil
	}
	return l.update(ctx, func(record file) error {
		for _, change := range changes {
			record.claim(change)
		}
		return nil
	})
}

func (f file) claim(change runtime.Claim) {
	if f.Bundles[change.Name] = change.Onto(f.Bundles[change.Name]); len(f.Bundles[change.Name]) == 0 {
		delete(f.Bundles, change.Name)
	}
}
