package delta

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/klauspost/compress/gzip"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/buffer"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/parallel"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// Rebuilder makes a whole bundle of a delta and its base.
type Rebuilder struct {
	// Whole is the head of the result.
	Whole *bundle.Bundle
	// TempDir takes the plain bytes of one of the base's layers at a time.
	TempDir  string
	Progress progress.Tracker

	temp  *atomicfile.File
	delta *Delta
	base  *bundle.Bundle
	// inDelta has the entries that the delta holds.
	inDelta map[bundle.EntryKey]bundle.Entry
}

// NewRebuilder checks that the base has all that the delta needs of it, and that this is intact.
func NewRebuilder(ctx context.Context, d *Delta, base *bundle.Bundle) (*Rebuilder, error) {
	if !base.Seekable() {
		return nil, hint.Errorf("rebuild must read %s more than once, and it is compressed or a pipe", base.Name()).
			Hint("decompress it into a file first")
	}
	whole, err := d.Layered.Whole()
	if err != nil {
		return nil, err
	}
	if err := whole.CheckSignature(nil); err != nil {
		return nil, err
	}

	r := &Rebuilder{Whole: whole, delta: d, base: base, inDelta: map[bundle.EntryKey]bundle.Entry{}}
	for _, entry := range d.Layered.Body() {
		r.inDelta[entry.Key()] = entry
	}

	if err := base.CheckFrame(); err != nil {
		return nil, err
	}
	return r, r.checkBase(ctx)
}

func (r *Rebuilder) checkBase(ctx context.Context) error {
	var wanted []bundle.Entry
	for _, entry := range r.Whole.Body() {
		if _, isInDelta := r.inDelta[entry.Key()]; !isInDelta {
			wanted = append(wanted, entry)
		}
	}
	for _, digest := range r.delta.bases {
		wanted = append(wanted, bundle.Entry{Descriptor: v1.Descriptor{Digest: digest}, Name: "an earlier version"})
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

// Write writes the whole bundle. After an error, what was written lacks its end, so no reader takes it for one.
func (r *Rebuilder) Write(ctx context.Context, w io.Writer) error {
	if r.delta.binary != nil {
		temp, err := atomicfile.Scratch(r.TempDir)
		if err != nil {
			return err
		}
		defer temp.Discard()
		r.temp = temp
	}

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
		err = r.writeEntry(ctx, w, entry)
	}
	return err
}

func (r *Rebuilder) writeEntry(ctx context.Context, w io.Writer, entry bundle.Entry) error {
	header, err := r.delta.entries.Next()
	if err != nil {
		return err
	}
	if header.Name == wholePrefix+entry.Digest.Hex {
		_, err := buffer.Copy(w, r.delta.entries)
		return err
	}

	hex, isPatch := strings.CutPrefix(header.Name, patchPrefix)
	base, isInBase := r.base.Section(v1.Hash{Algorithm: "sha256", Hex: hex})
	if !isPatch || (!isInBase && hex != noBase) || entry.Size > maxPlain {
		return fmt.Errorf("it holds %.100q, which does not belong there", header.Name)
	}

	collectAfter(header.Size)
	patch, err := r.delta.readContent(header, maxPatch)
	if err != nil {
		return err
	}
	if hex == noBase {
		return applyPatch(ctx, w, patch, io.NewSectionReader(strings.NewReader(""), 0, 0))
	}
	plain, err := r.plainOf(base)
	if err != nil {
		return err
	}
	return applyPatch(ctx, w, patch, plain)
}

// plainOf decompresses one of the base's entries into the temporary file, so that it takes no memory.
func (r *Rebuilder) plainOf(section *io.SectionReader) (*io.SectionReader, error) {
	if !isGzip(section) {
		return section, nil
	}

	reader, err := gzip.NewReader(bufio.NewReaderSize(section, 64<<10))
	if err != nil {
		return nil, err
	}
	reader.Multistream(false)

	size, err := buffer.Copy(io.NewOffsetWriter(r.temp.File, 0), io.LimitReader(reader, maxPlain))
	return io.NewSectionReader(r.temp, 0, size), err
}

func isGzip(blob io.ReaderAt) bool {
	magic := make([]byte, 2)
	_, _ = blob.ReadAt(magic, 0) // A shorter blob is none.
	return string(magic) == "\x1f\x8b"
}
