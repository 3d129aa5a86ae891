package bundle

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/ref"
)

// Limits on what is read into memory: all that comes before the first layer.
const (
	maxFile = lock.MaxSize
	maxHead = 256 << 20
)

// Bundle is a bundle whose head has been read and checked.
type Bundle struct {
	Lock   *lock.Lock
	Images []Member

	in              *archive
	layout          *layout
	layers          map[v1.Hash]entry
	sums, signature []byte
}

// Open reads the head of the bundle at path: a file, the parts of one, or "-". It may be compressed.
func Open(ctx context.Context, from *input.Reader, path string) (*Bundle, error) {
	in, err := openArchive(from, path)
	var b *Bundle
	if err == nil {
		b, err = readHead(ctx, in)
	}
	if err != nil && in != nil {
		_ = in.close()
	}
	return b, err
}

// Close releases the bundle's files.
func (b *Bundle) Close() error { return b.in.close() }

// Name is what messages call the bundle.
func (b *Bundle) Name() string { return b.in.name }

// Size is the length of the whole tar.
func (b *Bundle) Size() int64 { return b.layout.size }

// Seekable reports whether layers can be read in any order, and more than once.
func (b *Bundle) Seekable() bool { return b.in.random != nil }

// Holds reports whether a layer is in the bundle. Only a delta lacks some.
func (b *Bundle) Holds(layer v1.Hash) bool {
	_, ok := b.layers[layer]
	return ok
}

// headReader reads the entries before the layers, and is the source for their walk.
type headReader struct {
	in      *archive
	entries []entry
	listed  map[string]bool // the names in SHA256SUMS
	byName  map[string][]byte
	failed  bool // the input itself, and not a document in it
}

func readHead(ctx context.Context, in *archive) (*Bundle, error) {
	r := &headReader{in: in, listed: map[string]bool{}, byName: map[string][]byte{}}
	lockFile, err := r.file(lock.FileName)
	if err != nil {
		return nil, err
	}
	b := &Bundle{in: in, layers: map[v1.Hash]entry{}}
	if b.Lock, err = lock.Parse(in.name, lockFile); err != nil {
		if _, newer := errors.AsType[*lock.NewerError](err); newer {
			return nil, err
		}
		return nil, in.damaged(0, r.pos(), "its lock is unreadable (%s)", err.Error())
	}
	for _, name := range []string{layoutName, indexName, dockerName, sumsName} {
		if b.sums, err = r.file(name); err != nil {
			return nil, err
		}
	}
	for line := range bytes.Lines(b.sums) {
		_, name, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\n")), []byte("  "))
		r.listed[string(name)] = true
	}
	for _, locked := range b.Lock.Images {
		img, err := ReadMember(ctx, r, locked)
		if r.failed {
			return nil, err
		} else if err != nil {
			return nil, in.damaged(0, r.pos(), "%s: %s", locked.Name, err.Error())
		}
		b.Images = append(b.Images, img)
	}
	return b, r.finish(b, lockFile)
}

// finish works out the bundle that this lock and these manifests make, and requires what was read
// to be its start. So index.json and manifest.json cannot tell another tool anything else.
func (r *headReader) finish(b *Bundle, lockFile []byte) (err error) {
	var sign func([]byte) ([]byte, error)
	if b.signature = r.byName[signatureName]; b.signature != nil {
		sign = func([]byte) ([]byte, error) { return b.signature, nil }
	}
	holds := func(layer v1.Hash) bool { return b.Lock.Since == nil || r.listed[blobName(layer)] }
	if b.layout, err = arrange(lockFile, b.Images, holds, sign); err != nil {
		return r.in.damaged(0, r.pos(), "%w", err)
	}
	for i, want := range b.layout.head {
		if i == len(r.entries) {
			if _, err := r.file(want.name); err != nil {
				return err
			}
		}
		if got := r.entries[i]; got.name != want.name || !bytes.Equal(got.data, want.data) {
			return r.in.damaged(0, got.end(), "%s does not agree with the lock and the manifests", got.name)
		}
	}
	if len(r.entries) > len(b.layout.head) {
		return r.in.damaged(0, r.pos(), "it holds %s, which no image uses", r.entries[len(b.layout.head)].name)
	}
	for _, e := range b.layout.layers {
		b.layers[e.blob.Digest] = e
	}
	return nil
}

