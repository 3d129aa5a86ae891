package cache

import (
	"context"
	"crypto/sha256"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"strconv"
	"sync"

	"github.com/cespare/xxhash/v2"
	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/oci"
)

// Copy writes a blob to w. After an error, what was written must not be used.
//
// A blob that has matched its digest gets a checksum beside it, which finds later damage at a tenth
// of the cost. Without a checksum that fits, the digest decides again.
func (c *Cache) Copy(ctx context.Context, w io.Writer, blob v1.Descriptor) error {
	path, sumPath := c.path(blobDir, blob.Digest), c.path(sumDir, blob.Digest)
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return ErrMissing
	} else if err != nil {
		return unusable(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Size() != blob.Size {
		return ErrMissing
	}
	recorded, err := os.ReadFile(sumPath)
	if err != nil {
		if err := c.copyVerified(ctx, w, f, blob); !errors.Is(err, ErrMismatch) {
			return err
		}
		return ErrMissing
	}
	sum := xxhash.New()
	if err := copyHashed(ctx, w, f, blob.Size, sum); err != nil {
		return err
	}
	if string(recorded) != checksum(blob, sum) {
		_ = os.Remove(sumPath) // If it stays, the blob is fetched again, and that replaces it.
		return ErrMissing
	}
	touch(path)
	touch(sumPath)
	return nil
}

// checksum names the digest too, so that a blob and its checksum cannot pass for another's.
func checksum(blob v1.Descriptor, sum *xxhash.Digest) string {
	return blob.Digest.String() + " xxh64:" + strconv.FormatUint(sum.Sum64(), 16) + "\n"
}

// copyVerified returns ErrMismatch for other bytes than the digest's, and else records their checksum.
func (c *Cache) copyVerified(ctx context.Context, w io.Writer, r io.Reader, blob v1.Descriptor) error {
	digest, sum := sha256.New(), xxhash.New()
	if err := copyHashed(ctx, w, r, blob.Size, digest, sum); err != nil {
		return err
	}
	if oci.Hash(digest.Sum(nil)) != blob.Digest {
		return ErrMismatch
	}
	touch(c.path(blobDir, blob.Digest))
	return c.replace(c.path(sumDir, blob.Digest), []byte(checksum(blob, sum)))
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

func copyHashed(ctx context.Context, w io.Writer, r io.Reader, size int64, hashes ...hash.Hash) error {
	buf, _ := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buf)
	for left := size; left > 0; {
		n, err := io.ReadFull(r, buf[:min(left, int64(len(buf)))])
		if err != nil {
			return err
		}
		for _, h := range hashes {
			h.Write(buf[:n])
		}
		if _, err := w.Write(buf[:n]); err != nil {
			return err
		}
		if left -= int64(n); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}
