// Package ledger remembers which names imgprep made, for runtimes that cannot label a name.
package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/imgprep/imgprep/internal/atomicfile"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/runtime"
)

// DefaultDir is where ledgers are kept.
const DefaultDir = "/var/lib/imgprep"

// Lookup finds an image on the node by name.
type Lookup func(ctx context.Context, name string) (*node.StoredImage, error)

// Ledger is one runtime's file.
type Ledger struct {
	path   string
	lookup Lookup
}

type file struct {
	FormatVersion int               `json:"formatVersion"`
	IDs           map[string]string `json:"ids"` // by name
}

// New returns a runtime's ledger in dir.
func New(dir, runtime string, lookup Lookup) Ledger {
	return Ledger{filepath.Join(dir, runtime+".json"), lookup}
}

func (l Ledger) read() (file, error) {
	f := file{1, map[string]string{}}
	data, err := os.ReadFile(l.path)
	if err == nil {
		err = json.Unmarshal(data, &f)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) || f.IDs == nil {
		return f, hint.Errorf("cannot read the record of loaded images in %s", l.path).Hint("run as root, or remove the file; prune then leaves those images alone")
	}
	return f, nil
}

func (l Ledger) update(ctx context.Context, change func(ids map[string]string) error) error {
	turn := flock.New(l.path + ".lock")
	err := os.MkdirAll(filepath.Dir(l.path), 0o755)
	if err == nil {
		_, err = turn.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return hint.Errorf("cannot record the loaded images: %w", err).Hint("run as root, or give --state-dir a folder that you may write to")
	}
	defer turn.Close()
	f, err := l.read()
	if err == nil {
		err = change(f.IDs)
	}
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(l.path, data)
}

// Claim records the names that are about to be made. It comes before the load, so that a killed
// load leaves no image unrecorded. A name that someone else made stays theirs.
func (l Ledger) Claim(ctx context.Context, images []runtime.Import) error {
	return l.update(ctx, func(ids map[string]string) error {
		for _, img := range images {
			there, err := l.lookup(ctx, img.Name())
			if err != nil {
				return err
			}
			if there == nil || there.ID == ids[img.Name()] {
				ids[img.Name()] = img.Config.Digest.Hex
			}
		}
		return nil
	})
}

// Owned returns the recorded names that still point at what was loaded, and that no container uses.
func (l Ledger) Loaded(ctx context.Context, containers []node.Container) (loaded []runtime.OwnedName, err error) {
	f, err := l.read()
	if err != nil {
		return nil, err
	}
	for name, id := range f.IDs {
		there, err := l.lookup(ctx, name)
		if err != nil {
			return nil, err
		}
		uses := func(c node.Container) bool { return c.ImageID == id || slices.Contains(there.Names, c.Image) }
		if there != nil && there.ID == id && !slices.ContainsFunc(containers, uses) {
			loaded = append(loaded, runtime.OwnedName{Name: name, ID: id})
		}
	}
	return loaded, nil
}

// Remove removes names from the node, and then from the record.
func (l Ledger) Unload(ctx context.Context, names []runtime.OwnedName, remove func(name string) error) error {
	return l.update(ctx, func(ids map[string]string) error {
		for _, loaded := range names {
			if err := remove(loaded.Name); err != nil {
				return err
			}
			delete(ids, loaded.Name)
		}
		return nil
	})
}
