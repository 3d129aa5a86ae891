// Package cache keeps blobs by digest, in a folder that several processes may share.
//
// A blob gets its name only once it is verified, and is checked again on every read. A damaged
// entry is therefore just a missing one, and the cache needs no sync to survive a crash.
package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/oci"
)

// ErrMissing is returned for a blob or a tag that the cache does not hold intact.
var ErrMissing = errors.New("not in the cache")

// The folders of format version 1.
const (
	blobDir    = "v1/blobs"
	partialDir = "v1/partial"
	tagDir     = "v1/tags"
	sumDir     = "v1/sums"
	lockPoll   = 20 * time.Millisecond
)

var folders = []string{blobDir, partialDir, tagDir, sumDir}

// Cache is an open cache folder.
type Cache struct {
	dir   string
	inUse *flock.Flock // shared by users, and held alone by Prune
}

// Open opens the cache in dir, and creates it if need be.
func Open(ctx context.Context, dir string) (*Cache, error) {
	c := &Cache{dir: dir, inUse: flock.New(filepath.Join(dir, "v1", "lock"))}
	for _, sub := range folders {
		// Private images must not become readable by other users.
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return nil, unusable(err)
		}
	}
	if _, err := c.inUse.TryRLockContext(ctx, lockPoll); err != nil {
		return nil, unusable(err)
	}
	return c, nil
}

// Close releases the cache.
func (c *Cache) Close() error { return c.inUse.Close() }

func unusable(err error) error {
	return hint.Errorf("cache: %w", err).Hint("give --cache-dir a folder that you may write to, on a disk with room")
}

func (c *Cache) path(sub string, digest v1.Hash) string {
	return filepath.Join(c.dir, sub, filepath.Base(digest.Hex))
}

// Read returns a small blob: an index, a manifest or a config.
func (c *Cache) Read(digest v1.Hash) ([]byte, error) {
	path := c.path(blobDir, digest)
	if info, err := os.Stat(path); err != nil || info.Size() > oci.MaxDocument {
		return nil, ErrMissing
	}
	data, err := os.ReadFile(path)
	if err != nil || oci.Sum(data) != digest {
		return nil, ErrMissing
	}
	touch(path)
	return data, nil
}

// Write stores a small blob under its digest.
func (c *Cache) Write(data []byte) error {
	digest := oci.Sum(data)
	if _, err := c.Read(digest); err == nil {
		return nil
	}
	return c.replace(c.path(blobDir, digest), data)
}

func (c *Cache) replace(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Join(c.dir, partialDir), "new-")
	if err != nil {
		return unusable(err)
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
		return unusable(err)
	}
	return nil
}

// Tag returns the digest that an image name last pointed at.
func (c *Cache) Tag(name string) (v1.Hash, error) {
	path := c.path(tagDir, oci.Sum([]byte(name)))
	data, _ := os.ReadFile(path)
	digest, _, _ := strings.Cut(string(data), " ")
	h, err := v1.NewHash(digest)
	if err != nil {
		return h, ErrMissing
	}
	touch(path)
	return h, nil
}

// SetTag records what an image name points at, for work without a network.
func (c *Cache) SetTag(name string, digest v1.Hash) error {
	if old, err := c.Tag(name); err == nil && old == digest {
		return nil
	}
	return c.replace(c.path(tagDir, oci.Sum([]byte(name))), fmt.Appendf(nil, "%s %s\n", digest, name))
}

// touch records a use, for Prune.
func touch(path string) { _ = os.Chtimes(path, time.Time{}, time.Now()) }
