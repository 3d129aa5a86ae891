package addon

import (
	"io/fs"
	"os"
	"path/filepath"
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

	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return hint.Errorf("%s: %w", path, err).Hint("check that you may read the directory")
		}

		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && hasManifestExtension(name) {
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}

	if len(files) == 0 {
		return nil, hint.Errorf("%s holds no .yaml, .yml or .json file", path).Hint("check the path")
	}
	return files, nil
}

func isDirectory(path string) bool {
	if path == input.StdinPath {
		return false
	}

	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func hasManifestExtension(name string) bool {
	extension := strings.ToLower(filepath.Ext(name))
	return extension == ".yaml" || extension == ".yml" || extension == ".json"
}

// ReadPath adds a file, a directory, or with "-" standard input.
func (s *Scan) ReadPath(from *input.Reader, path string) error {
	files, err := Files(path)
	if err != nil {
		return err
	}

	objectsBefore := s.Objects
	for _, file := range files {
		if err := s.readFile(from, file); err != nil {
			return err
		}
	}

	if s.Objects == objectsBefore {
		return hint.Errorf("%s holds no Kubernetes object", input.Name(path)).
			Hint("check that the command that wrote it succeeded")
	}
	return nil
}

func (s *Scan) readFile(from *input.Reader, path string) error {
	if isKustomization(path) {
		return hint.Errorf("%s may rename images, so its directory cannot be read as it is", path).
			Hint("run `kustomize build %s | imgprep ... --manifests -`", filepath.Dir(path))
	}

	file, err := from.Read(path, input.MaxInput)
	if err != nil {
		return err
	}
	return s.Read(file.Name, file.Data)
}

func isKustomization(path string) bool {
	name := strings.ToLower(filepath.Base(path))
	return name == "kustomization.yaml" || name == "kustomization.yml"
}
