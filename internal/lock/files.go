package lock

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Limits on the files of one bundle.
const (
	MaxFiles    = 10_000
	MaxFileSize = 1 << 40
	// The lengths are in bytes. maxNameLength is that of most file systems.
	maxPathLength = 1000
	maxNameLength = 255
)

// Imgprep is the Program of imgprep's own binary.
const Imgprep = "imgprep"

// File is one that a bundle carries beside its images.
type File struct {
	// Path is below files/ in the bundle, with forward slashes.
	Path       string  `json:"path" yaml:"path"`
	Digest     v1.Hash `json:"digest" yaml:"digest"`
	Size       int64   `json:"size" yaml:"size"`
	Executable bool    `json:"executable,omitempty" yaml:"executable,omitempty"`
	// IsPrivate: other users could not read it where it was packed. Only a bundle's lock says so, since a checkout's
	// modes follow the umask.
	IsPrivate bool `json:"private,omitempty" yaml:"private,omitempty"`
	// URL is set for a file that is downloaded from there.
	URL string `json:"url,omitempty" yaml:"url,omitempty"`

	// Program and Arch are set for one of the node's programs, and Version too if it is known.
	Program string `json:"program,omitempty" yaml:"program,omitempty"`
	Version string `json:"version,omitempty" yaml:"version,omitempty"`
	Arch    string `json:"arch,omitempty" yaml:"arch,omitempty"`
	// IsPacker: it is the program that wrote the bundle. A project's lock has no such file, as it would then be
	// stale on every other host.
	IsPacker bool `json:"packer,omitempty" yaml:"packer,omitempty"`
}

// IsPublished reports whether the file is downloaded: from its URL, or as one of Kubernetes' programs.
func (f File) IsPublished() bool { return f.URL != "" || (f.Program != "" && f.Program != Imgprep) }

// SetFiles replaces the lock's files.
func (l *Lock) SetFiles(files []File) {
	l.Files = slices.SortedFunc(slices.Values(files), func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
}

// CheckPaths refuses paths that could not all be written, each to its own file, below one directory of any disk.
func CheckPaths(paths []string) error {
	if len(paths) > MaxFiles {
		return fmt.Errorf("there are more files than the limit of %d", MaxFiles)
	}

	taken := pathSet{}
	for _, name := range paths {
		if err := checkPath(name); err != nil {
			return fmt.Errorf("the name %.200q %w", name, err)
		}
		if err := taken.add(name); err != nil {
			return err
		}
	}
	return nil
}

func checkPath(name string) error {
	isTooLong := func(part string) bool { return len(part) > maxNameLength }
	isUnsafe := func(r rune) bool { return r == '\\' || unicode.IsControl(r) }

	switch {
	case len(name) > maxPathLength || slices.ContainsFunc(strings.Split(name, "/"), isTooLong):
		return fmt.Errorf("is beyond the limit of %d bytes, or of %d for each part", maxPathLength, maxNameLength)
	case !fs.ValidPath(name) || name == ".":
		return errors.New("is not a plain relative path in UTF-8")
	case strings.ContainsFunc(name, isUnsafe): // sha256sum would read its line in another way.
		return errors.New("has a backslash or a control character")
	default:
		return nil
	}
}

// pathSet has each path and directory by the name that a case-blind disk takes it for. Directories end in a slash.
type pathSet map[string]string

func (s pathSet) add(file string) error {
	for name, written := file, file; name != "."; {
		key := norm.NFC.String(cases.Fold().String(norm.NFD.String(name)))
		other, isTaken := s[key]
		switch {
		case !isTaken:
			s[key] = written
		case other == written && name != file:
			return nil
		case strings.TrimSuffix(other, "/") == name:
			return fmt.Errorf("two files would be named %q", name)
		default:
			return fmt.Errorf("%q and %q are the same name on a case-insensitive disk", other, written)
		}

		name = path.Dir(name)
		written = name + "/"
	}
	return nil
}

func (l *Lock) validateFiles() error {
	if len(l.Files) > 0 && l.FormatVersion < 2 {
		return errors.New("format 1 has no files")
	}

	var paths []string
	for _, file := range l.Files {
		if file.Digest.Algorithm != "sha256" || file.Size < 0 || file.Size > MaxFileSize {
			return fmt.Errorf("the file %.200q lacks its digest or its size", file.Path)
		}
		paths = append(paths, file.Path)
	}
	return CheckPaths(paths)
}

// AddFiles adds what differs between two lists of files. That only one has the packer is no difference.
func (c *Changes) AddFiles(from, to []File) {
	before, after := filesByPath(from), filesByPath(to)
	for _, file := range from {
		other, inBoth := after[file.Path]
		switch {
		case !inBoth && !file.IsPacker:
			c.Removed = append(c.Removed, file.Name())
		case inBoth && file.Digest != other.Digest:
			c.changeFile(file, "digest", file.Digest.String(), other.Digest.String())
		case inBoth && file.Executable != other.Executable:
			c.changeFile(file, "mode", file.mode(), other.mode())
		}
	}

	for _, file := range to {
		if _, inBoth := before[file.Path]; !inBoth && !file.IsPacker {
			c.Added = append(c.Added, file.Name())
		}
	}
}

func (c *Changes) changeFile(file File, field, from, to string) {
	c.Changed = append(c.Changed, Change{Name: file.Name(), Field: field, From: from, To: to})
}

func filesByPath(files []File) map[string]File {
	byPath := make(map[string]File, len(files))
	for _, file := range files {
		byPath[file.Path] = file
	}
	return byPath
}

// Name is the file's name in the bundle's tar.
func (f File) Name() string { return "files/" + f.Path }

// PublicMode is the file's mode if it is not private.
func (f File) PublicMode() fs.FileMode {
	if f.Executable {
		return 0o755
	}
	return 0o644
}

// Mode is all that is kept of a file's permissions.
func (f File) Mode() fs.FileMode {
	if f.IsPrivate {
		return f.PublicMode() &^ 0o077
	}
	return f.PublicMode()
}

// HasPrivateFiles reports whether only its owner may read the lock's bundle.
func (l *Lock) HasPrivateFiles() bool {
	return slices.ContainsFunc(l.Files, func(f File) bool { return f.IsPrivate })
}

func (f File) mode() string { return fmt.Sprintf("%o", f.PublicMode()) }
