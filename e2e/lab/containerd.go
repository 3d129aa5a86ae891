package lab

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	api "k8s.io/cri-api/pkg/apis/runtime/v1"
)

// The two containerds, as Tool finds them.
const (
	Containerd1 = "containerd"
	Containerd2 = "containerd2/containerd"
)

// ContainerdOptions change a containerd's settings. Only Binary is needed.
type ContainerdOptions struct {
	Binary      string
	Root        string // a folder on another disk
	Sandbox     string
	Snapshotter string
	NoCRI       bool
	Discard     bool // discard_unpacked_layers
}

// Containerd is a running daemon with a private root, state and socket. No container is ever run in it.
type Containerd struct {
	*Daemon
	ContainerdOptions
	Dir, Socket string
	// Images is its CRI, as the kubelet sees it.
	Images api.ImageServiceClient
	t      T
}

const containerdConfig = `version = 2
root = "ROOT"
state = "DIR/state"
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.nri.v1.nri", DISABLED]
[grpc]
address = "DIR/containerd.sock"
[plugins."io.containerd.grpc.v1.cri"]
netns_mounts_under_state_dir = true
SANDBOX
[plugins."io.containerd.grpc.v1.cri".cni]
conf_dir = "DIR/cni"
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "DIR/certs.d"
[plugins."io.containerd.grpc.v1.cri".containerd]
snapshotter = "SNAPSHOTTER"
discard_unpacked_layers = DISCARD
[plugins."io.containerd.cri.v1.images"] # containerd 2 does not take these from the lines above.
snapshotter = "SNAPSHOTTER"
discard_unpacked_layers = DISCARD
`

// StartContainerd starts an empty containerd.
func StartContainerd(t T, o ContainerdOptions) *Containerd {
	t.Helper()
	NeedRoot(t)
	c := &Containerd{ContainerdOptions: o, Dir: Dir(t), t: t}
	if c.Socket = filepath.Join(c.Dir, "containerd.sock"); c.Root == "" {
		c.Root = filepath.Join(c.Dir, "root")
	}
	if c.Snapshotter == "" {
		c.Snapshotter = snapshotterFor(c.Dir)
	}
	var sandbox, disabled string
	if o.Sandbox != "" {
		sandbox = fmt.Sprintf("sandbox_image = %q", o.Sandbox)
	}
	if o.NoCRI {
		disabled = `"io.containerd.grpc.v1.cri"`
	}
	Write(t, filepath.Join(c.Dir, "config.toml"), strings.NewReplacer(
		"ROOT", c.Root, "DIR", c.Dir, "DISABLED", disabled, "SANDBOX", sandbox, "SNAPSHOTTER", c.Snapshotter, "DISCARD", fmt.Sprint(o.Discard),
	).Replace(containerdConfig))
	c.Restart()
	return c
}

// snapshotterFor is overlayfs, unless the folder is on one itself, as in a CI container.
func snapshotterFor(dir string) string {
	const overlayMagic = 0x794c7630
	var fs syscall.Statfs_t
	known, _ := os.ReadFile("/proc/filesystems")
	if syscall.Statfs(dir, &fs) != nil || fs.Type == overlayMagic || !strings.Contains(string(known), "overlay") {
		return "native"
	}
	return "overlayfs"
}

// Restart kills the daemon, if it runs, and starts it on the same folders.
func (c *Containerd) Restart() {
	t := c.t
	if t.Helper(); c.Daemon != nil {
		c.Kill()
	}
	// In a mount namespace of its own, a killed daemon leaves no mount behind.
	cmd := exec.CommandContext(t.Context(), Tool(t, "unshare"), "--mount", Tool(t, c.Binary), "--config", filepath.Join(c.Dir, "config.toml"))
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, deadProxy...)
	c.Daemon = Start(t, cmd)
	c.Await(t, Listening("unix", c.Socket))
	conn, err := grpc.NewClient("unix://"+c.Socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	Check(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	c.Images = api.NewImageServiceClient(conn)
	c.Await(t, func() bool {
		_, err := c.Images.ListImages(t.Context(), &api.ListImagesRequest{})
		return err == nil || c.NoCRI
	})
}

// Wipe starts the daemon again on empty folders.
func (c *Containerd) Wipe() {
	c.Kill()
	Check(c.t, errors.Join(os.RemoveAll(c.Root), os.RemoveAll(filepath.Join(c.Dir, "state"))))
	c.Restart()
}

// Status asks for an image as the kubelet does, and returns nil if it is not there.
func (c *Containerd) Status(name string) *api.Image {
	c.t.Helper()
	status, err := c.Images.ImageStatus(c.t.Context(), &api.ImageStatusRequest{Image: &api.ImageSpec{Image: name}})
	Check(c.t, err)
	return status.GetImage()
}

// Pull pulls through CRI, as the kubelet does. auth may be nil.
func (c *Containerd) Pull(name string, auth *api.AuthConfig) error {
	_, err := c.Images.PullImage(c.t.Context(), &api.PullImageRequest{Image: &api.ImageSpec{Image: name}, Auth: auth})
	return err
}

// Hosts writes the hosts.toml of a registry.
func (c *Containerd) Hosts(host, content string) {
	Write(c.t, filepath.Join(c.Dir, "certs.d", host, "hosts.toml"), content)
}
