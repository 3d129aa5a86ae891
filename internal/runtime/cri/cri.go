// Package cri asks a runtime what the kubelet would ask it.
package cri

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	api "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/ref"
)

// callTimeout bounds a question to the runtime. It is the kubelet's own.
const (
	callTimeout  = 2 * time.Minute
	helloTimeout = 15 * time.Second
)

// ErrNoCRI is returned for a gRPC server that does not serve CRI.
var ErrNoCRI = errors.New("it does not serve CRI")

// Client is a connection to a runtime's socket.
type Client struct {
	Conn    *grpc.ClientConn
	Socket  string
	Node    node.Info
	runtime api.RuntimeServiceClient
	images  api.ImageServiceClient
	alpha   atomic.Bool
}

// Dial connects, and asks the runtime for its name.
func Dial(ctx context.Context, socket string) (*Client, error) {
	c := &Client{Socket: socket}
	var err error
	c.Conn, err = grpc.NewClient("passthrough:///localhost",
		grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithUnaryInterceptor(c.intercept),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)), grpc.WithWriteBufferSize(256<<10),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}))
	if err != nil {
		return nil, err
	}
	c.runtime, c.images = api.NewRuntimeServiceClient(c.Conn), api.NewImageServiceClient(c.Conn)
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel()
	v, err := c.version(ctx)
	if err != nil {
		_ = c.Close()
		if status.Code(err) == codes.Unimplemented {
			return nil, ErrNoCRI
		}
		return nil, c.Explain(err)
	}
	c.Node = node.Info{Runtime: v.GetRuntimeName(), RuntimeVersion: strings.TrimPrefix(v.GetRuntimeVersion(), "v"), Arch: runtime.GOARCH}
	return c, nil
}

func (c *Client) version(ctx context.Context) (*api.VersionResponse, error) {
	for {
		v, err := c.runtime.Version(ctx, &api.VersionRequest{})
		switch {
		case status.Code(err) == codes.Unimplemented && !c.alpha.Swap(true):
		case err != nil && strings.Contains(err.Error(), "not initialized yet"): // containerd has just started
			time.Sleep(20 * time.Millisecond)
		default:
			return v, err
		}
	}
}

// intercept speaks v1alpha2 to an old runtime. Its messages are v1's under another name.
func (c *Client) intercept(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	if rest, isCRI := strings.CutPrefix(method, "/runtime.v1."); isCRI {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
		if c.alpha.Load() {
			method = "/runtime.v1alpha2." + rest
		}
	}
	return invoke(ctx, method, req, reply, conn, opts...)
}

// Close ends the connection.
func (c *Client) Close() error { return c.Conn.Close() }

// Explain turns a gRPC error into one with a way out, and leaves others alone.
func (c *Client) Explain(err error) error {
	s, isRPC := status.FromError(err)
	if err == nil || !isRPC {
		return err
	}
	out := hint.Errorf("%s at %s: %s", cmp.Or(c.Node.Runtime, "the runtime"), c.Socket, s.Message())
	switch {
	case strings.Contains(s.Message(), "no space left"):
		return out.Hint("free space on the runtime's disk, and run the command again")
	case s.Code() == codes.Unavailable || s.Code() == codes.DeadlineExceeded:
		return out.Hint("check that the runtime is running, and run the command again")
	}
	return out.Hint("look in the runtime's log, and run the command again")
}

// Sandbox returns the sandbox image from the runtime's status, where that has it.
func (c *Client) Sandbox(ctx context.Context) (string, error) {
	s, err := c.runtime.Status(ctx, &api.StatusRequest{Verbose: true})
	var config struct{ SandboxImage string }
	if err == nil && json.Unmarshal([]byte(s.GetInfo()["config"]), &config) == nil && config.SandboxImage != "" {
		return ref.Full(config.SandboxImage), nil
	}
	return "", c.Explain(err)
}

// Store returns the folder that the runtime unpacks images in.
func (c *Client) Store(ctx context.Context) (string, error) {
	fs, err := c.images.ImageFsInfo(ctx, &api.ImageFsInfoRequest{})
	for _, usage := range fs.GetImageFilesystems() {
		return usage.GetFsId().GetMountpoint(), nil
	}
	return "", c.Explain(err)
}

// Lookup asks for an image as the kubelet does before it pulls.
func (c *Client) Lookup(ctx context.Context, name string) (*node.StoredImage, error) {
	s, err := c.images.ImageStatus(ctx, &api.ImageStatusRequest{Image: &api.ImageSpec{Image: name}})
	if s.GetImage() == nil {
		return nil, c.Explain(err)
	}
	img := image(s.GetImage())
	return &img, nil
}

func image(in *api.Image) node.StoredImage {
	img := node.StoredImage{ID: node.ID(in.GetId()), Pin: node.Unpinned}
	for _, name := range append(in.GetRepoTags(), in.GetRepoDigests()...) {
		img.AddName(name)
	}
	if in.GetPinned() {
		img.Pin = node.Pinned
	}
	return img
}

// State lists the images and the running containers.
func (c *Client) State(ctx context.Context) (*node.State, error) {
	list, err := c.images.ListImages(ctx, &api.ListImagesRequest{})
	if err != nil {
		return nil, c.Explain(err)
	}
	state := &node.State{Info: c.Node}
	for _, in := range list.GetImages() {
		img := image(in)
		// An image that cannot be described is still there, with no known architecture.
		s, _ := c.images.ImageStatus(ctx, &api.ImageStatusRequest{Image: &api.ImageSpec{Image: in.GetId()}, Verbose: true})
		var info struct{ ImageSpec struct{ Architecture string } }
		if json.Unmarshal([]byte(s.GetInfo()["info"]), &info) == nil {
			img.Arch = ref.NormalArch(info.ImageSpec.Architecture)
		}
		state.Images = append(state.Images, img)
	}
	state.Containers, err = c.Containers(ctx, &api.ContainerStateValue{State: api.ContainerState_CONTAINER_RUNNING})
	return state, err
}

// Containers lists the containers in a state, or with nil all of them.
func (c *Client) Containers(ctx context.Context, in *api.ContainerStateValue) (containers []node.Container, err error) {
	list, err := c.runtime.ListContainers(ctx, &api.ListContainersRequest{Filter: &api.ContainerFilter{State: in}})
	for _, in := range list.GetContainers() {
		out := node.Container{
			Name: in.GetMetadata().GetName(), Pod: in.GetLabels()["io.kubernetes.pod.name"], Namespace: in.GetLabels()["io.kubernetes.pod.namespace"],
		}
		for _, s := range []string{in.GetImageRef(), in.GetImageId(), in.GetImage().GetImage(), in.GetImage().GetUserSpecifiedImage()} {
			out.SetImage(s)
		}
		containers = append(containers, out)
	}
	return containers, c.Explain(err)
}
