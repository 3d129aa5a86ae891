package bundle

import (
	"context"
	"io"
	"os"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/compressed"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// OpenLock reads a file that is a lock or a bundle. It returns the members of a bundle only.
func OpenLock(ctx context.Context, from *input.Reader, path string) (*lock.Lock, []lock.Member, error) {
	if IsLockFile(path) {
		l, err := lock.Read(from, path)
		return l, nil, err
	}

	b, err := Open(ctx, from, path)
	if err != nil {
		return nil, nil, err
	}
	return b.Lock, b.Members, b.Close()
}

// IsLockFile is true for any small, regular file that is not a part, and does not start as a bundle does.
func IsLockFile(path string) bool {
	if _, namesPart := cutPartSuffix(path); namesPart {
		return false
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() > lock.MaxSize {
		return false
	}

	return !startsAsBundle(path)
}

// startsAsBundle is also true for a file that is compressed, or cannot be opened, which fails again with its cause.
func startsAsBundle(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return true
	}
	defer f.Close()

	start, _ := io.ReadAll(io.LimitReader(f, blockSize))
	return bundleKind.Is(start) || compressed.Is(start)
}

// Document returns the lock with its text.
func (b *Bundle) Document() lock.Document {
	return lock.Document{Lock: b.Lock, Text: b.head[0].data, Members: b.Members}
}
