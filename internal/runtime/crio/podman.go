package crio

import (
	"context"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
)

const (
	podmanProgram = "podman"
	defaultRoot   = "/var/lib/containers/storage"
)

// podman runs the program on CRI-O's store.
type podman struct {
	// store is as CRI-O reports it: ROOT/DRIVER-images.
	store string
}

func requirePodman() error {
	if _, err := exec.LookPath(podmanProgram); err != nil {
		return hint.Errorf("CRI-O has no call to import an image, and podman is not on PATH").
			Hint("install podman, or have the node pull from `imgprep serve`")
	}
	return nil
}

func (p podman) load(ctx context.Context, archive io.Reader) error {
	return p.run(ctx, archive, "load", "--quiet")
}

func (p podman) removeName(ctx context.Context, name string) error {
	return p.run(ctx, nil, "rmi", name)
}

func (p podman) run(ctx context.Context, stdin io.Reader, command ...string) error {
	args := append(p.storeFlags(), command...)
	cmd := exec.CommandContext(ctx, podmanProgram, args...)
	cmd.Stdin = stdin

	output, err := cmd.CombinedOutput()
	if err != nil {
		return hint.Errorf("podman %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(string(output))).
			Hint("run as root, and check the free space in /var/tmp and %s", p.store)
	}
	return nil
}

// storeFlags names the store only if it is not the default one, since --root also makes podman
// ignore the options of storage.conf.
func (p podman) storeFlags() []string {
	root := filepath.Dir(p.store)
	driver, namesDriver := strings.CutSuffix(filepath.Base(p.store), "-images")
	if !namesDriver || root == defaultRoot {
		return nil
	}
	return []string{"--root", root, "--storage-driver", driver}
}