func (r *headReader) pos() int64 {
	if len(r.entries) == 0 {
		return 0
	}
	return r.entries[len(r.entries)-1].end()
}

// file reads the next entry, which must have the given name.
func (r *headReader) file(name string) ([]byte, error) {
	e, err := r.next(maxFile, func(got string) bool { return got == name })
	return e.data, err
}

func (r *headReader) next(limit int64, expected func(name string) bool) (e entry, err error) {
	defer func() { r.failed = r.failed || err != nil }()
	at := r.pos()
	h, err := r.in.header(at)
	switch {
	case err != nil:
		return e, err
	case !expected(h.Name) || r.byName[h.Name] != nil:
		return e, r.in.damaged(at, at+block, "it holds %q, which does not belong there", h.Name)
	case h.Size > limit || at+h.Size > maxHead:
		return e, r.in.damaged(at, at+block, "%s is beyond the limit of %d MiB, or of %d MiB for all manifests", h.Name, limit>>20, maxHead>>20)
	}
	data := make([]byte, h.Size)
	if _, err := io.ReadFull(r.in.section(at+block, h.Size), data); err != nil {
		return e, err
	}
	e = fileEntry(h.Name, data)
	e.offset = at + block
	r.entries, r.byName[e.name] = append(r.entries, e), data
	return e, r.in.zeros(e.offset+h.Size, e.end())
}

// Manifest implements oci.Source. Documents are stored in the order of the walk, so one that has
// not been read yet is the next entry.
func (r *headReader) Manifest(_ context.Context, _ ref.Name, digest v1.Hash) ([]byte, error) {
	name := blobName(digest)
	for r.byName[name] == nil {
		signatureMayFollow := r.entries[len(r.entries)-1].name == sumsName
		e, err := r.next(oci.MaxDocument, func(got string) bool { return got == name || got == signatureName && signatureMayFollow })
		if err != nil {
			return nil, err
		}
		if e.name == name && e.blob.Digest != digest {
			r.failed = true
			return nil, r.in.damaged(e.offset, e.end(), "%s does not match its digest", name)
		}
	}
	return r.byName[name], nil
}

// Config implements oci.Source.
func (r *headReader) Config(ctx context.Context, name ref.Name, config v1.Descriptor) ([]byte, error) {
	return r.Manifest(ctx, name, config.Digest)
}

// header reads the one block before an entry. An extended header does not fit in it, and so is refused.
func (in *archive) header(at int64) (*tar.Header, error) {
	raw := make([]byte, block)
	n, err := io.ReadFull(in.section(at, block), raw)
	if have := min(n, len(lock.FileName)); at == 0 && in.parts == nil && string(raw[:have]) != lock.FileName[:have] {
		return nil, hint.Errorf("%s is not an imgprep bundle, or its start is damaged: it does not begin with %s", in.name, lock.FileName).
			Hint("make a bundle with `imgprep pack`; a tar that was unpacked and made again is no longer one").No()
	}
	if err != nil {
		return nil, err
	}
	h, err := tar.NewReader(bytes.NewReader(raw)).Next()
	if err != nil {
		return nil, in.damaged(at, at+block, "there is no plain tar header at byte %d", at)
	}
	want := tarHeader(h.Name, h.Size)
	if h.Typeflag != want.Typeflag || h.Mode != want.Mode || h.Linkname != "" || h.Uid != 0 || h.Gid != 0 || !h.ModTime.Equal(want.ModTime) {
		return nil, in.damaged(at, at+block, "%q is not a plain file as imgprep writes it", h.Name)
	}
	return h, nil
}

// zeros checks a short stretch of padding.
func (in *archive) zeros(from, to int64) error {
	pad := make([]byte, to-from)
	if _, err := io.ReadFull(in.section(from, to-from), pad); err != nil {
		return err
	}
	if slices.ContainsFunc(pad, func(b byte) bool { return b != 0 }) {
		return in.damaged(from, to, "there is data in the padding at byte %d", from)
	}
	return nil
}
