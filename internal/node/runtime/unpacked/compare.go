package unpacked

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Damage says the first way in which a directory differs from the listing, as in "DIR/pause is lost", or returns "".
//
// Of a file that has not changed since trustedAt, only the kind and the size are compared. With the zero time, every
// file is read.
func (l *Listing) Damage(dir string, trustedAt time.Time) (string, error) {
	return comparison{trustedAt: trustedAt}.difference(dir, l.root)
}

type comparison struct{ trustedAt time.Time }

// difference compares a path, and all below it. want is nil if the listing lacks it.
func (c comparison) difference(path string, want *file) (string, error) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && (want == nil || want.mayBeAbsent):
		return "", nil
	case errors.Is(err, fs.ErrNotExist):
		return path + " is lost", nil
	case err != nil:
		return "", err
	}

	fault, err := c.faultOf(path, info, want)
	switch {
	case err != nil:
		return "", err
	case fault != "":
		return path + " " + fault, nil
	case want == nil || want.children == nil:
		return "", nil
	default:
		return c.differenceInside(path, want)
	}
}

func (c comparison) differenceInside(dir string, want *file) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}

	names := slices.Sorted(maps.Keys(want.children))
	for _, entry := range entries {
		if want.children[entry.Name()] == nil && !strings.HasPrefix(entry.Name(), whiteoutPrefix) {
			names = append(names, entry.Name())
		}
	}

	for _, child := range names {
		if found, err := c.difference(filepath.Join(dir, child), want.children[child]); found != "" || err != nil {
			return found, err
		}
	}
	return "", nil
}

// faultOf says what is wrong with one file, or returns "".
func (c comparison) faultOf(path string, info fs.FileInfo, want *file) (string, error) {
	stat := statOf(info)
	isTrusted := !stat.changed.After(c.trustedAt)

	switch {
	case want == nil && isTrusted:
		return "", nil
	case want == nil:
		return "is not part of the layer", nil
	case info.Mode().Type() != want.mode.Type():
		return "is another kind of file", nil
	case info.Mode().IsRegular() && info.Size() != want.size:
		return "has another size", nil
	case want.isOpaque && lacksAttribute(path, "trusted.overlay.opaque") && lacksAttribute(path, "user.overlay.opaque"):
		return "no longer hides the files of the layers below", nil
	case isTrusted || want.isImplied:
		return "", nil
	case stat.uid != want.uid || stat.gid != want.gid:
		return "has another owner", nil
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(path)
		return faultIf(target != want.target, "leads elsewhere"), err
	case info.Mode() != want.mode:
		return "has another mode", nil
	case !info.Mode().IsRegular():
		return "", nil
	}

	if sum, err := sumOfFile(path); err != nil || sum != want.sum {
		return "has other content", err
	}
	return faultIf(want.hasCapability && lacksAttribute(path, capabilityAttribute), "has lost its capabilities"), nil
}

func faultIf(isSo bool, fault string) string {
	if isSo {
		return fault
	}
	return ""
}

func sumOfFile(path string) (uint64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()

	return sumOf(f)
}
