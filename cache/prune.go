package cache

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/hint"
)

// Usage counts entries of the cache.
type Usage struct {
	Dir     string `json:"dir" yaml:"dir"`
	Blobs   int    `json:"blobs" yaml:"blobs"`
	Partial int    `json:"partial" yaml:"partial"` // downloads that a later run will resume
	Bytes   int64  `json:"bytes" yaml:"bytes"`
}

// Usage counts what the cache holds.
func (c *Cache) Usage() (Usage, error) {
	return c.count(func(string, fs.FileInfo) (bool, error) { return true, nil })
}

// Prune removes what was last used before a time, and counts it. It fails if another process is
// using the cache.
func (c *Cache) Prune(before time.Time) (Usage, error) {
	if err := c.inUse.Unlock(); err != nil {
		return Usage{}, unusable(err)
	}
	if alone, err := c.inUse.TryLock(); err != nil {
		return Usage{}, unusable(err)
	} else if !alone {
		return Usage{}, hint.Errorf("another imgprep is using the cache in %s", c.dir).Hint("prune when it has finished")
	}
	return c.count(func(path string, info fs.FileInfo) (bool, error) {
		if !info.ModTime().Before(before) {
			return false, nil
		}
		return true, os.Remove(path)
	})
}

func (c *Cache) count(take func(path string, info fs.FileInfo) (bool, error)) (Usage, error) {
	u := Usage{Dir: c.dir}
	for _, sub := range folders {
		entries, err := os.ReadDir(filepath.Join(c.dir, sub))
		if err != nil {
			return u, unusable(err)
		}
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || info.IsDir() { // Another process has just renamed it.
				continue
			}
			if taken, err := take(filepath.Join(c.dir, sub, entry.Name()), info); err != nil {
				return u, unusable(err)
			} else if !taken {
				continue
			}
			u.Bytes += info.Size()
			if sub == blobDir {
				u.Blobs++
			} else if sub == partialDir && !strings.HasSuffix(entry.Name(), ".lock") {
				u.Partial++
			}
		}
	}
	return u, nil
}
