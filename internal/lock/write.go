package lock

import (
	"bytes"
	"os"
	"regexp"

	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/escape"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

const fileHeader = "# Written by imgprep. To change it, run `imgprep lock`.\n"

// Marshal writes the lock as YAML.
func (l *Lock) Marshal() ([]byte, error) {
	fields, err := escape.YAML(l)
	if err != nil {
		return nil, err
	}

	text := append([]byte(fileHeader), fields...)
	if len(text) > MaxSize || yamldoc.CheckSize(FileName, text) != nil {
		return nil, hint.Errorf("the lock would be larger than the limit of %d MiB, or of %d keys and items",
			MaxSize>>20, yamldoc.MaxEntriesInAll).Hint("split the images between two projects")
	}
	return text, nil
}

// Save writes the lock to a file, which must be new, empty or a lock.
func (l *Lock) Save(path string) error {
	data, err := l.Marshal()
	if err != nil {
		return err
	}
	if atomicfile.IsStream(path) {
		return os.WriteFile(path, data, 0)
	}

	if err := fileKind.Guard(path); err != nil {
		return err
	}
	return atomicfile.Write(path, data)
}

// fileKind takes a lock that is damaged too, as by a merge conflict, since writing it anew is the cure.
var fileKind = atomicfile.Kind{
	Name: "a lock",
	Is: func(start []byte) bool {
		text := input.Decode(start)
		return !bytes.ContainsRune(text, 0) && versionField.Match(text)
	},
}

var versionField = regexp.MustCompile(`(?m)^(formatVersion:|\s*\{?\s*"formatVersion")`)
