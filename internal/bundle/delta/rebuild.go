package delta

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"runtime"
	"runtime/debug"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/gzip"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/buffer"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/parallel"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// Rebuilder makes a whole bundle of a delta and its base.
type Rebuilder struct {
	// Whole is the head of the result.
	Whole *bundle.Bundle
	// TempDir takes the plain bytes of the layers that the patches build on.
	TempDir  string
	Progress progress.Tracker

	// temp has the new layers and files that later ones build on, and kept has their places there.
	temp   spool
	kept   map[v1.Hash]span
	plains plains

	delta *Delta
	base  *bundle.Bundle
	// inDelta has the entries that the delta holds.
	inDelta map[bundle.EntryKey]bundle.Entry
}

// NewRebuilder checks that the base has all that the delta needs of it, and that this is intact. A compact bundle needs
// none.
func NewRebuilder(ctx context.Context, d *Delta, base *bundle.Bundle) (*Rebuilder, error) {
	r := &Rebuilder{Whole: d.Layered, delta: d, inDelta: map[bundle.EntryKey]bundle.Entry{}, kept: map[v1.Hash]span{}}
	for _, entry := range d.Layered.Body() {
		r.inDelta[entry.Key()] = entry
	}
	for _, source := range d.bases {
		if entry, isNew := d.Layered.Find(source.entry.Digest); isNew && entry.Size > 0 && d.binary.Version > 1 {
			r.kept[entry.Digest] = span{}
		}
	}

	switch {
	case d.IsCompact():
		return r, nil
	case base == nil:
		return nil, hint.Errorf("%s is a delta, and needs its base", d.Layered.Name()).
			Hint("give --base %s", d.Layered.Lock.DescribeBase())
	case !base.Seekable():
		return nil, hint.Errorf("rebuild must read %s more than once, and it is compressed or a pipe", base.Name()).
			Hint("decompress it into a file first")
	}

	var err error
	if r.Whole, err = d.Layered.Whole(); err != nil {
		return nil, err
	}
	if err := cmp.Or(r.Whole.CheckSignature(nil), base.CheckFrame()); err != nil {
		return nil, err
	}
	r.base = base
	return r, r.checkBase(ctx)
}

func (r *Rebuilder) checkBase(ctx context.Context) error {
	var wanted []bundle.Entry
	for _, entry := range r.Whole.Body() {
		if _, isInDelta := r.inDelta[entry.Key()]; !isInDelta {
			wanted = append(wanted, entry)
		}
	}
	for _, source := range r.delta.bases {
		_, isInDelta := r.kept[source.entry.Digest]
		if _, isInBase := r.base.Find(source.entry.Digest); isInBase || !isInDelta {
			wanted = append(wanted, source.asEarlierVersion())
		}
	}

	var needed []bundle.Entry
	seen := map[v1.Hash]bool{}
	for _, want := range wanted {
		entry, isThere := r.base.Find(want.Digest)
		if !isThere {
			return r.wrongBase(want)
		}
		if !seen[entry.Digest] {
			seen[entry.Digest] = true
			needed = append(needed, entry)
		}
	}

	errs := parallel.Each(ctx, len(needed), runtime.NumCPU(), func(i int) error {
		_, err := buffer.Copy(io.Discard, r.base.Content(needed[i]))
		return err
	})
	return cmp.Or(append(errs, ctx.Err())...)
}

func (r *Rebuilder) wrongBase(lacking bundle.Entry) error {
	err := hint.Errorf("%s is not the base of %s: it is %s, for %s, and lacks %.19s of %s",
		r.base.Name(), r.delta.Layered.Name(), r.base.Lock.Identity(), r.base.Lock.Subject(),
		lacking.Digest, lacking.Name)
	if r.base.Lock.Since != nil {
		return err.Hint("it is a delta itself; rebuild it first").No()
	}
	return err.Hint("give --base %s", r.delta.Layered.Lock.DescribeBase()).No()
}

// rebuildMemory has garbage collected before it adds to the buffers of a large file.
const rebuildMemory = 340 << 20

// Write writes the whole bundle. After an error, what was written lacks its end, so no reader takes it for one.
func (r *Rebuilder) Write(ctx context.Context, w io.Writer) error {
	r.temp.dir, r.plains.dir = r.TempDir, r.TempDir
	defer r.temp.discard()
	defer r.plains.discard()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(rebuildMemory))

	out := &recordingWriter{ctx: ctx, to: w}
	reports := bundle.Track(r.Progress, r.Whole.Body())
	err := r.Whole.WriteWith(out, func(i int, w io.Writer) error {
		entry := r.Whole.Body()[i]
		verifier := oci.NewVerifier(entry.Descriptor)
		err := r.writeContent(ctx, io.MultiWriter(verifier, progress.NewWriter(w, reports[i])), entry)
		return lock.About(entry.Name, cmp.Or(err, verifier.Close()))
	})

	switch {
	case out.err != nil:
		return out.err
	case err != nil:
		return r.delta.blame(err)
	default:
		return nil
	}
}

