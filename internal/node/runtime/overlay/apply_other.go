//go:build !linux

package overlay

import (
	"context"
	"errors"
)

// Apply needs Linux.
func (Layer) Apply(context.Context, Snapshot) error { return errors.ErrUnsupported }

// Stage needs Linux.
func (Layer) Stage(context.Context, string) error { return errors.ErrUnsupported }

// Adopt needs Linux.
func (Snapshot) Adopt(string) error { return errors.ErrUnsupported }
