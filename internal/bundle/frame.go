package bundle

import (
	"archive/tar"
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// maxExtraZeros is how much a tape or `dd` may add after a bundle.
const maxExtraZeros = 16 << 20

// readHeader reads the one block before an entry. An extended header does not fit in it, and so is refused.
func (a *archive) readHeader(start int64) (*tar.Header, error) {
	end := start + blockSize
	block := make([]byte, blockSize)
	n, err := io.ReadFull(a.section(start, blockSize), block)

	// A short file of another kind is not a bundle that was cut short. Parts are a bundle by their names.
	if start == 0 && a.parts == nil && !mayStartBundle(block[:n]) {
		return nil, a.notABundle(block[:n])
	}
	if err != nil {
		return nil, err
	}

	header, err := tar.NewReader(bytes.NewReader(block)).Next()
	if err != nil {
		return nil, a.damaged(start, end, "there is no plain tar header at byte %d", start)
	}
	if !isPlainFile(header) {
		return nil, a.damaged(start, end, "%q is not a plain file as imgprep writes it", header.Name)
	}
	return header, nil
}

// hasEntry reports whether the header at an offset has a name. A stream gets those bytes back, and any error again.
func (a *archive) hasEntry(start int64, name string) bool {
	block := make([]byte, len(name)+1)
	n, _ := a.readAt(block, start)

	if !a.seekable() {
		a.stream, a.streamed = io.MultiReader(bytes.NewReader(block[:n]), a.stream), a.streamed-int64(n)
	}
	return string(block[:n]) == name+"\x00"
}

// mayStartBundle reports whether the first bytes of a tar, however few, agree with the lock's name.
func mayStartBundle(start []byte) bool {
	name := start[:min(len(start), len(lockName))]
	return strings.HasPrefix(lockName, string(name))
}

func isPlainFile(got *tar.Header) bool {
	want := tarHeader(got.Name, got.Size)
	sameKind := got.Typeflag == want.Typeflag && got.Linkname == want.Linkname
	sameOwner := got.Uid == want.Uid && got.Gid == want.Gid
	return sameKind && sameOwner && got.Mode == want.Mode && got.ModTime.Equal(want.ModTime)
}

// requireZeros checks a short range of padding.
func (a *archive) requireZeros(from, to int64) error {
	padding := make([]byte, to-from)
	if _, err := io.ReadFull(a.section(from, to-from), padding); err != nil {
		return err
	}

	if !allZeros(padding) {
		return a.damaged(from, to, "there is data in the padding at byte %d", from)
	}
	return nil
}

// requireEnd checks the trailer of a tar of the given size, and what follows. It allows more zeros, and
// nothing that another tar reader might act on.
func (a *archive) requireEnd(size int64) error {
	if err := a.requireZeros(size-trailerSize, size); err != nil {
		return err
	}

	return a.requireNothingAfter(size)
}

func (a *archive) requireNothingAfter(size int64) error {
	rest := a.stream
	if a.seekable() {
		rest = io.NewSectionReader(a.random, size, a.size-size)
	}
	extra, err := io.ReadAll(io.LimitReader(rest, maxExtraZeros+1))
	if err != nil {
		return a.damaged(size, size+1, "%w", err)
	}

	if bytes.HasPrefix(extra, []byte(signatureStart)) {
		return hint.Errorf("%s has its .sig file joined to its end", a.name).
			Hint("join only the numbered parts: `cat BUNDLE.[0-9]*`").No()
	}
	if len(extra) > maxExtraZeros || !allZeros(extra) {
		return a.damaged(size, a.size, "there is data after its end")
	}
	return nil
}

func allZeros(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}
