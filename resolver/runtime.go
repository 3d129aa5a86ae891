package resolver

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// docker stands for dockershim where the kubelet has it, and for cri-dockerd after that.
const docker = "docker"

// runtimeSockets maps a criSocket's file name to the runtime that listens on it.
var runtimeSockets = map[string]string{
	"containerd.sock":  release.Containerd,
	"crio.sock":        release.CRIO,
	"cri-dockerd.sock": release.CRIDockerd,
	"dockershim.sock":  release.Dockershim,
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

// readRuntimes combines the request's runtimes with the one that the config's criSocket implies.
func (r *resolution) readRuntimes() error {
	r.sandboxImages = givenOnce(r.req.SandboxImage, r.req.SandboxImages)
	given := givenOnce(r.req.Runtime, r.req.Runtimes)

	for _, runtime := range given {
		choice, err := parseRuntime(runtime)
		if err != nil {
			return err
		}

		if choice.isDocker() && choice.version != "" {
			r.plan.note("Docker's version does not decide the sandbox (pause) image, so @%s is ignored; "+
				"cri-dockerd's does",
				choice.version)
			choice.version = ""
		}

		r.runtimes = append(r.runtimes, choice)
	}

	if len(r.runtimes) == 0 {
		r.runtimes = []runtimeChoice{{}}
	}

	return r.applyCRISocket(given)
}

// applyCRISocket requires that the config's runtime is one of the request's. The others are other nodes'.
func (r *resolution) applyCRISocket(given []string) error {
	socket := r.config.CRISocket

	inFile, ok := runtimeSockets[path.Base(socket.Text())]
	if !ok {
		return nil
	}

	i := slices.IndexFunc(r.runtimes, func(choice runtimeChoice) bool { return choice.allows(inFile) })
	if i < 0 {
		return socket.Errorf("criSocket is %s's, but --runtime is %s", inFile, strings.Join(given, ", ")).
			Hint("drop the flag or change the file; for a mixed fleet, add --runtime %s", inFile)
	}

	r.runtimes[i].name = inFile

	return nil
}

// givenOnce returns the values that are not empty, without repeats.
func givenOnce(first string, more []string) []string {
	return slices.DeleteFunc(set.Add([]string{first}, more...), func(value string) bool { return value == "" })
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

	if len(rows) == 0 && c.isAheadOfData(kubernetes) {
		return []release.Sandbox{release.NewestSandbox(c.name)}, nil
	}

	if len(rows) == 0 {
		name := cmp.Or(c.name, "any runtime")
		version := cmp.Or(c.version, "under Kubernetes "+kubernetes.String())

		return nil, hint.Errorf("imgprep's table of releases has no sandbox (pause) image for %s %s", name, version).
			Hint("give --sandbox-image; on the node, `containerd config dump` or `crio config` shows it")
	}

	return rows, nil
}

// isAheadOfData is true for CRI-O under a Kubernetes minor that came out after the last CRI-O in the data.
func (c runtimeChoice) isAheadOfData(kubernetes release.Version) bool {
	if c.name != release.CRIO || c.version != "" {
		return false
	}

	return kubernetes.Minor() > release.NewestSandbox(c.name).Last.Minor()
}

// isUnknownPatch is true for a release that the data lacks, of a minor that it has.
func (c runtimeChoice) isUnknownPatch() bool {
	version, err := release.ParsePackaged(c.version)
	if _, isKnown := release.FindSandbox(c.name, version); err != nil || isKnown {
		return false
	}

	return slices.ContainsFunc(release.Sandboxes(), func(row release.Sandbox) bool {
		return row.Runtime == c.name && row.Touches(version.Major(), version.Minor())
	})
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

	if c.isUnknownPatch() { // A patch may take over the image of a later minor.
		return func(row release.Sandbox) bool {
			return row.Touches(version.Major(), version.Minor()) || row.First.Cmp(version) > 0
		}, nil
	}

	return func(row release.Sandbox) bool { return row.Holds(version) }, nil
}
