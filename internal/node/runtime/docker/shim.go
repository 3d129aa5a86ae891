package docker

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	api "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime/cri"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/process"
)

// The names of the shims' sockets, which are usually beside Docker's.
const (
	criDockerdSocket = "cri-dockerd.sock"
	dockershimSocket = "dockershim.sock"
)

// An old shim takes an image's size from a field that Docker 25 dropped, and the kubelet refuses an
// image without a size.
const (
	firstWithoutVirtualSize = 25

	sizelessFormat = `the shim at %s gives the image no size, so the kubelet fails with "Id or size of image ` +
		`is not set"; Docker 25 and later need cri-dockerd 0.3.10 or later`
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

// shimBeside returns the shim that serves the Docker at a socket. If none does, the error may say why
// cri-dockerd does not.
func shimBeside(ctx context.Context, o Options) (*shim, error) {
	if o.Dockershim {
		// Its socket outlives the kubelet, which need not run yet.
		if s, _ := dialShim(ctx, dockershimSocket, o.Socket); s != nil {
			return s, nil
		}
	}
	return dialShim(ctx, criDockerdSocket, o.Socket)
}

// dialShim returns nil if there is no such socket beside Docker's, or if it leads to another runtime.
func dialShim(ctx context.Context, name, dockerSocket string) (*shim, error) {
	socket := filepath.Join(filepath.Dir(dockerSocket), name)
	if !input.Exists(socket) {
		return nil, nil
	}

	client, err := cri.Dial(ctx, socket)
	if err != nil {
		return nil, err
	}

	s := newShim(ctx, client)
	if client.Node.Runtime != node.Docker || !input.SameFile(s.dockerSocket(dockerSocket), dockerSocket) {
		return nil, client.Close()
	}
	return s, nil
}

// dockerSocket returns the socket that the shim's flag names, or else the usual one.
func (s *shim) dockerSocket(usual string) string {
	endpoint := s.process.Flag("docker-endpoint")
	if endpoint == "" {
		return usual
	}
	return strings.TrimPrefix(endpoint, "unix://")
}

// find returns the ID of the image that the kubelet gets, which may be none, or else why it gets an error.
func (s *shim) find(ctx context.Context, name string) (id, refusal string, err error) {
	request := &api.ImageStatusRequest{Image: &api.ImageSpec{Image: name}}
	answer, err := api.NewImageServiceClient(s.client.Conn).ImageStatus(ctx, request)

	switch img := answer.GetImage(); {
	case status.Code(err) == codes.Unknown: // The shims give their own errors no code.
		return "", fmt.Sprintf("the shim at %s says: %s", s.client.Socket, status.Convert(err).Message()), nil
	case err != nil:
		return "", "", s.client.Explain(err)
	case img != nil && img.GetSize() == 0:
		return "", fmt.Sprintf(sizelessFormat, s.client.Socket), nil
	default:
		return img.GetId(), "", nil
	}
}

// unaskedShimDoubts says why Docker's own answers may not be those that the kubelet will get. The error
// is that of shimBeside.
func unaskedShimDoubts(o Options, dockerVersion string, shimErr error) []node.Doubt {
	if shimErr != nil {
		return []node.Doubt{{
			Message:  "cri-dockerd does not answer, so only Docker itself was asked for the images",
			Evidence: shimErr.Error(),
			Fix:      "start cri-dockerd, and look in its log; remove its socket if the kubelet does not use it",
		}}
	}

	if !o.Dockershim {
		return []node.Doubt{{
			Message:  "cri-dockerd is not running, so only Docker itself was asked for the images",
			Evidence: "from Kubernetes 1.24, the kubelet reaches Docker only through cri-dockerd",
			Fix:      "start cri-dockerd, and check again",
		}}
	}

	version, err := release.ParsePackaged(dockerVersion)
	if err != nil || version.Major() < firstWithoutVirtualSize {
		return nil
	}
	return []node.Doubt{{
		Message:  "dockershim is not running, so it was not asked, and may be too old for Docker " + dockerVersion,
		Evidence: `from Docker 25, an old shim fails every image with "Id or size of image is not set"`,
		Fix:      "check again once the kubelet runs, or use Docker 24 or earlier",
	}}
}
