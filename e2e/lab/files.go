package lab

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
)

// Dir makes a temporary directory. Its path is short, since that of a socket may have only some 100 bytes.
func Dir(t T) string {
	t.Helper()

	dir, err := os.MkdirTemp("", "lab")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Write makes an executable file, and its directories, and returns its path.
func Write(t T, path, content string) string {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755))

	// A child that a parallel test forked meanwhile would hold the file open, and running the file
	// would then fail with "text file busy".
	syscall.ForkLock.RLock()
	err := os.WriteFile(path, []byte(content), 0o755)
	syscall.ForkLock.RUnlock()

	Check(t, err)
	return path
}

// Read returns a file's content.
func Read(t T, path string) string {
	t.Helper()

	data, err := os.ReadFile(path)
	Check(t, err)
	return string(data)
}

// Recipe returns the shell block of a doc that holds a text.
func Recipe(t T, doc, text string) string {
	t.Helper()

	for _, block := range regexp.MustCompile("(?s)```(sh|console)\n(.*?)```").FindAllStringSubmatch(Read(t, doc), -1) {
		script := block[2]
		if block[1] == "console" { // Only the lines with a prompt are commands.
			script = regexp.MustCompile(`(?m)^\$ (.*\n)|^.*\n`).ReplaceAllString(script, "$1")
		}
		if strings.Contains(script, text) {
			return script
		}
	}
	t.Fatalf("%s has no recipe with %q", doc, text)
	return ""
}
