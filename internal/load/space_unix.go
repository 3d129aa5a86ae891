//go:build unix

package load

import (
	"errors"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// diskSpace measures the file system that dir is on, or will be made on.
func diskSpace(dir string) (free, total int64, known bool) {
	var fs unix.Statfs_t
	err := unix.Statfs(dir, &fs)
	if errors.Is(err, unix.ENOENT) && filepath.IsAbs(dir) && filepath.Dir(filepath.Dir(dir)) != "/" {
		err = unix.Statfs(filepath.Dir(dir), &fs)
	}
	size := uint64(fs.Bsize)
	return int64(fs.Bavail * size), int64(fs.Blocks * size), err == nil && fs.Blocks > 0
}
