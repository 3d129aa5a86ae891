// Package detect finds the runtime that this host's kubelet will use.
package detect

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/runtime"
	"github.com/imgprep/imgprep/internal/runtime/containerd"
	"github.com/imgprep/imgprep/internal/runtime/cri"
	"github.com/imgprep/imgprep/internal/runtime/crio"
	"github.com/imgprep/imgprep/internal/runtime/docker"
	"github.com/imgprep/imgprep/internal/runtime/process"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// The usual places, which are those that kubeadm looks in.
const (
	containerdSocket = "/run/containerd/containerd.sock"
	crioSocket       = "/run/crio/crio.sock"
	criDockerdSocket = "/run/cri-dockerd.sock"
	dockerSocket     = "/run/docker.sock"
	crictlConfig     = "/etc/crictl.yaml"
)

// Options say where to look.
type Options struct {
	// Socket, if set, is the only place.
	Socket string
	// Dockershim: the kubelet is old enough to use Docker with nothing in between.
	Dockershim bool
	// StateDir holds the ledgers.
	StateDir string
	// Root is put before the usual paths, so that tests stay off the host's.
	Root string
}

// Open connects to the one runtime that is live.
func Open(ctx context.Context, o Options) (runtime.Runtime, error) {
	if filepath.Base(o.Socket) == "dockershim.sock" { // The kubelet serves that, once it runs.
		o.Socket = o.Root + dockerSocket
	}
	if o.Socket != "" {
		return o.open(ctx, strings.TrimPrefix(o.Socket, "unix://"))
	}
	sockets := []string{containerdSocket, crioSocket, criDockerdSocket}
	if o.Dockershim && !input.Exists(o.Root+criDockerdSocket) {
		sockets = append(sockets, dockerSocket)
	}
	if configured := o.fromCrictl(); configured != "" && !slices.ContainsFunc(sockets, func(s string) bool { return input.SameFile(o.Root+s, o.Root+configured) }) {
		sockets = append(sockets, configured)
	}
	var live []runtime.Runtime
	var where []string
	var faults []error
	for _, socket := range sockets {
		if socket = o.Root + socket; !input.Exists(socket) {
			continue
		}
		if rt, err := o.open(ctx, socket); err != nil {
			faults = append(faults, err)
		} else {
			live, where = append(live, rt), append(where, rt.Info().Runtime+" at "+socket)
		}
	}
	// A runtime that may not be asked could be the kubelet's.
	forbidden := slices.IndexFunc(faults, func(err error) bool { return errors.Is(err, fs.ErrPermission) })
	if len(live) == 1 && forbidden < 0 {
		return live[0], nil
	}
	for _, rt := range live {
		_ = rt.Close()
	}
	switch {
	case forbidden >= 0:
		return nil, faults[forbidden]
	case len(live) > 1:
		return nil, hint.Errorf("more than one runtime is live: %s", strings.Join(where, ", and ")).Hint("give --socket the one that the kubelet will use")
	case len(faults) > 0:
		return nil, errors.Join(faults...)
	case input.Exists(o.Root + dockerSocket):
		return nil, hint.Errorf("Docker is the only runtime here, and this kubelet reaches Docker only through cri-dockerd").
			Hint("start cri-dockerd or containerd").Hint("or give --socket %s to use Docker all the same", dockerSocket)
	}
	return nil, hint.Errorf("no container runtime is running: there is no socket at %s", strings.Join(sockets, ", ")).
		Hint("start it, as with `systemctl start containerd`, or give --socket PATH")
}

func (o Options) fromCrictl() string {
	data, _ := os.ReadFile(o.Root + crictlConfig)
	docs, _ := yamldoc.All(crictlConfig, data) // Another tool's file is no more than a lead.
	for _, doc := range docs {
		if socket := strings.TrimPrefix(doc.Get("runtime-endpoint").Text(), "unix://"); filepath.Base(socket) != "dockershim.sock" {
			return socket
		}
	}
	return ""
}

func (o Options) open(ctx context.Context, socket string) (runtime.Runtime, error) {
	if err := probe(ctx, socket); err != nil {
		return nil, err
	}
	if filepath.Base(socket) == filepath.Base(dockerSocket) {
		return o.openDocker(ctx, socket)
	}
	c, err := cri.Dial(ctx, socket)
	if errors.Is(err, cri.ErrNoCRI) {
		return nil, hint.Errorf("the daemon at %s does not serve CRI, so no kubelet can use it", socket).
			Hint(`remove "cri" from disabled_plugins in /etc/containerd/config.toml, and restart containerd`).
			Hint("if it is not disabled, `ctr plugins ls` and the log say why it failed")
	} else if err != nil {
		if rt, dockerErr := o.openDocker(ctx, socket); dockerErr == nil { // Docker's socket under another name
			return rt, nil
		}
		return nil, err
	}
	var rt runtime.Runtime
	switch c.Node.Runtime {
	case release.Containerd:
		rt, err = containerd.New(ctx, c)
	case release.CRIO:
		rt, err = crio.New(ctx, c, o.StateDir)
	case node.Docker:
		_ = c.Close()
		shim, _ := process.Named(release.CRIDockerd)
		return o.openDocker(ctx, cmp.Or(strings.TrimPrefix(shim.Flag("docker-endpoint"), "unix://"), o.Root+dockerSocket))
	default:
		err = hint.Errorf("imgprep cannot work with the runtime %q at %s", c.Node.Runtime, socket).
			Hint("have it pull from `imgprep serve`, and check it with --from and the output of `crictl images`")
	}
	if err != nil {
		_ = c.Close()
		return nil, err
	}
	return rt, nil
}

func (o Options) openDocker(ctx context.Context, socket string) (runtime.Runtime, error) {
	rt, err := docker.Dial(ctx, socket, o.StateDir)
	if err != nil {
		return nil, err
	}
	return rt, nil
}

// probe tells apart the ways in which a socket can be dead, which gRPC's errors do not.
func probe(ctx context.Context, socket string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	info, statErr := os.Stat(socket)
	switch {
	case err == nil:
		return conn.Close()
	case errors.Is(err, fs.ErrPermission):
		return hint.Errorf("cannot use %s: %w", socket, fs.ErrPermission).Hint("run imgprep as root, as with sudo")
	case statErr != nil:
		return hint.Errorf("there is no socket at %s", socket).Hint("start the runtime, or correct --socket")
	case info.Mode()&fs.ModeSocket == 0:
		return hint.Errorf("%s is not a socket", socket).Hint("give --socket the runtime's socket, such as %s", containerdSocket)
	}
	return hint.Errorf("nothing answers at %s: the daemon is stopped", socket).Hint("start it, as with `systemctl start containerd`")
}
