package delta

import (
	"archive/tar"
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/buffer"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// Binary is a binary delta to be written.
type Binary struct {
	// Packing is the layer delta: LeaveToBase has been called with Base. Without a Base, the result is a compact
	// bundle.
	Packing bundle.Packing
	Base    *Base
	// TempDir takes the plain bytes of layers, and the delta first, since parts and a reserved file need its size.
	TempDir string
	Note    func(format string, args ...any)
}

// memoryLimit has garbage collected before it adds to the buffers of a large file.
const memoryLimit = 800 << 20

type maker struct {
	Binary
	catalogue *catalogue
	plains    plains
	// unread are the base's sources that are not yet in the catalogue. used are all that the patches build on.
	unread, used []*source
}

// Write makes the delta, and writes it.
func (b Binary) Write(ctx context.Context, out bundle.Output) (bundle.Written, error) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(memoryLimit))

	layered, err := b.Packing.Arrange()
	if err != nil {
		return bundle.Written{}, err
	}
	m := &maker{Binary: b, catalogue: newCatalogue(), plains: plains{dir: b.TempDir}}
	defer m.plains.discard()

	// The first entries hold the size and the bases, so they are made last.
	body := &spool{dir: b.TempDir}
	defer body.discard()
	if err := m.writeBody(ctx, tar.NewWriter(body), layered); err != nil {
		return bundle.Written{}, err
	}
	head, err := m.head(layered)
	if err != nil {
		return bundle.Written{}, err
	}

	size := bundle.BinaryDeltaStartSize + int64(len(head)) + body.size
	out.IsPrivate = b.Packing.Lock.HasPrivateFiles()
	return out.Write(ctx, size, func(w io.Writer) error {
		start := slices.Concat(bundle.BinaryDeltaStart(size, b.Base == nil), head)
		_, err := buffer.Copy(w, io.MultiReader(bytes.NewReader(start), body.all()))
		return err
	})
}

func (m *maker) head(layered *bundle.Bundle) ([]byte, error) {
	var bases []byte
	for _, s := range m.used {
		bases = fmt.Appendln(bases, s)
	}

	var head bytes.Buffer
	w := tar.NewWriter(&head)
	err := cmp.Or(writeEntry(w, basesName, bases), writeEntry(w, headName, encoder().EncodeAll(layered.Head(), nil)),
		w.Flush())
	return head.Bytes(), err
}

func (m *maker) writeBody(ctx context.Context, out *tar.Writer, layered *bundle.Bundle) error {
	// The progress is that of the patches, and not of the downloads.
	reports := bundle.Track(m.Packing.Progress, layered.Body())
	m.Packing.Progress = nil

	return m.Packing.FetchAhead(ctx, layered, func(fill bundle.Fill) error {
		if err := m.readBase(ctx, layered); err != nil {
			return err
		}
		for i, entry := range layered.Body() {
			if err := m.add(ctx, out, entry, func(w io.Writer) error { return fill(i, w) }); err != nil {
				return fmt.Errorf("%s: %w", entry.Name, err)
			}
			reports[i](entry.Size)
		}
		return out.Close()
	})
}

func (m *maker) readBase(ctx context.Context, layered *bundle.Bundle) error {
	if m.Base == nil {
		return nil
	}
	if m.Base.bundle == nil {
		m.Note("%s is a lock, compressed or a pipe, so its layers are downloaded, and its other files not used",
			input.Name(m.Base.path))
	}

	related, others := m.Base.sourcesOf(ctx, layered)
	m.unread = others
	return m.readSources(ctx, related)
}

// readSources passes over those that are no longer to be had.
func (m *maker) readSources(ctx context.Context, sources []*source) error {
	for _, s := range sources {
		plain, err := m.plainOf(ctx, s)
		if errors.Is(err, oci.ErrNotFound) {
			continue
		}
		if err != nil {
			return err
		}

		items, err := itemsOf(ctx, s, plain)
		if err != nil {
			return err
		}
		m.catalogue.add(items...)
	}
	return nil
}

// plainOf also tells s what it is. Its bytes may be held already, for another source with the same content.
func (m *maker) plainOf(ctx context.Context, s *source) (*io.SectionReader, error) {
	plain, err := m.plains.get(s.entry.Digest, func(plain *plainBytes) error {
		blob := &spool{dir: m.TempDir}
		defer blob.discard()

		var err error
		if s.isNew {
			err = m.Packing.Fetch(ctx, oci.InOrder(blob), s.entry)
		} else if err = m.Base.copy(ctx, blob, &m.Packing, s.entry); err != nil {
			err = fmt.Errorf("the base's %s: %w", s.entry.Name, err)
		}
		if err != nil {
			return err
		}

		members, err := inflate(ctx, &plain.spool, blob.all())
		plain.isGzip = members != nil
		return err
	})
	if err != nil {
		return nil, err
	}
	s.isGzip, s.plainSize = plain.isGzip, plain.size
	return plain.all(), nil
}

