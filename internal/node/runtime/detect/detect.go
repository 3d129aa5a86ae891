// Package detect finds the runtime that this host's kubelet will use.
package detect

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/cri"
	"github.com/imgprep/imgprep/internal/node/runtime/docker"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Options say where to look.
type Options struct {
	// Socket, if set, is the only place.
	Socket string
	// KubeletSocket is the one that the kubelet is set to use. If nothing answers there, the usual places are tried.
	KubeletSocket string
	// Dockershim: the kubelet is old enough to use Docker with nothing in between.
	Dockershim bool
	// StateDir holds the ledgers.
	StateDir string
	// Root is put before the usual paths, so that tests stay off the host's.
	Root string
	// Note, if not nil, tells the user of a change that opening the runtime made to the host.
	Note func(format string, args ...any)
}

// Open connects to the one runtime that is live.
func Open(ctx context.Context, o Options) (runtime.Runtime, error) {
	d := detector{Options: o, dialDocker: dialDocker}
	return d.detect(ctx)
}

// detector holds, beside the options, the step that looks at the host's processes.
type detector struct {
	Options
	dialDocker func(context.Context, docker.Options) (runtime.Runtime, error)
}

func dialDocker(ctx context.Context, o docker.Options) (runtime.Runtime, error) {
	rt, err := docker.Dial(ctx, o)
	if err != nil {
		return nil, err
	}
	return rt, nil
}

// openDocker takes the shim that led to Docker, or nil.
func (d detector) openDocker(ctx context.Context, socket string, shim *cri.Client) (runtime.Runtime, error) {
	dockershim := d.Dockershim || isDockershim(d.Socket)
	return d.dialDocker(ctx, docker.Options{Socket: socket, StateDir: d.StateDir, Shim: shim, Dockershim: dockershim})
}

func (d detector) detect(ctx context.Context) (runtime.Runtime, error) {
	switch {
	case isDockershim(d.Socket):
		return d.open(ctx, d.Root+dockerSocket)
	case d.Socket != "":
		return d.open(ctx, socketPath(d.Socket))
	case d.KubeletSocket != "" && !isDockershim(d.KubeletSocket) && probe(ctx, d.Root+d.KubeletSocket) == nil:
		return d.open(ctx, d.Root+d.KubeletSocket)
	default:
		return d.search(ctx)
	}
}

// liveRuntime is a runtime that answered.
type liveRuntime struct {
	runtime runtime.Runtime
	socket  string
}

// search tries every likely socket, and succeeds if exactly one has a runtime.
func (d detector) search(ctx context.Context) (runtime.Runtime, error) {
	candidates := d.candidates()
	live, failures := d.openEach(ctx, candidates)

	// A runtime that may not be asked could be the kubelet's.
	denied := firstDenied(failures)
	if len(live) == 1 && denied == nil {
		return live[0].runtime, nil
	}

	for _, l := range live {
		_ = l.runtime.Close()
	}

	switch {
	case denied != nil:
		return nil, denied
	case len(live) > 1:
		return nil, ambiguityError(live)
	case len(failures) > 0:
		return nil, errors.Join(failures...)
	default:
		return nil, d.noRuntimeError(candidates)
	}
}

// openEach passes over the sockets that do not exist.
func (d detector) openEach(ctx context.Context, candidates []string) (live []liveRuntime, failures []error) {
	for _, candidate := range candidates {
		socket := d.Root + candidate
		if !input.Exists(socket) {
			continue
		}

		rt, err := d.open(ctx, socket)
		if err != nil {
			failures = append(failures, err)
			continue
		}
		live = append(live, liveRuntime{runtime: rt, socket: socket})
	}
	return live, failures
}

func firstDenied(failures []error) error {
	for _, err := range failures {
		if errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func ambiguityError(live []liveRuntime) error {
	var places []string
	for _, l := range live {
		places = append(places, l.runtime.Info().Runtime+" at "+l.socket)
	}

	return hint.Errorf("more than one runtime is running: %s", strings.Join(places, ", and ")).
		Hint("give --socket the one that the kubelet will use")
}

func (d detector) noRuntimeError(candidates []string) error {
	if input.Exists(d.Root + dockerSocket) {
		return hint.Errorf("Docker is the only runtime here, and this kubelet reaches Docker only through cri-dockerd").
			Hint("start cri-dockerd or containerd").
			Hint("or give --socket %s to use Docker all the same", dockerSocket)
	}

	return hint.Errorf("no container runtime is running: there is no socket at %s", strings.Join(candidates, ", ")).
		Hint("start it, as with `systemctl start containerd`, or give --socket PATH")
}
