// Package render has the user's own helm and kustomize turn charts and kustomizations into Kubernetes YAML.
package render

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

const (
	// runTimeout limits one run of a tool, its downloads included.
	runTimeout = 5 * time.Minute
	// pipeTimeout limits the wait for a child of the tool that keeps its output open.
	pipeTimeout = time.Second
	// longestMessage is how much of a tool's error is repeated.
	longestMessage = 1000
)

// ErrNoTool is returned if the program that renders is not on PATH.
var ErrNoTool = errors.New("not on PATH")

// ErrOutside is returned if a local chart leaves Helm.Within.
var ErrOutside = errors.New("leads out of the checkout")

// run returns a tool's standard output.
func run(ctx context.Context, tool string, args ...string) ([]byte, error) {
	return runWith(ctx, nil, tool, args...)
}

// runWith is run with more variables in the environment.
func runWith(ctx context.Context, env []string, tool string, args ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, runTimeout)
	defer cancel()

	stdout := limitedBuffer{onFull: cancel}
	stderr := limitedBuffer{onFull: cancel}
	cmd := exec.CommandContext(ctx, tool, args...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.WaitDelay = pipeTimeout

	err := cmd.Run()
	command := tool + " " + args[0]
	switch {
	case stdout.isFull:
		return nil, input.TooLarge("the output of "+command, input.MaxInput)
	case err != nil:
		message := strings.Join(strings.Fields(stderr.data.String()), " ")
		return nil, hint.Errorf("%s: %w: %.*s", command, err, longestMessage, message)
	}
	return stdout.data.Bytes(), nil
}

type limitedBuffer struct {
	data   bytes.Buffer
	isFull bool
	onFull func()
}

func (b *limitedBuffer) Write(p []byte) (int, error) {
	if b.data.Len()+len(p) > input.MaxInput {
		b.isFull = true
		b.onFull()
		return 0, bytes.ErrTooLarge
	}
	return b.data.Write(p)
}

// newScratch makes a directory that is private, since values may hold secrets.
func newScratch() (string, error) {
	dir, err := os.MkdirTemp("", "imgprep-")
	if err != nil {
		return "", hint.Wrap(err).Hint("set TMPDIR to a directory that you may write to")
	}
	return dir, nil
}

func isOnPath(tool string) bool {
	_, err := exec.LookPath(tool)
	return err == nil
}

// asArgument keeps a tool from taking a path for a flag, a URL, or a chart in a repository.
func asArgument(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return "." + string(filepath.Separator) + path
}

// rendered names the output for a source. Its lines are those of the output.
func rendered(source string, data []byte) input.File {
	return input.File{Name: source + " (rendered)", Data: data}
}
