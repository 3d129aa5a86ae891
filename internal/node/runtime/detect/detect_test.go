package detect

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/cri/critest"
	"github.com/imgprep/imgprep/internal/node/runtime/docker"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// host is a directory that stands in for a host's root. Each of its runtimes gives its own socket as
// its version, so that a test sees which one was picked.
type host struct {
	t    *testing.T
	root string
	// dockers holds what dialing each socket of Docker's gives: nil, or an error.
	dockers map[string]error
}

func newHost(t *testing.T) *host {
	return &host{t: t, root: critest.SocketDir(t), dockers: map[string]error{}}
}

func (h *host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatal(err)
	}
}

// path makes the directory too.
func (h *host) path(inside string) string {
	h.must(os.MkdirAll(filepath.Dir(h.root+inside), 0o755))
	return h.root + inside
}

func (h *host) write(inside, content string) {
	h.must(os.WriteFile(h.path(inside), []byte(content), 0o644))
}

func (h *host) runCRI(name, socket string) *critest.Server {
	return critest.Start(h.t, critest.Config{
		Name:       name,
		Version:    socket,
		Socket:     h.path(socket),
		Store:      h.root + "/io.containerd.snapshotter.v1.overlayfs",
		StatusInfo: critest.SandboxInfo("registry.k8s.io/pause:3.10"),
	})
}

// runDocker starts something that answers on a socket, and is no CRI.
func (h *host) runDocker(socket string) {
	server := critest.Start(h.t, critest.Config{Socket: h.path(socket)})
	server.Fail("RuntimeService/Version", status.Error(codes.Unavailable, "not gRPC"))
	h.dockers[socket] = nil
}

// leaveStaleSocket does what a killed daemon does.
func (h *host) leaveStaleSocket(socket string) {
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: h.path(socket), Net: "unix"})
	h.must(err)

	listener.SetUnlinkOnClose(false)
	h.must(listener.Close())
}

func (h *host) dialDocker(_ context.Context, o docker.Options) (runtime.Runtime, error) {
	socket := strings.TrimPrefix(o.Socket, h.root)
	err, isDocker := h.dockers[socket]
	if !isDocker {
		return nil, errors.New("this is not Docker")
	}
	if err != nil {
		return nil, err
	}

	switch {
	case o.Shim != nil:
		socket += " behind " + o.Shim.Node.RuntimeVersion
		h.must(o.Shim.Close())
	case o.Dockershim:
		socket += " behind dockershim"
	}
	return runtimetest.NewMemory(node.Info{Runtime: node.Docker, RuntimeVersion: socket}), nil
}

// detect describes the runtime that was found, or else the error with its hints. ROOT in o.Socket
// stands for the host's root.
func (h *host) detect(o Options) string {
	o.Root = h.root
	o.StateDir = h.root
	o.Socket = strings.Replace(o.Socket, "ROOT", h.root, 1)

	d := detector{Options: o, dialDocker: h.dialDocker}
	rt, err := d.detect(h.t.Context())
	if err != nil {
		return strings.ReplaceAll(fmt.Sprintf("error: %v %q", err, hint.Of(err)), h.root, "")
	}

	defer rt.Close()
	return rt.Info().Describe()
}

type detectCase struct {
	name    string
	setUp   func(*host)
	options Options
	// want is the start of what host.detect gives.
	want string
}

