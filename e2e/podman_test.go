package e2e_test

import (
	"context"
	"encoding/json"
	"net"
	"os/exec"
	"slices"
	"strings"

	"google.golang.org/grpc"
	api "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/node"
)

// podmanCRI stands in for CRI-O, which Debian does not package. It answers from the real store
// that CRI-O shares with podman.
type podmanCRI struct {
	api.UnimplementedRuntimeServiceServer
	api.UnimplementedImageServiceServer
}

func startPodmanCRI(sh *lab.Shell) (socket string) {
	socket = lab.Dir(sh.T) + "/crio.sock"
	listener, err := new(net.ListenConfig).Listen(sh.T.Context(), "unix", socket)
	lab.Check(sh.T, err)
	server := grpc.NewServer()
	api.RegisterRuntimeServiceServer(server, podmanCRI{})
	api.RegisterImageServiceServer(server, podmanCRI{})
	go func() { _ = server.Serve(listener) }()
	sh.T.Cleanup(server.Stop)
	return socket
}

type podmanRow struct {
	ID, ImageID, State string
	Names, RepoDigests []string
}

func podman(ctx context.Context, args ...string) (rows []podmanRow, err error) {
	out, err := exec.CommandContext(ctx, "podman", append(args, "--format", "json")...).Output()
	if err == nil {
		err = json.Unmarshal(out, &rows)
	}
	return rows, err
}

func (podmanCRI) Version(context.Context, *api.VersionRequest) (*api.VersionResponse, error) {
	return &api.VersionResponse{RuntimeName: "cri-o", RuntimeVersion: "1.34.0"}, nil
}

func (podmanCRI) Status(context.Context, *api.StatusRequest) (*api.StatusResponse, error) {
	return &api.StatusResponse{Info: map[string]string{"config": `{"sandboxImage": "registry.k8s.io/pause:3.6"}`}}, nil
}

func (podmanCRI) ImageFsInfo(context.Context, *api.ImageFsInfoRequest) (*api.ImageFsInfoResponse, error) {
	store := &api.FilesystemIdentifier{Mountpoint: "/var/lib/containers/storage/overlay-images"}
	return &api.ImageFsInfoResponse{ImageFilesystems: []*api.FilesystemUsage{{FsId: store}}}, nil
}

func (podmanCRI) ListImages(ctx context.Context, _ *api.ListImagesRequest) (*api.ListImagesResponse, error) {
	rows, err := podman(ctx, "images")
	out := &api.ListImagesResponse{}
	for _, row := range rows {
		out.Images = append(out.Images, &api.Image{Id: row.ID, RepoTags: row.Names, RepoDigests: row.RepoDigests})
	}
	return out, err
}

func (p podmanCRI) ImageStatus(ctx context.Context, req *api.ImageStatusRequest) (*api.ImageStatusResponse, error) {
	all, err := p.ListImages(ctx, nil)
	for _, img := range all.GetImages() {
		if name := req.GetImage().GetImage(); img.GetId() == name || slices.Contains(img.GetRepoTags(), name) {
			return &api.ImageStatusResponse{Image: img}, nil
		}
	}
	return &api.ImageStatusResponse{}, err
}

func (podmanCRI) ListContainers(ctx context.Context, req *api.ListContainersRequest) (*api.ListContainersResponse, error) {
	rows, err := podman(ctx, "ps", "-a")
	out := &api.ListContainersResponse{}
	for _, row := range rows {
		if c := node.KubeletContainer(row.Names[0]); req.GetFilter().GetState() == nil || strings.EqualFold(row.State, "running") {
			out.Containers = append(out.Containers, &api.Container{
				Id: row.ID, ImageRef: row.ImageID, Metadata: &api.ContainerMetadata{Name: c.Name},
				Labels: map[string]string{"io.kubernetes.pod.name": c.Pod, "io.kubernetes.pod.namespace": c.Namespace},
			})
		}
	}
	return out, err
}
