package addon

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
)

// Files returns path itself, or if that is a directory the YAML and JSON files at any depth below it.
// It skips hidden files and directories.
func Files(path string) ([]string, error) {
	if !isDirectory(path) {
		return []string{path}, nil // If anything is wrong with it, reading it will tell.
	}
	return find(path, func(string) bool { return false })
}

// find is Files for a directory. It returns any directory for which isWhole is true in place of its files.
func find(dir string, isWhole func(dir string) bool) ([]string, error) {
	var paths []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return hint.Errorf("%s: %w", dir, err).Hint("check that you may read the directory")
		}

		path := filepath.Join(dir, name)
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden:
		case entry.IsDir() && isWhole(path):
			paths = append(paths, path)
			return fs.SkipDir
		case !entry.IsDir() && hasExtension(name, ".yaml", ".yml", ".json"):
			paths = append(paths, path)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	if len(paths) == 0 {
		return nil, hint.Errorf("%s holds no .yaml, .yml or .json file", dir).Hint("check the path")
	}
	return paths, nil
}

func isDirectory(path string) bool {
	if path == input.StdinPath {
		return false
	}

	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(name)))
}

// ReadFiles adds what Files returns. The path "-" is standard input.
func (s *Scan) ReadFiles(from *input.Reader, path string) error {
	files, err := Files(path)
	if err != nil {
		return err
	}

	for _, path := range files {
		file, err := from.Read(path, input.MaxInput)
		if err != nil {
			return err
		}
		if err := s.Read(file.Name, file.Data); err != nil {
			return err
		}
	}
	return nil
}
