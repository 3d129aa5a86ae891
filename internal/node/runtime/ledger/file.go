package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

const (
	formatVersion  = 1
	lockRetryDelay = 20 * time.Millisecond
)

// file is a ledger on disk. Its format is released: every version of imgprep on a node shares the file.
type file struct {
	FormatVersion int               `json:"formatVersion"`
	IDs           map[string]string `json:"ids"` // image IDs in hex, by name
	// Bundles is as in runtime.Claim, by name.
	Bundles map[string]map[string]int `json:"bundles,omitempty"`
}

// read returns an empty record if there is no file yet.
func (l Ledger) read() (file, error) {
	record := file{FormatVersion: formatVersion, IDs: map[string]string{}, Bundles: map[string]map[string]int{}}

	data, err := os.ReadFile(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	}
	if err != nil {
		return file{}, l.unreadable()
	}

	if err := json.Unmarshal(data, &record); err != nil || record.IDs == nil || record.Bundles == nil {
		return file{}, l.unreadable()
	}
	return record, nil
}

func (l Ledger) unreadable() error {
	return hint.Errorf("cannot read the record of loaded images in %s", l.path).
		Hint("run as root, or remove the file; prune then leaves those images alone")
}

// update changes the record while no other imgprep can. If change fails, the file stays as it was.
func (l Ledger) update(ctx context.Context, change func(record file) error) error {
	held, err := l.lockFile(ctx)
	if err != nil {
		return hint.Errorf("cannot record the loaded images: %w", err).
			Hint("run as root, or give --state-dir a directory that you can write to")
	}
	defer held.Close()

	record, err := l.read()
	if err != nil {
		return err
	}
	if err := change(record); err != nil {
		return err
	}

	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	return atomicfile.Write(l.path, data)
}

// lockFile locks a file beside the ledger, since the ledger itself is replaced by each update.
func (l Ledger) lockFile(ctx context.Context) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o755); err != nil {
		return nil, err
	}

	held := flock.New(l.path + ".lock")
	if _, err := held.TryLockContext(ctx, lockRetryDelay); err != nil {
		return nil, err
	}
	return held, nil
}
