package containerd

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/imgprep/imgprep/internal/process"
	"github.com/imgprep/imgprep/internal/ref"
)

const (
	defaultConfigPath = "/etc/containerd/config.toml"
	dumpTimeout       = 30 * time.Second
)

// config is the part of containerd's settings that its 2.x status leaves out.
type config struct {
	sandbox     string
	snapshotter string
	// changed is a file that is newer than the daemon, which may be running on what it held before.
	changed string
}

// configDump is what imgprep reads of the output of `containerd config dump`.
type configDump struct {
	Imports []string
	Plugins struct {
		// containerd 2
		Images struct {
			Snapshotter  string
			PinnedImages struct{ Sandbox string } `toml:"pinned_images"`
		} `toml:"io.containerd.cri.v1.images"`
		// containerd 1
		CRI struct {
			Containerd struct{ Snapshotter string }
		} `toml:"io.containerd.grpc.v1.cri"`
	}
}

// readConfig returns what it can of the settings of the daemon at socket, which may be nothing.
func readConfig(ctx context.Context, socket string) config {
	daemon, ok := process.Behind(ctx, socket)
	if !ok {
		return config{}
	}

	path := cmp.Or(daemon.Flag("config"), daemon.Flag("c"), defaultConfigPath)
	dump, err := dumpConfig(ctx, daemon, path)
	if err != nil {
		return config{}
	}

	return config{
		sandbox:     ref.Full(dump.Plugins.Images.PinnedImages.Sandbox),
		snapshotter: cmp.Or(dump.Plugins.Images.Snapshotter, dump.Plugins.CRI.Containerd.Snapshotter),
		changed:     changedSinceStart(socket, append(dump.Imports, path)),
	}
}

// dumpConfig has the daemon's own binary print the settings, which takes in its defaults, its imports
// and its migration of old formats.
func dumpConfig(ctx context.Context, daemon process.Process, path string) (configDump, error) {
	ctx, cancel := context.WithTimeout(ctx, dumpTimeout)
	defer cancel()

	cmd := exec.CommandContext(ctx, daemon.Exe(), "--config", path, "config", "dump")
	cmd.Dir = daemon.WorkDir()
	out, err := cmd.Output()
	if err != nil {
		return configDump{}, err
	}

	var dump configDump
	err = toml.Unmarshal(out, &dump)
	return dump, err
}

// changedSinceStart returns a file that matches one of the patterns and is newer than the socket,
// which the daemon made when it started. With none, it returns "".
func changedSinceStart(socket string, patterns []string) string {
	socketInfo, err := os.Stat(socket)
	if err != nil {
		return ""
	}

	for _, pattern := range patterns {
		files, _ := filepath.Glob(pattern) // A malformed pattern matches nothing.
		for _, file := range files {
			info, err := os.Stat(file)
			if err == nil && info.ModTime().After(socketInfo.ModTime()) {
				return file
			}
		}
	}
	return ""
}