func runCases(t *testing.T, cases []detectCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			h := newHost(t)
			if c.setUp != nil {
				c.setUp(h)
			}

			if got := h.detect(c.options); !strings.HasPrefix(got, c.want) {
				t.Errorf("\n got %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestTheKubeletsSocket(t *testing.T) {
	options := Options{KubeletSocket: "/own.sock"}
	runCases(t, []detectCase{
		{
			name: "goes before the usual ones",
			setUp: func(h *host) {
				h.runCRI("containerd", "/run/containerd/containerd.sock")
				h.runCRI("containerd", "/own.sock")
			},
			options: options,
			want:    "containerd /own.sock",
		},
		{
			name: "is passed over if it is dead",
			setUp: func(h *host) {
				h.runCRI("containerd", "/run/containerd/containerd.sock")
				h.leaveStaleSocket("/own.sock")
			},
			options: options,
			want:    "containerd /run/containerd/containerd.sock",
		},
	})
}

func TestUsualSockets(t *testing.T) {
	runCases(t, []detectCase{
		{
			name:  "containerd",
			setUp: func(h *host) { h.runCRI("containerd", "/run/containerd/containerd.sock") },
			want:  "containerd /run/containerd/containerd.sock",
		},
		{
			name:  "CRI-O",
			setUp: func(h *host) { h.runCRI("cri-o", "/run/crio/crio.sock") },
			want:  "cri-o /run/crio/crio.sock",
		},
		{
			name: "none",
			want: "error: no container runtime is running: there is no socket at " +
				"/run/containerd/containerd.sock, /run/crio/crio.sock, /run/cri-dockerd.sock [",
		},
		{
			name: "two",
			setUp: func(h *host) {
				h.runCRI("containerd", containerdSocket)
				h.runCRI("cri-o", crioSocket)
			},
			want: "error: more than one runtime is running: containerd at /run/containerd/containerd.sock, " +
				`and cri-o at /run/crio/crio.sock ["give --socket`,
		},
		{
			name: "one beside a stopped one",
			setUp: func(h *host) {
				h.leaveStaleSocket(containerdSocket)
				h.runCRI("cri-o", crioSocket)
			},
			want: "cri-o /run/crio/crio.sock",
		},
		{
			name: "two stopped ones",
			setUp: func(h *host) {
				h.leaveStaleSocket(containerdSocket)
				h.leaveStaleSocket(crioSocket)
			},
			want: "error: nothing answers at /run/containerd/containerd.sock: the daemon is stopped\n" +
				"nothing answers at /run/crio/crio.sock: the daemon is stopped",
		},
		{
			name: "one beside one that may not be asked",
			setUp: func(h *host) {
				h.runCRI("containerd", containerdSocket)
				h.runDocker(dockerSocket)
				h.dockers[dockerSocket] = fs.ErrPermission
			},
			options: Options{Dockershim: true},
			want:    "error: permission denied",
		},
	})
}

func TestDocker(t *testing.T) {
	runCases(t, []detectCase{
		{
			name:    "for a kubelet with dockershim",
			setUp:   func(h *host) { h.runDocker("/run/docker.sock") },
			options: Options{Dockershim: true},
			want:    "docker /run/docker.sock behind dockershim",
		},
		{
			name:  "for a kubelet without dockershim",
			setUp: func(h *host) { h.runDocker(dockerSocket) },
			want:  "error: Docker is the only runtime here",
		},
		{
			name: "behind cri-dockerd it counts once",
			setUp: func(h *host) {
				h.runCRI("docker", "/run/cri-dockerd.sock")
				h.runDocker(dockerSocket)
			},
			options: Options{Dockershim: true},
			want:    "docker /run/docker.sock behind /run/cri-dockerd.sock",
		},
		{
			name: "beside its own containerd, which has no CRI",
			setUp: func(h *host) {
				critest.Start(h.t, critest.Config{Socket: h.path(containerdSocket), NoCRI: true})
				h.runDocker(dockerSocket)
			},
			options: Options{Dockershim: true},
			want:    "docker /run/docker.sock behind dockershim",
		},
		{
			name:    "given as dockershim's socket",
			setUp:   func(h *host) { h.runDocker(dockerSocket) },
			options: Options{Socket: "unix://ROOT/var/run/dockershim.sock"},
			want:    "docker /run/docker.sock behind dockershim",
		},
		{
			name:    "given under another name",
			setUp:   func(h *host) { h.runDocker("/opt/engine.sock") },
			options: Options{Socket: "ROOT/opt/engine.sock"},
			want:    "docker /opt/engine.sock",
		},
	})
}

func TestCrictlConfig(t *testing.T) {
	runCases(t, []detectCase{
		{
			name: "names another socket",
			setUp: func(h *host) {
				h.runCRI("containerd", "/run/k3s/c.sock")
				h.write("/etc/crictl.yaml", "runtime-endpoint: unix:///run/k3s/c.sock\n")
			},
			want: "containerd /run/k3s/c.sock",
		},
		{
			name: "names a usual socket through a link",
			setUp: func(h *host) {
				h.runCRI("cri-o", crioSocket)
				h.must(os.Symlink("../run", h.path("/var/run")))
				h.write(crictlConfig, "runtime-endpoint: unix:///var/run/crio/crio.sock\n")
			},
			want: "cri-o /run/crio/crio.sock",
		},
		{
			name: "names dockershim",
			setUp: func(h *host) {
				h.runDocker(dockerSocket)
				h.runCRI("docker", "/run/dockershim.sock")
				h.write(crictlConfig, "runtime-endpoint: unix:///run/dockershim.sock\n")
			},
			options: Options{Dockershim: true},
			want:    "docker /run/docker.sock behind dockershim",
		},
		{
			name: "is not YAML",
			setUp: func(h *host) {
				h.runCRI("cri-o", crioSocket)
				h.write(crictlConfig, "{{")
			},
			want: "cri-o /run/crio/crio.sock",
		},
	})
}

func TestGivenSocket(t *testing.T) {
	given := Options{Socket: "unix://ROOT/given.sock"}
	runCases(t, []detectCase{
		{
			name: "is the only place",
			setUp: func(h *host) {
				h.runCRI("containerd", containerdSocket)
				h.runCRI("cri-o", "/given.sock")
			},
			options: given,
			want:    "cri-o /given.sock",
		},
		{
			name:    "is absent",
			setUp:   func(h *host) { h.runCRI("containerd", containerdSocket) },
			options: given,
			want:    "error: there is no socket at /given.sock",
		},
		{
			name:    "is a file",
			setUp:   func(h *host) { h.write("/given.sock", "") },
			options: given,
			want:    "error: /given.sock is not a socket",
		},
		{
			name:    "serves no CRI",
			setUp:   func(h *host) { critest.Start(h.t, critest.Config{Socket: h.path("/given.sock"), NoCRI: true}) },
			options: given,
			want:    "error: the daemon at /given.sock does not serve CRI",
		},
		{
			name:    "is of an unknown runtime",
			setUp:   func(h *host) { h.runCRI("rkt", "/given.sock") },
			options: given,
			want:    `error: imgprep cannot work with the runtime "rkt" at /given.sock`,
		},
		{
			name: "fails, and is not Docker's either",
			setUp: func(h *host) {
				h.runCRI("cri-o", "/given.sock").Fail("RuntimeService/Version", errors.New("broken"))
			},
			options: given,
			want:    "error: the runtime at /given.sock: broken",
		},
		{
			name: "fails in its driver",
			setUp: func(h *host) {
				h.runCRI("containerd", "/given.sock").Fail("ImageService/ImageFsInfo", errors.New("broken"))
			},
			options: given,
			want:    "error: containerd at /given.sock: broken",
		},
	})
}

func TestSocketWithoutPermission(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may use any socket")
	}
	h := newHost(t)
	h.must(os.Chmod(h.runCRI("containerd", containerdSocket).Socket, 0))

	want := `error: cannot use /run/containerd/containerd.sock: permission denied ["run imgprep as root, as with sudo"]`
	if got := h.detect(Options{}); got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}

func TestOpen(t *testing.T) {
	h := newHost(t)
	h.runCRI("containerd", containerdSocket)

	rt, err := Open(t.Context(), Options{Root: h.root})
	h.must(err)
	defer rt.Close()

	if got := rt.Info().Runtime; got != "containerd" {
		t.Errorf("got %s", got)
	}
}
