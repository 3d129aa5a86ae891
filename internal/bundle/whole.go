package bundle

// This file leads from a delta to the bundle that pack would have written without --since.

import (
	"bytes"

	"github.com/imgprep/imgprep/internal/lock"
)

// Whole returns the head of the bundle that a delta is made from. It is signed if the delta's lock has its signature.
func (b *Bundle) Whole() (*Bundle, error) {
	whole := b.Lock.AsWhole()

	// The text is cut, since another release may write the same lock in another way.
	text := b.head[0].data
	cut := bytes.LastIndex(text, []byte("\nsince:"))
	if cut < 0 {
		return nil, b.archive.damaged(0, 1, "its lock lacks the fields that end a delta's lock")
	}

	c := contents{lock: whole, lockFile: text[:cut+1], members: b.Members, isInBase: func(Entry) bool { return false }}
	if signature := b.Lock.WholeSignature; signature != "" {
		c.sign = func([]byte) ([]byte, error) { return []byte(signature), nil }
	}

	arranged, err := arrange(c)
	if err != nil {
		return nil, b.archive.damaged(0, 1, "%w", err)
	}
	arranged.archive = &archive{name: b.Name(), beside: b.beside()}
	return arranged, nil
}

// LeaveToBase makes the bundle a delta, without the layers and files of a base. It returns the size of the whole.
func (p *Packing) LeaveToBase(base *lock.Lock, images []lock.Member) (wholeSize int64, err error) {
	whole, err := p.Arrange()
	if err != nil {
		return 0, err
	}

	p.Lock.Since, p.Lock.Base = base.AsBase(), []lock.Identity{base.Identity()}
	p.Lock.WholeSignature = string(whole.signature)
	p.Omit = KeysOf(images, base.Files)
	return whole.size, nil
}

// KeysOf returns the keys of all layers and files. A delta leaves a file to its base only if that has it at the same
// path, since extract has no other place to find it.
func KeysOf(images []lock.Member, files []lock.File) map[EntryKey]bool {
	keys := map[EntryKey]bool{}
	for _, e := range append(layerEntries(images), fileEntries(files)...) {
		keys[e.Key()] = true
	}
	return keys
}
