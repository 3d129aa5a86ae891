package crio

import (
	"cmp"
	"context"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/imgprep/imgprep/internal/process"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/runtime/cri"
)

const (
	defaultConfigFile = "/etc/crio/crio.conf"
	defaultDropInDir  = "/etc/crio/crio.conf.d"
)

// config is the part of crio.conf that imgprep reads.
type config struct {
	Crio struct {
		Image struct {
			PauseImage string `toml:"pause_image"`
		}
	}
}

// findSandbox sets the node's sandbox image: from CRI, else from the daemon's settings, else by its release.
func findSandbox(ctx context.Context, client *cri.Client) error {
	image, err := client.Sandbox(ctx)
	if err != nil {
		return err
	}

	if image == "" {
		if daemon, found := process.Behind(ctx, client.Socket); found {
			image = configuredSandbox(daemon)
		}
	}

	client.Node.Sandbox = image
	if image == "" {
		client.Node.AssumeSandbox(release.CRIO, client.Node.RuntimeVersion)
	}
	return nil
}

// configuredSandbox reads the flag and the files of a CRI-O too old to tell its sandbox image. It returns
// "" if they name none, or if a file cannot be parsed.
func configuredSandbox(daemon process.Process) string {
	var merged config
	for _, path := range configFiles(daemon) {
		data, err := os.ReadFile(path)
		if err != nil {
			continue // CRI-O needs no file.
		}
		if err := toml.Unmarshal(data, &merged); err != nil {
			return ""
		}
	}

	image := cmp.Or(daemon.Flag("pause-image"), merged.Crio.Image.PauseImage)
	if image == "" {
		return ""
	}
	return ref.Full(image)
}

// configFiles returns the daemon's files in the order in which they apply.
func configFiles(daemon process.Process) []string {
	file := cmp.Or(daemon.Flag("config"), daemon.Flag("c"), defaultConfigFile)
	dropInDir := cmp.Or(daemon.Flag("config-dir"), daemon.Flag("d"), defaultDropInDir)

	dropIns, _ := filepath.Glob(filepath.Join(dropInDir, "*")) // A path that is no valid pattern has no drop-ins.
	return append([]string{file}, dropIns...)
}
