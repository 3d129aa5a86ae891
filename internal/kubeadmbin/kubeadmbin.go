// Package kubeadmbin finds, fetches and asks a real kubeadm.
package kubeadmbin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/resolver"
)

const timeout = time.Minute

// Binary is a kubeadm that runs here.
type Binary struct {
	Path    string
	Version string
}

// Open asks the kubeadm at a path, or of a name on PATH, for its version.
func Open(ctx context.Context, name string) (*Binary, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return nil, hint.Errorf("cannot run %s: %w", name, cmp.Or(errors.Unwrap(err), err)).Hint("give --kubeadm a version, or the path of a kubeadm binary")
	}
	b := &Binary{Path: path}
	out, err := b.run(ctx, "version", "-o", "short")
	if err != nil {
		return nil, err
	}
	b.Version = strings.TrimSpace(out)
	if _, err := release.ParseVersion(b.Version); err != nil {
		return nil, hint.Errorf("%s is not a kubeadm: %w", path, err).Hint("give --kubeadm a version, or the path of a kubeadm binary")
	}
	return b, nil
}

// run gives kubeadm an empty PATH, since old ones call docker.
func (b *Binary) run(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, b.Path, args...)
	cmd.Env, cmd.Stderr, cmd.WaitDelay = []string{"PATH="}, &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		said, _, _ := strings.Cut(stderr.String(), "To see the stack trace")
		return "", hint.Errorf("%s %s: %w: %.1000s", b.Path, args[0], err, strings.TrimSpace(said)).Hint("check that this kubeadm runs here, and takes this version and config")
	}
	return string(out), nil
}

// List runs `kubeadm config images list`. The version is always explicit, so it stays off the network.
func (b *Binary) List(ctx context.Context, q resolver.Question) (images []string, err error) {
	args := []string{"config", "images", "list", "--kubernetes-version", q.Kubernetes}
	if q.Config != nil {
		dir, err := os.MkdirTemp("", "imgprep-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		args[3], args[4] = "--config", filepath.Join(dir, "kubeadm.yaml")
		if err := os.WriteFile(args[4], q.Config, 0o600); err != nil {
			return nil, err
		}
	}
	out, err := b.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	if images = Images(out); len(images) == 0 {
		return nil, hint.Errorf("%s listed no images", b.Path).Hint("check that it is a kubeadm")
	}
	return images, nil
}

// Images takes the names from kubeadm's standard output, where old releases print warnings too.
func Images(output string) (images []string) {
	for line := range strings.Lines(output) {
		if line = strings.TrimSpace(line); strings.Contains(line, "/") && !strings.Contains(line, " ") {
			images = append(images, line)
		}
	}
	return images
}