// recordingWriter tells a failure to write from damage in what is read. It also ends with its context.
type recordingWriter struct {
	ctx context.Context
	to  io.Writer
	err error
}

func (w *recordingWriter) Write(p []byte) (n int, err error) {
	n, w.err = w.to.Write(p)
	w.err = cmp.Or(w.err, w.ctx.Err())
	return n, w.err
}

func (r *Rebuilder) writeContent(ctx context.Context, w io.Writer, entry bundle.Entry) (err error) {
	switch held, isInDelta := r.inDelta[entry.Key()]; {
	case !isInDelta:
		held, _ = r.base.Find(entry.Digest) // checkBase has found it.
		_, err = buffer.Copy(w, r.base.Content(held))
	case r.delta.entries == nil:
		_, err = buffer.Copy(w, r.delta.Layered.Content(held))
	default:
		err = r.writeAndKeep(ctx, w, entry)
	}
	return err
}

func (r *Rebuilder) writeAndKeep(ctx context.Context, w io.Writer, entry bundle.Entry) error {
	if _, isBuiltOn := r.kept[entry.Digest]; !isBuiltOn {
		return r.writeEntry(ctx, w, entry)
	}
	start := r.temp.size
	err := r.writeEntry(ctx, io.MultiWriter(w, &r.temp), entry)
	r.kept[entry.Digest] = span{start: start, end: r.temp.size}
	return err
}

func (r *Rebuilder) writeEntry(ctx context.Context, w io.Writer, entry bundle.Entry) error {
	header, err := r.delta.entries.Next()
	switch {
	case err != nil:
		return err
	case header.Name == wholePrefix+entry.Digest.Hex:
		_, err := buffer.Copy(w, r.delta.entries)
		return err
	case !strings.HasPrefix(header.Name, patchPrefix):
		return misplaced(header)
	case r.delta.binary.Version == 1:
		return r.writeVersion1(ctx, w, header)
	}

	// w may add to r.temp while the patch reads it.
	earlier, hash := r.temp.all(), sha256.New()
	plainOf := func(number int64) (*io.SectionReader, error) { return r.plainOf(ctx, number, earlier) }
	patch := applier{segments: bufio.NewReader(io.TeeReader(r.delta.entries, hash)), plainOf: plainOf}
	if err := applyPatch(ctx, w, patch, r.TempDir); err != nil {
		return err
	}
	return requireName(header, hash)
}

// plainOf decompresses a source into a temporary file, so that it takes no memory.
func (r *Rebuilder) plainOf(ctx context.Context, number int64, earlier io.ReaderAt) (*io.SectionReader, error) {
	if number > int64(len(r.delta.bases)) {
		return nil, errMalformed
	}
	source := r.delta.bases[number-1]
	blob, err := r.blobOf(source, earlier)
	if err != nil || !source.isGzip {
		return blob, err
	}

	plain, err := r.plains.get(source.entry.Digest, func(plain *plainBytes) error {
		reader, err := gzip.NewReader(bufio.NewReaderSize(blob, readSize))
		if err == nil {
			_, err = buffer.Copy(&recordingWriter{ctx: ctx, to: plain}, io.LimitReader(reader, source.plainSize))
		}
		if plain.size == source.plainSize { // Other bytes may follow the last stream.
			return nil
		}
		return cmp.Or(err, errMalformed)
	})
	if err != nil {
		return nil, err
	}
	return plain.all(), nil
}

// blobOf finds a source in the base, or else among the entries that were written earlier. The same content may be in
// the base, and under another path later in the delta: only now does it show that a base without it is the wrong one.
func (r *Rebuilder) blobOf(s *source, earlier io.ReaderAt) (*io.SectionReader, error) {
	if r.base != nil {
		if section, isInBase := r.base.Section(s.entry.Digest); isInBase {
			return section, nil
		}
	}

	switch kept := r.kept[s.entry.Digest]; {
	case kept.end > 0:
		return io.NewSectionReader(earlier, kept.start, kept.end-kept.start), nil
	case r.base != nil:
		return nil, r.wrongBase(s.asEarlierVersion())
	default:
		return nil, errMalformed
	}
}
