package bundle

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file finds the bundles in a directory.

// Listed is a file, or the parts of one, that may be a bundle.
type Listed struct {
	// Path is what Open takes.
	Path string
	// Version changes with every write to one of its files, or to its signatures.
	Version string

	modified time.Time
}

// IsDirectory is false for an OCI layout, of which Open says how to make a bundle.
func IsDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() && !input.Exists(filepath.Join(path, "oci-layout"))
}

// List returns what a directory holds, the least recently modified first. It passes over hidden files, as which rsync
// copies, over all that is no regular file, and over signatures and the lists of parts' checksums.
func List(dir string) ([]Listed, error) {
	const signatures = ".sig"

	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}

	var listed []Listed
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		info, err := os.Stat(path)
		isCompanion := strings.HasSuffix(path, signatures) || strings.HasSuffix(path, "-parts.sha256")
		if err != nil || !info.Mode().IsRegular() || isCompanion || strings.HasPrefix(file.Name(), ".") {
			continue
		}

		first := path
		whole, isPart := cutPartSuffix(path)
		if isPart && !bundleKind.IsAt(path) {
			first = partName(whole, 0)
		}
		i := slices.IndexFunc(listed, func(l Listed) bool { return l.Path == first })
		if i < 0 {
			version := versionOf(first+signatures) + versionOf(whole+signatures)
			i, listed = len(listed), append(listed, Listed{Path: first, Version: version, modified: info.ModTime()})
		}
		listed[i].Version += versionOf(path)
	}

	slices.SortFunc(listed, func(a, b Listed) int {
		return cmp.Or(a.modified.Compare(b.modified), cmp.Compare(a.Path, b.Path))
	})
	return listed, nil
}

// AwaitNewVersions returns once any further write is sure to give another Version than those listed so far.
func AwaitNewVersions() { time.Sleep(clockTick) }

// versionOf is empty for a file that cannot be read.
func versionOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "" // To open a pipe would block.
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()

	now, _ := stampFile(f) // The zero stamp differs from any other.
	return fmt.Sprint(filepath.Base(path), now)
}
