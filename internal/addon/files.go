package addon

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Files returns path itself, or if that is a folder the YAML and JSON files at any depth below it.
func Files(path string) (files []string, err error) {
	if info, _ := os.Stat(path); path == "-" || info == nil || !info.IsDir() {
		return []string{path}, nil // Reading it will tell what is wrong.
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return hint.Errorf("%s: %w", path, err).Hint("check that you may read the folder")
		case name != "." && strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = hint.Errorf("%s holds no .yaml, .yml or .json file", path).Hint("check the path")
	}
	return files, err
}

// ReadPath adds a file, a folder, or with "-" standard input.
func (s *Scan) ReadPath(from *input.Reader, path string) error {
	files, err := Files(path)
	if err != nil {
		return err
	}
	before := s.Objects
	for _, file := range files {
		if name := strings.ToLower(filepath.Base(file)); name == "kustomization.yaml" || name == "kustomization.yml" {
			return hint.Errorf("%s may rename images, so its folder cannot be read as it stands", file).
				Hint("run `kustomize build %s | imgprep ... --manifests -`", filepath.Dir(file))
		}
		content, err := from.Read(file, input.MaxInput)
		if err == nil {
			err = s.Read(content.Name, content.Data)
		}
		if err != nil {
			return err
		}
	}
	if s.Objects == before {
		return hint.Errorf("%s holds no Kubernetes object", input.Name(path)).Hint("check that the command that wrote it succeeded")
	}
	return nil
}

var (
	comment = regexp.MustCompile(`(^|\s)#.*`)
	pull    = regexp.MustCompile(`^(\S*[$#>%] )?(sudo )?(docker|podman|crictl|nerdctl) pull `)
)

// ParseList reads image names, parted by lines, commas or spaces. It skips comments, bullets, quotes
// and a pasted prompt.
func ParseList(file string, data []byte) (uses []Use, err error) {
	for i, line := range strings.Split(string(input.Decode(data)), "\n") {
		line = pull.ReplaceAllString(strings.TrimSpace(line), "")
		if line == "---" || strings.HasPrefix(line, "```") || input.IsPrompt(line) {
			continue
		}
		words := strings.FieldsFunc(comment.ReplaceAllString(line, ""), func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
		words = slices.DeleteFunc(words, func(word string) bool { return word == "-" || word == "*" || word == "image:" || word == "images:" })
		pos := yamldoc.Pos{File: file, Line: i + 1}
		for _, word := range words {
			word = strings.Trim(word, `"'`)
			name, err := ref.Parse(word)
			if err == nil && len(words) > 1 && !strings.ContainsAny(word, ":@") { // a table, or prose
				err = fmt.Errorf("%q has no tag, and is not alone on its line", word)
			}
			if err != nil {
				return nil, hint.Errorf("%s: %w", pos, err).Hint("write one NAME:TAG on each line; Kubernetes YAML goes to --manifests")
			}
			uses = append(uses, Use{Name: name.String(), Pos: pos})
		}
	}
	if len(uses) == 0 {
		return nil, hint.Errorf("%s names no image", file).Hint("write one NAME:TAG on each line")
	}
	return uses, nil
}
