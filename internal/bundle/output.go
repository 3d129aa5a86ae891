package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/imgprep/imgprep/internal/atomicfile"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/parallel"
)

// output is a bundle being written, as one file or as parts.
type output struct {
	path           string
	files          []*atomicfile.File
	names          []string
	size, partSize int64
	split          bool
}

func createOutput(path string, size, partSize int64) (*output, error) {
	out := &output{path: path, names: []string{path}, size: size, partSize: size, split: partSize > 0}
	if out.split {
		if partSize == 4<<30 {
			partSize -= block // FAT32, the usual reason for this size, holds one byte less.
		}
		count := (size + partSize - 1) / partSize
		if count > maxParts {
			return nil, hint.Errorf("the bundle would have %d parts, and the limit is %d", count, maxParts).Hint("give a larger --split")
		}
		out.names, out.partSize = nil, partSize
		for i := range int(count) {
			out.names = append(out.names, partName(path, i))
		}
	}
	for i, name := range out.names {
		f, err := atomicfile.Create(name)
		if err == nil {
			out.files = append(out.files, f)
			err = f.Reserve(min(out.partSize, size-int64(i)*out.partSize))
		}
		if err != nil {
			out.discard()
			return nil, err
		}
	}
	return out, nil
}

// each calls do for every file that a stretch of the bundle falls in.
func (o *output) each(off, n int64, do func(f *atomicfile.File, at, n int64) error) error {
	for n > 0 {
		at := off % o.partSize
		here := min(n, o.partSize-at)
		if err := do(o.files[off/o.partSize], at, here); err != nil {
			return err
		}
		off, n = off+here, n-here
	}
	return nil
}

func (o *output) WriteAt(p []byte, off int64) (written int, err error) {
	err = o.each(off, int64(len(p)), func(f *atomicfile.File, at, n int64) error {
		m, err := f.WriteAt(p[written:written+int(n)], at)
		written += m
		return err
	})
	return written, err
}

// flusher writes one layer, and sends it to the disk as it goes.
type flusher struct {
	out           *output
	base, flushed int64
}

func (f *flusher) WriteAt(p []byte, off int64) (int, error) {
	const step = 2 << 20
	n, err := f.out.WriteAt(p, f.base+off)
	if end := off + int64(n); err == nil && end-f.flushed >= step {
		err = f.out.each(f.base+f.flushed, end-f.flushed, func(file *atomicfile.File, at, n int64) error {
			file.Flush(at, n)
			return nil
		})
		f.flushed = end
	}
	return n, err
}

func (o *output) discard() {
	for _, f := range o.files {
		f.Discard()
	}
}

// commit renames no part before all are on the disk, and then removes what is left of an earlier
// bundle of this name, which would be mistaken for this one.
func (o *output) commit(ctx context.Context) ([]string, error) {
	var stale []string
	if o.split {
		if err := o.writePartSums(ctx); err != nil {
			return nil, err
		}
		stale = append(stale, o.path)
		for i := len(o.files); i < maxParts; i++ {
			stale = append(stale, partName(o.path, i))
		}
	}
	for _, f := range o.files {
		if err := f.Commit(); err != nil {
			return nil, err
		}
	}
	for _, name := range stale {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return o.names, nil
}

func (o *output) writePartSums(ctx context.Context) error {
	lines := make([]string, len(o.files))
	err := errors.Join(parallel.Each(ctx, len(o.files), runtime.NumCPU(), func(i int) error {
		sum, err := hashOf(io.NewSectionReader(o.files[i], 0, o.partSize))
		lines[i] = fmt.Sprintf("%s  %s\n", sum.Hex, filepath.Base(o.names[i]))
		return errors.Join(err, o.files[i].Sync())
	})...)
	if err != nil {
		return err
	}
	return atomicfile.Write(partSumsName(o.path), []byte(strings.Join(lines, "")))
}
