package record

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// This file reads and writes a record. Its format is released: every version of imgprep on a node shares it.

const (
	formatVersion  = 1
	fileName       = "record.json"
	lockSuffix     = ".lock"
	lockRetryDelay = 20 * time.Millisecond
)

// ErrDamaged is for a record, or one of its locks, that is not as it was written.
var ErrDamaged = errors.New("is damaged")

type file struct {
	FormatVersion int `json:"formatVersion"`
	// Sum is the SHA-256 of Record without its spaces, since damage may leave valid JSON.
	Sum    string          `json:"sum"`
	Record json.RawMessage `json:"record"`
}

func sumOf(text []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, text) // What is no JSON has another sum.
	return oci.Sum(compact.Bytes()).Hex
}

// Store is the directory of one runtime's record.
type Store struct{ dir string }

// Of returns the store of a runtime, which need not exist yet. Without a directory, it keeps nothing.
func Of(stateDir string, rt runtime.Runtime) Store {
	if stateDir == "" {
		return Store{}
	}
	return Store{dir: filepath.Join(stateDir, "loads", rt.Home())}
}

// Path is that of the record's own file.
func (s Store) Path() string { return filepath.Join(s.dir, fileName) }

// Read returns an empty record if there is none, and also beside an error.
func (s Store) Read() (*Record, error) {
	empty := &Record{Serials: map[string]int{}}
	text, err := os.ReadFile(s.Path())
	if errors.Is(err, fs.ErrNotExist) || s.dir == "" {
		return empty, nil
	}
	if err != nil {
		return empty, hint.Wrap(err).Hint("run as root")
	}

	var f file
	var r Record
	switch err := json.Unmarshal(text, &f); {
	case err == nil && f.FormatVersion > formatVersion:
		return empty, hint.Errorf("%s has format version %d", s.Path(), f.FormatVersion).
			Hint("use the imgprep that wrote it, or a later one")
	case err != nil || f.Sum != sumOf(f.Record) || json.Unmarshal(f.Record, &r) != nil || r.Serials == nil:
		return empty, damaged(s.Path())
	}
	return &r, nil
}

func damaged(path string) error {
	return hint.Errorf("the record of loads %s %w", path, ErrDamaged).
		Hint("load each bundle that is in use again; that changes no image which is already right")
}

// LockOf returns the lock of a load.
func (s Store) LockOf(l Load) (*lock.Lock, error) {
	path := filepath.Join(s.dir, filepath.Base(l.Lock)+lockSuffix)
	text, err := os.ReadFile(path)
	if err != nil || oci.Sum(text).Hex != l.Lock {
		return nil, damaged(path)
	}
	return lock.Parse(path, text)
}

// Update changes the record while no other imgprep can. keep stores a lock, and returns what a Load calls it. A
// damaged record is begun anew. A kill leaves the earlier record or the new one.
func (s Store) Update(ctx context.Context, change func(r *Record, keep func(*lock.Lock) string)) error {
	if s.dir == "" {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return err
	}
	held := flock.New(filepath.Join(s.dir, ".writing"))
	if _, err := held.TryLockContext(ctx, lockRetryDelay); err != nil {
		return err
	}
	defer held.Close()

	r, err := s.Read()
	if err != nil && !errors.Is(err, ErrDamaged) {
		return err
	}

	var errs []error
	change(r, func(l *lock.Lock) string {
		name, err := s.writeLock(l)
		errs = append(errs, err)
		return name
	})
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return s.write(r)
}

func (s Store) writeLock(l *lock.Lock) (name string, err error) {
	current := *l
	current.FormatVersion = lock.FormatVersion
	text, err := current.Marshal()
	if err != nil {
		return "", err
	}

	name = oci.Sum(text).Hex
	path := filepath.Join(s.dir, name+lockSuffix)
	if stored, _ := os.ReadFile(path); bytes.Equal(stored, text) {
		return name, nil
	}
	return name, atomicfile.Write(path, text)
}

// write then removes the locks that no load has.
func (s Store) write(r *Record) error {
	inner, err := json.Marshal(r)
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(file{FormatVersion: formatVersion, Sum: sumOf(inner), Record: inner}, "", "  ")
	if err != nil {
		return err
	}
	if err := atomicfile.Write(s.Path(), append(text, '\n')); err != nil {
		return err
	}

	files, err := os.ReadDir(s.dir)
	for _, f := range files {
		name, isLock := strings.CutSuffix(f.Name(), lockSuffix)
		if isLock && !slices.ContainsFunc(r.Loads, func(l Load) bool { return l.Lock == name }) {
			err = errors.Join(err, os.Remove(filepath.Join(s.dir, f.Name())))
		}
	}
	return err
}

// LastKubernetes returns a version that was loaded into any runtime, or "". It tells which runtime to look for.
func LastKubernetes(stateDir string) (version string) {
	dirs, _ := os.ReadDir(filepath.Join(stateDir, "loads"))
	for _, dir := range dirs {
		r, _ := Store{dir: filepath.Join(stateDir, "loads", dir.Name())}.Read()
		for _, l := range r.Current() {
			version = cmp.Or(lock.FirstVersion(l.Kubernetes), version)
		}
	}
	return version
}
