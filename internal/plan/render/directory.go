package render

// This file reads the files that helm would load of a chart's directory.

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// maxChartFiles limits a chart with its dependencies. Links can make a small tree look endless.
const maxChartFiles = 50_000

// dirReader reads the directories of one chart and its dependencies, within one limit on their size.
type dirReader struct {
	// within is as in Helm.
	within       string
	count, bytes int
}

// read returns the files by their paths below dir. It follows links, as helm does.
func (r *dirReader) read(dir string) ([]input.File, error) {
	ignoreFile := filepath.Join(dir, ".helmignore")
	if err := r.requireWithin(dir); err != nil {
		return nil, err
	}

	rules := ignoreRules{"templates/.?*"}
	if input.IsRegular(ignoreFile) {
		if err := r.requireWithin(ignoreFile); err != nil {
			return nil, err
		}
		file, err := input.ReadFile(ignoreFile, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		rules = append(rules, parseIgnoreRules(file.Data)...)
	}
	return r.readBelow(dir, "", rules)
}

func (r *dirReader) readBelow(root, dir string, rules ignoreRules) ([]input.File, error) {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return nil, err
	}

	var files []input.File
	for _, entry := range entries {
		more, err := r.readEntry(root, path.Join(dir, entry.Name()), entry.Type(), rules)
		if err != nil {
			return nil, err
		}
		files = append(files, more...)
	}
	return files, nil
}

func (r *dirReader) readEntry(root, name string, kind fs.FileMode, rules ignoreRules) ([]input.File, error) {
	onDisk := filepath.Join(root, name)
	if kind&fs.ModeSymlink != 0 {
		if err := r.requireWithin(onDisk); err != nil {
			return nil, err
		}
		info, err := os.Stat(onDisk)
		if err != nil {
			return nil, hint.Wrap(err).Hint("check for a link that leads nowhere, or in a circle")
		}
		kind = info.Mode()
	}

	if r.count++; r.count > maxChartFiles || r.bytes > input.MaxInput {
		return nil, hint.Errorf("it has over %d files, or over %d MiB", maxChartFiles, input.MaxInput>>20).
			Hint("list the files that are not part of the chart in its .helmignore")
	}
	switch {
	case rules.ignore(name, kind.IsDir()) || slices.Contains(ownOutputs, name):
		return nil, nil
	case kind.IsDir():
		return r.readBelow(root, name, rules)
	case !kind.IsRegular():
		return nil, notRegular(onDisk)
	}

	file, err := input.ReadFile(onDisk, input.MaxInput)
	r.bytes += len(file.Data)
	return []input.File{{Name: name, Data: file.Data}}, err
}

func (r *dirReader) requireWithin(path string) error {
	if r.within == "" {
		return nil
	}
	isBelow := func(dir, path string) bool {
		below, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(below)
	}

	// RealPath leaves the links in a path that leads nowhere.
	given, _ := filepath.Abs(r.within)
	if target := input.RealPath(path); isBelow(input.RealPath(r.within), target) || isBelow(given, target) {
		return nil
	}
	return hint.Wrap(fmt.Errorf("%s %w", path, ErrOutside)).Hint("move what it points at into the checkout")
}

// ignoreRules are the lines of a .helmignore.
type ignoreRules []string

func parseIgnoreRules(data []byte) ignoreRules {
	var rules ignoreRules
	for line := range strings.Lines(string(input.Decode(data))) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "#") {
			rules = append(rules, line)
		}
	}
	return rules
}

// ignore follows helm, for which a rule with ! ignores all that it does not match.
func (rules ignoreRules) ignore(name string, isDir bool) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		rule, isNegated := strings.CutPrefix(rule, "!")
		rule, needsDir := strings.CutSuffix(rule, "/")

		subject := name
		if !strings.Contains(rule, "/") {
			subject = path.Base(name)
		}
		matches, _ := path.Match(strings.TrimPrefix(rule, "/"), subject)
		return isNegated != (matches && (isDir || !needsDir))
	})
}
