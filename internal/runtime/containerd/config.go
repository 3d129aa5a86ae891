package containerd

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/runtime/process"
)

// config is the part of containerd's settings that its 2.x status leaves out.
type config struct {
	sandbox, snapshotter string
	// changed: a file is newer than the daemon, which may be running on what it held before.
	changed bool
}

// readConfig has the daemon's own binary print the daemon's settings, which takes in its defaults,
// its imports and its migration of old formats. It returns what it can, which may be nothing.
func readConfig(ctx context.Context, socket string) (c config) {
	daemon, ok := process.Behind(ctx, socket)
	if !ok {
		return c
	}
	path := cmp.Or(daemon.Flag("config"), daemon.Flag("c"), "/etc/containerd/config.toml")
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, daemon.Exe(), "--config", path, "config", "dump")
	cmd.Dir = fmt.Sprintf("/proc/%d/cwd", daemon.PID)
	out, err := cmd.Output()
	var dump struct {
		Imports []string
		Plugins struct {
			Images struct {
				Snapshotter string
				Pinned      struct{ Sandbox string } `toml:"pinned_images"`
			} `toml:"io.containerd.cri.v1.images"`
			CRI struct {
				Containerd struct{ Snapshotter string }
			} `toml:"io.containerd.grpc.v1.cri"`
		}
	}
	if err != nil || toml.Unmarshal(out, &dump) != nil {
		return c
	}
	c.snapshotter = cmp.Or(dump.Plugins.Images.Snapshotter, dump.Plugins.CRI.Containerd.Snapshotter)
	if sandbox := dump.Plugins.Images.Pinned.Sandbox; sandbox != "" {
		c.sandbox = ref.Full(sandbox)
	}
	c.changed = changedSince(socket, append(dump.Imports, path))
	return c
}

func changedSince(socket string, patterns []string) bool {
	started, err := os.Stat(socket)
	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern)
		for _, file := range files {
			if info, statErr := os.Stat(file); err == nil && statErr == nil && info.ModTime().After(started.ModTime()) {
				return true
			}
		}
	}
	return false
}
