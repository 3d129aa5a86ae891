package project

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/input"
)

// StdinUses counts the paths that name standard input.
func (s Settings) StdinUses() int {
	count := 0
	for _, key := range Keys {
		for _, value := range key.values(&s) {
			if key.IsPath && value == input.StdinPath {
				count++
			}
		}
	}
	return count
}

// ImagePaths returns the files and directories that decide which images are wanted.
func (s Settings) ImagePaths() []string {
	paths := slices.Concat(s.ImagesFrom, s.Manifests)
	if s.Config != "" {
		paths = append(paths, s.Config)
	}
	for _, chart := range s.Charts {
		paths = append(paths, chart.Paths()...)
	}
	return paths
}

// FromDir takes settings that were read from a file in dir, and makes their paths ones that can be opened.
func (s Settings) FromDir(dir string) Settings {
	return s.mapPaths(func(path string) string {
		path = filepath.FromSlash(path)
		if filepath.IsAbs(path) {
			return path
		}

		// ForDir would take one that is absolute, and lies outside dir, for one that the user wrote so.
		here, _ := filepath.Abs(".")
		if relative, err := filepath.Rel(here, filepath.Join(dir, path)); err == nil && !filepath.IsLocal(path) {
			return relative
		}
		return filepath.Join(dir, path)
	})
}

// ForDir prepares the settings to be stored in a file in dir: paths become relative to it, with
// forward slashes. An absolute path that lies outside dir stays absolute.
func (s Settings) ForDir(dir string) Settings {
	dir, _ = filepath.Abs(dir) // Without a working directory, Rel fails and paths stay as they are.

	return s.mapPaths(func(path string) string {
		absolute, _ := filepath.Abs(path)
		relative, err := filepath.Rel(dir, absolute)
		if err == nil && (filepath.IsLocal(relative) || !filepath.IsAbs(path)) {
			path = relative
		}
		return filepath.ToSlash(path)
	})
}

func (s Settings) mapPaths(convert func(string) string) Settings {
	convertFile := func(path string) string {
		if path == "" || path == input.StdinPath {
			return path
		}
		return convert(path)
	}

	for _, key := range Keys {
		switch {
		case !key.IsPath:
		case key.Text != nil:
			*key.Text(&s) = convertFile(*key.Text(&s))
		default:
			paths := slices.Clone(*key.List(&s))
			for i, path := range paths {
				paths[i] = key.mapPath(path, convertFile)
			}
			*key.List(&s) = paths
		}
	}

	s.Charts = slices.Clone(s.Charts)
	for i, chart := range s.Charts {
		s.Charts[i] = chart.mapPaths(convert)
	}

	s.Kubeadm = s.mapKubeadm(convert)
	return s
}

// mapPath keeps a file that is called docker from becoming that word.
func (k Key) mapPath(value string, convert func(string) string) string {
	switch name, path, isPair := strings.Cut(value, "="); {
	case k.isPairs && isPair:
		return name + "=" + convert(path)
	case k.isNoPath == nil:
		return convert(value)
	case k.isNoPath(value):
		return value
	case k.isNoPath(convert(value)):
		return "./" + convert(value)
	default:
		return convert(value)
	}
}

// mapKubeadm leaves a version alone, and also a bare name, which is looked up on PATH.
func (s Settings) mapKubeadm(convert func(string) string) string {
	if !s.KubeadmIsPath() || isBareName(s.Kubeadm) {
		return s.Kubeadm
	}

	path := convert(s.Kubeadm)
	if isBareName(path) {
		return "./" + path
	}
	return path
}

func isBareName(path string) bool {
	return path == filepath.Base(path)
}
