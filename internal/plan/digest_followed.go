package plan

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/imgprep/imgprep/internal/plan/intake"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// addFollowed hashes the places that Flux's and Argo CD's objects led to, or else did when the lock was written.
func (in *Inputs) addFollowed(sum inputsSum) error {
	places := in.storedPlaces()
	if in.manifests == nil && in.Lock != nil {
		places = in.Lock.Followed
	}

	for _, place := range places {
		place = filepath.Join(input.RealPath(filepath.Dir(in.LockPath)), filepath.FromSlash(place))
		err := filepath.WalkDir(place, func(path string, entry fs.DirEntry, err error) error {
			if err != nil && entry == nil { // That it is absent was a doubt.
				return nil
			}
			return cmp.Or(err, sum.addFollowedEntry(place, path, entry))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// addFollowedEntry passes over what no controller reads, since a bundle or a report may be written among the files.
func (s inputsSum) addFollowedEntry(place, path string, entry fs.DirEntry) error {
	name := filepath.ToSlash(strings.TrimPrefix(path, place))

	switch {
	case entry.IsDir() && entry.Name() == ".git":
		return fs.SkipDir
	case entry.Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		s.add([]byte(name + " " + target))
		return err
	case !entry.Type().IsRegular(), entry.Name() == ".git", input.SameFile(path, s.lock):
		return nil
	case !intake.MayBeInput(path, isInChart(place, path)):
		return nil
	default:
		s.add([]byte(name))
		return s.addFile(path)
	}
}

func isInChart(place, path string) bool {
	for dir := filepath.Dir(path); len(dir) >= len(place) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if input.Exists(filepath.Join(dir, "Chart.yaml")) {
			return true
		}
	}
	return false
}
