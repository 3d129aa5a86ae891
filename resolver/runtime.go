package resolver

import (
	"cmp"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/release"
)

// docker stands for dockershim where the kubelet has it, and for cri-dockerd after that.
const docker = "docker"

// runtimeSockets maps the end of a criSocket to the runtime that listens on it.
var runtimeSockets = map[string]string{
	"/containerd.sock":  release.Containerd,
	"/crio.sock":        release.CRIO,
	"/cri-dockerd.sock": release.CRIDockerd,
	"/dockershim.sock":  release.Dockershim,
}

// runtimeChoice is as much as is known of the node's runtime.
type runtimeChoice struct {
	name    string // empty if unknown
	version string // empty if unknown; may be a bare minor
}

// isDocker reports whether the choice is Docker, with the kubelet's version deciding on its shim.
func (c runtimeChoice) isDocker() bool {
	return c.name == docker || c.name == release.Dockershim
}

// readRuntime combines the request's runtime with the one that the config's criSocket implies.
func (r *resolution) readRuntime() error {
	choice, err := parseRuntime(r.req.Runtime)
	if err != nil {
		return err
	}

	if choice.isDocker() && choice.version != "" {
		r.plan.note("Docker's version does not decide the sandbox image, so @%s is ignored; cri-dockerd's does",
			choice.version)
		choice.version = ""
	}

	socket := r.config.CRISocket
	if inFile, ok := runtimeOfSocket(socket.Text()); ok {
		if !choice.allows(inFile) {
			return socket.Errorf("criSocket is %s's, but --runtime is %s", inFile, r.req.Runtime).
				Hint("drop the flag or change the file")
		}

		choice.name = inFile
	}

	r.runtime = choice

	return nil
}

// parseRuntime reads NAME[@VERSION].
func parseRuntime(s string) (runtimeChoice, error) {
	name, version := release.SplitRuntime(s)

	known := name == "" || name == docker || release.IsRuntime(name)
	if !known {
		return runtimeChoice{}, hint.Errorf("unknown runtime %q", s).
			Hint("choose containerd, cri-o, docker or cri-dockerd, with an optional @VERSION").
			Hint("or name the image with --sandbox-image")
	}

	return runtimeChoice{name: name, version: version}, nil
}

func runtimeOfSocket(socket string) (string, bool) {
	for suffix, runtime := range runtimeSockets {
		if strings.HasSuffix(socket, suffix) {
			return runtime, true
		}
	}

	return "", false
}

// allows reports whether a runtime of the release data fits the choice.
func (c runtimeChoice) allows(runtime string) bool {
	switch c.name {
	case "":
		return true
	case docker:
		return runtime == release.Dockershim || runtime == release.CRIDockerd
	default:
		return runtime == c.name
	}
}

// sandboxes returns the rows of every CRI runtime release that the node could have, at least one.
// It leaves out dockershim, whose image depends on kubeadm and its config.
func (c runtimeChoice) sandboxes(kubernetes release.Version) ([]release.Sandbox, error) {
	fitsVersion, err := c.versionFilter(kubernetes)
	if err != nil {
		return nil, err
	}

	var rows []release.Sandbox
	for _, row := range release.Sandboxes() {
		usable := row.Runtime != release.Dockershim && row.Image != ""
		if usable && c.allows(row.Runtime) && fitsVersion(row) {
			rows = append(rows, row)
		}
	}

	if len(rows) == 0 {
		name := cmp.Or(c.name, "any runtime")
		version := cmp.Or(c.version, "under Kubernetes "+kubernetes.String())

		return nil, hint.Errorf("the release data has no sandbox image for %s %s", name, version).
			Hint("give --sandbox-image; on the node, `containerd config dump` or `crio config` shows it")
	}

	return rows, nil
}

// versionFilter returns a test for the rows that hold the chosen version. With none chosen, every
// release that can run this Kubernetes passes.
func (c runtimeChoice) versionFilter(kubernetes release.Version) (func(release.Sandbox) bool, error) {
	if c.version == "" {
		return func(row release.Sandbox) bool { return row.Runs(kubernetes) }, nil
	}

	if major, minor, ok := parseBareMinor(c.version); ok {
		return func(row release.Sandbox) bool { return row.Touches(major, minor) }, nil
	}

	version, err := release.ParsePackaged(c.version)
	if err != nil {
		return nil, hint.Errorf("%q is not a version of %s", c.version, c.name).
			Hint("write it as in containerd@1.6.20 or cri-o@1.30")
	}

	return func(row release.Sandbox) bool { return row.Holds(version) }, nil
}
