// Package atomicfile replaces a file whole or not at all: it writes a temporary file beside it,
// syncs that, and renames it.
package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/imgprep/imgprep/internal/hint"
)

// File is a file that takes its name on Commit.
type File struct {
	*os.File
	path string
}

// Create starts a replacement for path, and removes those that killed runs left behind.
func Create(path string) (*File, error) {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir, prefix := filepath.Dir(path), "."+filepath.Base(path)+".tmp-"
	removeAbandoned(dir, prefix)
	name := filepath.Join(dir, fmt.Sprintf("%s%d-%d", prefix, os.Getpid(), rand.Uint32()))
	f, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, hint.Errorf("cannot write %s: %w", path, errors.Unwrap(err)).Hint("check that %s is a folder that you may write to", dir)
	}
	if old, err := os.Stat(path); err == nil {
		_ = f.Chmod(old.Mode().Perm()) // FAT has no modes.
	}
	return &File{f, path}, nil
}

func removeAbandoned(dir, prefix string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var pid, n int64
		rest, ours := strings.CutPrefix(entry.Name(), prefix)
		if _, err := fmt.Sscanf(rest, "%d-%d", &pid, &n); ours && err == nil && !Alive(int(pid)) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

// Alive reports whether a process may still be running.
func Alive(pid int) bool {
	p, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = p.Release() }()
	return !errors.Is(p.Signal(syscall.Signal(0)), os.ErrProcessDone)
}

// WriteAt writes like os.File's, and names the file that the user asked for in its error.
func (f *File) WriteAt(p []byte, off int64) (int, error) {
	n, err := f.File.WriteAt(p, off)
	return n, f.named(err)
}

// Reserve sets the size, and where it can claims the space, so that a full disk shows at once.
func (f *File) Reserve(size int64) error { return f.named(reserve(f.File, size)) }

// Flush starts writing a range to the disk, so that the final sync has little left to wait for.
func (f *File) Flush(off, n int64) { flush(f.File, off, n) }

// Sync waits until the content is on the disk.
func (f *File) Sync() error { return f.named(f.File.Sync()) }

func (f *File) named(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, err)
	}
	return nil
}

// Commit syncs the file and gives it its name.
func (f *File) Commit() error {
	if err := f.Sync(); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return f.named(err)
	}
	if err := os.Rename(f.Name(), f.path); err != nil {
		return f.named(errors.Unwrap(err))
	}
	if dir, err := os.Open(filepath.Dir(f.path)); err == nil {
		_ = dir.Sync() // Not every file system can sync a folder.
		_ = dir.Close()
	}
	return nil
}

// Discard removes the temporary file. After Commit it does nothing.
func (f *File) Discard() {
	_ = f.Close()
	_ = os.Remove(f.Name())
}

// Write replaces path with data.
func Write(path string, data []byte) error {
	f, err := Create(path)
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.WriteAt(data, 0); err != nil {
		return err
	}
	return f.Commit()
}