// noGainError marks a reason to let an entry travel whole.
type noGainError struct{ error }

func (m *maker) add(ctx context.Context, out *tar.Writer, entry bundle.Entry, fill func(io.Writer) error) error {
	blob, patch := &spool{dir: m.TempDir}, &spool{dir: m.TempDir}
	defer blob.discard()
	defer patch.discard()
	if err := fill(blob); err != nil {
		return err
	}

	hash := sha256.New()
	hasEarlier, err := m.writePatch(ctx, io.MultiWriter(patch, hash), entry, blob.all())
	if err == nil && patch.size >= blob.size {
		err = noGainError{errors.New("a patch is no smaller")}
	}

	const worthANote = 1 << 20
	name, content := fmt.Sprintf("%s%x", patchPrefix, hash.Sum(nil)), patch
	switch _, isNoGain := errors.AsType[noGainError](err); {
	case isNoGain && hasEarlier && entry.Size >= worthANote:
		m.Note("%s of %s is packed whole, not as a patch: %s", phrase.Size(entry.Size), entry.Name, err)
		fallthrough
	case isNoGain:
		name, content = wholePrefix+entry.Digest.Hex, blob
	case err != nil:
		return err
	}

	if err := writeHeader(out, name, content.size); err != nil {
		return err
	}
	_, err = buffer.Copy(out, content.all())
	return err
}

// writePatch writes one that is known to give the blob again. One core takes the files, and another the compression.
func (m *maker) writePatch(
	ctx context.Context, w io.Writer, entry bundle.Entry, blob *io.SectionReader,
) (hasEarlier bool, err error) {
	plain := &plainBytes{spool: spool{dir: m.TempDir}}
	wrapping, segments := &spool{dir: m.TempDir}, &spool{dir: m.TempDir}
	defer wrapping.discard()
	defer segments.discard()
	defer m.plains.put(entry.Digest, plain) // Until then, it must not be dropped.

	members, err := inflate(ctx, &plain.spool, blob)
	if err != nil {
		return false, err
	}
	plain.isGzip = members != nil
	own := &source{entry: entry, isNew: true, isGzip: plain.isGzip, plainSize: plain.size}
	buffered := bufio.NewWriter(segments)
	s := &segmenter{maker: m, out: buffered, own: own, plain: plain.all()}

	var group errgroup.Group
	if own.isGzip {
		group.Go(func() error { return provenWrapping(ctx, wrapping, entry, blob, plain.all(), members) })
	}
	items, err := itemsOf(ctx, own, s.plain)
	if err == nil {
		err = s.write(ctx, items)
	}
	if err = cmp.Or(err, buffered.Flush(), group.Wait()); err != nil {
		return s.usesBase, err
	}

	var flags int64
	if s.usesOwn {
		flags = buildsOnItself
	}
	if err := writeNumbers(w, flags, wrapping.size); err != nil {
		return false, err
	}
	_, err = buffer.Copy(w, io.MultiReader(wrapping.all(), segments.all()))
	return s.usesBase, err
}

// wrappingEncoders are kept, since their tables take longer to make than a small wrapping.
var wrappingEncoders = sync.Pool{New: func() any { return newEncoder() }}

func provenWrapping(
	ctx context.Context, to *spool, entry bundle.Entry, blob, plain *io.SectionReader, members []member,
) error {
	out := &recordingWriter{ctx: ctx, to: to}
	packer := wrappingEncoders.Get().(*zstd.Encoder)
	defer wrappingEncoders.Put(packer)
	packer.Reset(out)
	err := cmp.Or(writeWrapping(ctx, packer, blob, plain, members), packer.Close())

	if err == nil {
		rebuilt := oci.NewVerifier(entry.Descriptor)
		err = cmp.Or(unpackAndRewrap(&recordingWriter{ctx: ctx, to: rebuilt}, to.all(), plain), rebuilt.Close())
	}
	if err != nil {
		return cmp.Or[error](out.err, ctx.Err(), noGainError{errors.New("its compression cannot be reproduced")})
	}
	return nil
}
