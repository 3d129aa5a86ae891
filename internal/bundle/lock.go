package bundle

import (
	"bytes"
	"context"
	"io"
	"os"

	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/lock"
)

// OpenLock reads a file that is a lock or a bundle. It returns the images of a bundle only.
func OpenLock(ctx context.Context, from *input.Reader, path string) (*lock.Lock, []Member, error) {
	if isLock(path) {
		l, err := lock.Read(from, path)
		return l, nil, err
	}
	b, err := Open(ctx, from, path)
	if err != nil {
		return nil, nil, err
	}
	return b.Lock, b.Images, b.Close()
}

// isLock takes for a lock any plain file that does not start as a bundle or a part of one does.
func isLock(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > lock.MaxSize || partSuffix.MatchString(path) {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	head, _ := io.ReadAll(io.LimitReader(f, block)) // An unreadable file fails again, with its cause.
	return !bytes.HasPrefix(head, []byte(lock.FileName+"\x00")) && !bytes.HasPrefix(head, gzipMagic) && !bytes.HasPrefix(head, zstdMagic)
}
