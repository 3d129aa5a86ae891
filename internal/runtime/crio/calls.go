package crio

import (
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	api "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// callTimeout bounds a call that moves no layers. It is the kubelet's own.
const callTimeout = 2 * time.Minute

func (rt *Runtime) pullImage(ctx context.Context, name string, timeout time.Duration) error {
	request := &api.PullImageRequest{Image: &api.ImageSpec{Image: name}}
	return rt.callImageService(ctx, "PullImage", request, &api.PullImageResponse{}, timeout)
}

func (rt *Runtime) removeImage(ctx context.Context, name string) error {
	request := &api.RemoveImageRequest{Image: &api.ImageSpec{Image: name}}
	return rt.callImageService(ctx, "RemoveImage", request, &api.RemoveImageResponse{}, callTimeout)
}

// callImageService uses a connection of its own, since a pull may outlast the limit that cri.Client sets on a call.
func (rt *Runtime) callImageService(
	ctx context.Context, method string, request, reply any, timeout time.Duration,
) error {
	conn, err := grpc.NewClient("passthrough:///localhost",
		grpc.WithContextDialer(rt.dial), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	err = conn.Invoke(ctx, "/runtime.v1.ImageService/"+method, request, reply)
	if status.Code(err) == codes.Unimplemented {
		return conn.Invoke(ctx, "/runtime.v1alpha2.ImageService/"+method, request, reply)
	}
	return err
}

func (rt *Runtime) dial(ctx context.Context, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", rt.Socket)
}
