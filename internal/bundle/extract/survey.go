package extract

// This file compares the directory with the bundle, before anything is written.

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// finding is what the directory has at a file's path.
type finding int

const (
	absent finding = iota
	same
	exposed   // It is the same, but other users may read it, and it is private.
	otherMode // It has the content, and another run bit, or a setuid or setgid bit.
	different
)

func (e *extraction) survey(ctx context.Context, b *bundle.Bundle) error {
	const namesShown = 5

	held := map[string]bool{}
	for _, file := range b.HeldFiles() {
		held[file.Name] = true
	}

	var differing []string
	for _, file := range b.Lock.Files {
		found, err := e.find(file)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}

		switch {
		case found == exposed:
			e.exposed = append(e.exposed, file.Path)
			fallthrough
		case found == same:
			e.result.Unchanged = append(e.result.Unchanged, file.Path)
		case !held[file.Name()]:
			e.result.InBase = append(e.result.InBase, file.Path)
		case found == different && !e.Force:
			differing = append(differing, e.pathOf(file.Path))
		default:
			e.result.Written = append(e.result.Written, file.Path)
			e.wanted[file.Path] = true
		}
	}

	if len(differing) > 0 {
		return hint.Errorf("other files are there already: %s", phrase.Some(differing, namesShown)).
			Hint("give --force to replace them, or -o another directory").No()
	}
	return nil
}

func (e *extraction) find(file lock.File) (finding, error) {
	info, err := e.lstatEachPart(file.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return absent, nil
	}
	if err != nil {
		return absent, err
	}

	isInput := func(path string) bool { return input.SameFile(path, e.pathOf(file.Path)) }
	switch {
	case slices.ContainsFunc(e.Inputs, isInput):
		return absent, hint.Errorf("%s is an input of this command, and would be replaced", e.pathOf(file.Path)).
			Hint("give -o another directory")
	case info.Size() != file.Size || !e.hasContent(file):
		return different, nil
	case file.Executable != (info.Mode()&0o100 != 0) || info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0:
		return otherMode, nil
	case file.IsPrivate && info.Mode()&0o077 != 0:
		return exposed, nil
	default:
		return same, nil
	}
}

// lstatEachPart requires a plain file below plain directories.
func (e *extraction) lstatEachPart(file string) (info fs.FileInfo, err error) {
	for end := 1; end <= len(file); end++ {
		isLast := end == len(file)
		if !isLast && file[end] != '/' {
			continue
		}

		part := file[:end]
		if info, err = e.root.Lstat(part); err != nil {
			return nil, err
		}

		hasItsKind := (isLast && info.Mode().IsRegular()) || (!isLast && info.IsDir())
		switch {
		case info.Mode()&fs.ModeSymlink != 0:
			return nil, hint.Errorf("%s is a symbolic link, and extract does not follow links", e.pathOf(part)).
				Hint("remove it, or give -o another directory")
		case !hasItsKind:
			return nil, hint.Errorf("%s is in the way of the file %s", e.pathOf(part), file).
				Hint("remove it, or give -o another directory")
		}
	}
	return info, nil
}

// hasContent is false for a file that cannot be read.
func (e *extraction) hasContent(file lock.File) bool {
	content, err := e.root.Open(file.Path)
	if err != nil {
		return false
	}
	defer content.Close()

	digest, _, err := v1.SHA256(content)
	return err == nil && digest == file.Digest
}
