package bundle

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Limits on the head, which is read into memory.
const (
	maxFile = lock.MaxSize // each entry that is not one of upstream's documents
	maxHead = 256 << 20
)

// requireReadableHead holds the writer to the reader's limits.
func requireReadableHead(head []Entry) error {
	for _, e := range head {
		if isBeyondLimits(e.start(), e.Size, maxFile) {
			return hint.Errorf(beyondLimits, e.path, maxFile>>20, maxHead>>20).
				Hint("pack fewer images or architectures in one bundle")
		}
	}
	return nil
}

const beyondLimits = "%s is beyond the limit of %d MiB, or of %d MiB for all manifests"

func isBeyondLimits(start, size, limit int64) bool {
	return size > limit || start+size > maxHead
}

// readHead works out the bundle that the lock and the manifests in an archive make, and requires the
// archive to start as that does. So index.json and manifest.json cannot tell another tool anything else.
func readHead(ctx context.Context, a *archive) (*Bundle, error) {
	r := &headReader{archive: a, files: map[string][]byte{}}
	l, err := r.readLock()
	if err != nil {
		return nil, err
	}

	members, err := r.readMembers(ctx, l)
	if err != nil {
		return nil, err
	}

	// Only a delta may lack layers and files, and only its SHA256SUMS tells which.
	listed := pathsInSums(r.files[sumsName])
	isInBase := func(e Entry) bool { return l.Since != nil && !listed[e.path] }

	c := contents{lock: l, lockFile: r.files[lockName], members: members, isInBase: isInBase}
	if signature, isSigned := r.files[signatureName]; isSigned {
		c.sign = func([]byte) ([]byte, error) { return signature, nil }
	}

	b, err := arrange(c)
	if err != nil {
		return nil, r.damaged("%w", err)
	}
	b.archive = a
	return b, r.requireHead(b.head)
}

func pathsInSums(sums []byte) map[string]bool {
	paths := map[string]bool{}
	for line := range bytes.SplitSeq(sums, []byte("\n")) {
		_, path, _ := bytes.Cut(line, []byte("  "))
		paths[string(path)] = true
	}
	return paths
}

// headReader reads the entries before the layers, in their order, and keeps them.
type headReader struct {
	archive *archive
	entries []Entry
	files   map[string][]byte // the entries' content, by name
}

func (r *headReader) readLock() (*lock.Lock, error) {
	data, err := r.readFile(lockName)
	if err != nil {
		return nil, err
	}

	if err := refuseBinaryDelta(r.archive.name, data); err != nil {
		return nil, err
	}

	l, err := lock.Parse(r.archive.name, data)
	if _, isNewer := errors.AsType[*lock.NewerError](err); isNewer {
		return nil, err
	}
	if err != nil {
		// Parse's hints are for a file that can be edited, so only its text is kept.
		return nil, r.damaged("its lock is unreadable (%s)", err.Error())
	}
	return l, nil
}

// requireHead compares the head with what it must be, and reads those entries that are still unread.
func (r *headReader) requireHead(head []Entry) error {
	for i, want := range head {
		if i == len(r.entries) {
			if _, err := r.readFile(want.path); err != nil {
				return err
			}
		}

		got := r.entries[i]
		if got.path != want.path || !bytes.Equal(got.data, want.data) {
			return r.archive.damaged(0, got.end(), "%s does not agree with the lock and the manifests", got.path)
		}
	}

	if len(r.entries) > len(head) {
		return r.damaged("it contains %s, which no image uses", r.entries[len(head)].path)
	}
	return nil
}

// readFile reads the next entry, which must have the given name.
func (r *headReader) readFile(name string) ([]byte, error) {
	e, err := r.readEntry(maxFile, name)
	return e.data, err
}

// readEntry reads the next entry, which must have the expected name, and at most limit bytes.
func (r *headReader) readEntry(limit int64, expected string) (Entry, error) {
	start := r.last().end()
	offset := start + blockSize
	header, err := r.archive.readHeader(start)
	if err != nil {
		return Entry{}, err
	}

	_, isRepeat := r.files[header.Name]
	if isRepeat || header.Name != expected {
		return Entry{}, r.archive.damaged(start, offset, "it has the unexpected entry %q", header.Name)
	}
	if isBeyondLimits(start, header.Size, limit) {
		return Entry{}, r.archive.damaged(start, offset, beyondLimits, header.Name, limit>>20, maxHead>>20)
	}

	data := make([]byte, header.Size)
	if _, err := io.ReadFull(r.archive.section(offset, header.Size), data); err != nil {
		return Entry{}, err
	}
	e := headEntry(header.Name, data)
	e.offset = offset

	r.entries = append(r.entries, e)
	r.files[e.path] = data
	return e, r.archive.requireZeros(e.contentEnd(), e.end())
}

// last is the entry that was read last. Before the first it is the zero entry, which ends at offset 0.
func (r *headReader) last() Entry {
	if len(r.entries) == 0 {
		return Entry{}
	}
	return r.entries[len(r.entries)-1]
}

// damaged reports damage that may be anywhere in what has been read.
func (r *headReader) damaged(format string, args ...any) error {
	return r.archive.damaged(0, r.last().end(), format, args...)
}
