package docker

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/process"
	"github.com/imgprep/imgprep/internal/runtime/cri"
)

// The names of the shims' sockets, which are usually beside Docker's.
const (
	criDockerdSocket = "cri-dockerd.sock"
	dockershimSocket = "dockershim.sock"
)

// shim serves CRI for Docker. It is cri-dockerd, or the dockershim in an old kubelet.
type shim struct {
	client *cri.Client
	// process has no flags if it cannot be seen.
	process process.Process
}

func newShim(ctx context.Context, client *cri.Client) *shim {
	behind, _ := process.Behind(ctx, client.Socket)
	return &shim{client: client, process: behind}
}

// shimBeside returns the shim that serves the Docker at a socket, or nil if none answers there.
func shimBeside(ctx context.Context, o Options) *shim {
	names := []string{criDockerdSocket}
	if o.Dockershim {
		names = []string{dockershimSocket, criDockerdSocket}
	}

	for _, name := range names {
		client, err := cri.Dial(ctx, filepath.Join(filepath.Dir(o.Socket), name))
		if err != nil {
			continue
		}

		s := newShim(ctx, client)
		if client.Node.Runtime == node.Docker && input.SameFile(s.dockerSocket(o.Socket), o.Socket) {
			return s
		}
		_ = client.Close()
	}
	return nil
}

// dockerSocket returns the socket that the shim's flag names, or else the usual one.
func (s *shim) dockerSocket(usual string) string {
	endpoint := s.process.Flag("docker-endpoint")
	if endpoint == "" {
		return usual
	}
	return strings.TrimPrefix(endpoint, "unix://")
}
