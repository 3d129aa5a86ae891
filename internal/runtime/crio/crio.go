// Package crio loads images into CRI-O. CRI-O has no call for that, so they go through podman into
// the store that the two share, and CRI confirms them.
package crio

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/runtime"
	"github.com/imgprep/imgprep/internal/runtime/cri"
	"github.com/imgprep/imgprep/internal/runtime/dockerarchive"
	"github.com/imgprep/imgprep/internal/runtime/ledger"
	"github.com/imgprep/imgprep/internal/runtime/process"
)

// Runtime is a CRI-O daemon.
type Runtime struct {
	*cri.Client
	store  string
	ledger ledger.Ledger
}

// New takes over a CRI connection to CRI-O.
func New(ctx context.Context, c *cri.Client, stateDir string) (rt *Runtime, err error) {
	rt = &Runtime{Client: c, ledger: ledger.New(stateDir, release.CRIO, c.Lookup)}
	if rt.store, err = c.Store(ctx); err != nil {
		return nil, err
	}
	if c.Node.Sandbox, err = c.Sandbox(ctx); err == nil && c.Node.Sandbox == "" {
		if c.Node.Sandbox = configuredSandbox(ctx, c.Socket); c.Node.Sandbox == "" {
			c.Node.AssumeSandbox(release.CRIO, c.Node.RuntimeVersion)
		}
	}
	return rt, err
}

// configuredSandbox reads the flag and the files of a CRI-O too old to tell its sandbox image.
func configuredSandbox(ctx context.Context, socket string) string {
	daemon, ok := process.Behind(ctx, socket)
	if !ok {
		return ""
	}
	var config struct {
		Crio struct {
			Image struct {
				Pause string `toml:"pause_image"`
			}
		}
	}
	dropIns, _ := filepath.Glob(filepath.Join(cmp.Or(daemon.Flag("config-dir"), daemon.Flag("d"), "/etc/crio/crio.conf.d"), "*"))
	for _, file := range slices.Insert(dropIns, 0, cmp.Or(daemon.Flag("config"), daemon.Flag("c"), "/etc/crio/crio.conf")) {
		if data, err := os.ReadFile(file); err == nil && toml.Unmarshal(data, &config) != nil {
			return ""
		}
	}
	if image := cmp.Or(daemon.Flag("pause-image"), config.Crio.Image.Pause); image != "" {
		return ref.Full(image)
	}
	return ""
}

// Info implements runtime.Runtime.
func (rt *Runtime) Info() node.Info { return rt.Node }

// Capabilities implements runtime.Runtime.
func (rt *Runtime) Capabilities() node.Capabilities { return rt.Info().Capabilities() }

// Prepare implements runtime.Runtime.
func (rt *Runtime) Prepare(ctx context.Context, job runtime.Job) (*runtime.Work, error) {
	work, err := dockerarchive.Prepare(ctx, rt, job, func(ctx context.Context, images []runtime.Import, archive io.Reader) error {
		if err := rt.ledger.Claim(ctx, images); err != nil {
			return err
		}
		return rt.podman(ctx, archive, "load", "--quiet")
	})
	if err != nil {
		return nil, err
	}
	work.Store = rt.store
	for _, img := range job.Imports {
		if work.Current[img.Name()] {
			continue
		}
		if _, err := exec.LookPath("podman"); err != nil {
			return nil, hint.Errorf("CRI-O has no call to import an image, and podman is not on PATH").
				Hint("install podman, or have the node pull from `imgprep serve`")
		}
		for _, layer := range img.Layers {
			if !job.Blobs.Holds(layer.Digest) {
				return nil, &runtime.MissingLayersError{Layers: []runtime.MissingLayer{{Image: img.Name(), Digest: layer.Digest}}}
			}
		}
	}
	return work, nil
}

func (rt *Runtime) podman(ctx context.Context, stdin io.Reader, args ...string) error {
	// CRI-O reports ROOT/DRIVER-images. podman is told of it only if that is not the default, since
	// --root also makes it forget the options of storage.conf.
	if driver, ok := strings.CutSuffix(filepath.Base(rt.store), "-images"); ok && filepath.Dir(rt.store) != "/var/lib/containers/storage" {
		args = append([]string{"--root", filepath.Dir(rt.store), "--storage-driver", driver}, args...)
	}
	cmd := exec.CommandContext(ctx, "podman", args...)
	cmd.Stdin = stdin
	if out, err := cmd.CombinedOutput(); err != nil {
		return hint.Errorf("podman %s: %w: %s", strings.Join(args, " "), err, strings.TrimSpace(string(out))).
			Hint("run as root, and check the free space in /var/tmp and %s", rt.store)
	}
	return nil
}

// Owned implements runtime.Runtime.
func (rt *Runtime) Owned(ctx context.Context) ([]runtime.OwnedName, error) {
	containers, err := rt.Containers(ctx, nil)
	if err != nil {
		return nil, err
	}
	return rt.ledger.Loaded(ctx, containers)
}

// Remove goes through podman, which removes one name where CRI would remove all of an image's.
func (rt *Runtime) Remove(ctx context.Context, names []runtime.OwnedName) error {
	return rt.ledger.Unload(ctx, names, func(name string) error { return rt.podman(ctx, nil, "rmi", name) })
}
