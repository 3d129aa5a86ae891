package resolver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/release"
)

// docker stands for dockershim where the kubelet has it, and for cri-dockerd after that.
const docker = "docker"

// runtimeChoice is as much as is known of the node's runtime.
type runtimeChoice struct {
	name    string // empty if unknown
	version string // empty if unknown; may be a bare minor
}

func (r *resolution) readRuntime() error {
	name, version, _ := strings.Cut(strings.ToLower(strings.TrimSpace(r.req.Runtime)), "@")
	switch name {
	case "crio":
		name = release.CRIO
	case docker, release.Dockershim:
		if version != "" {
			r.note("Docker's version does not decide the sandbox image, so @%s is ignored; cri-dockerd's does", version)
			version = ""
		}
	case "", release.Containerd, release.CRIO, release.CRIDockerd:
	default:
		return hint.Errorf("unknown runtime %q", r.req.Runtime).
			Hint("choose containerd, cri-o, docker or cri-dockerd, with an optional @VERSION").Hint("or name the image with --sandbox-image")
	}
	socket := r.config.CRISocket
	inFile := runtimeOfSocket(socket.Text())
	if name == "" || name == docker && (inFile == release.Dockershim || inFile == release.CRIDockerd) {
		name = cmp.Or(inFile, name)
	}
	if inFile != "" && inFile != name {
		return socket.Errorf("criSocket is %s's, but --runtime is %s", inFile, r.req.Runtime).Hint("drop the flag or change the file")
	}
	r.runtime = runtimeChoice{name, version}
	return nil
}

func runtimeOfSocket(socket string) string {
	for _, known := range [][2]string{
		{"cri-dockerd", release.CRIDockerd}, {"dockershim", release.Dockershim}, {"crio", release.CRIO}, {"containerd", release.Containerd},
	} {
		if strings.HasSuffix(socket, "/"+known[0]+".sock") {
			return known[1]
		}
	}
	return ""
}

// addSandbox adds the image that the runtime starts every pod with, or all that it could be.
func (r *resolution) addSandbox(t *target, arch string, ofKubeadm []kubeadmImage) error {
	if r.req.SandboxImage != "" {
		r.add(Image{Name: r.req.SandboxImage, Component: Sandbox, Required: true}, Reason{Text: "given as the runtime's sandbox image"})
		return nil
	}
	choice, shim := r.runtime, release.HasDockershim(t.k8s)
	switch {
	case shim && (choice.name == docker || choice.name == release.Dockershim):
		return r.addDockershim(t, arch, ofKubeadm)
	case shim && choice.name == "" && r.req.NoCover:
		// The kubelet's default is no more than likely, and the checks below say so.
	case shim && choice.name == "":
		if err := r.addDockershim(t, arch, ofKubeadm); err != nil {
			return err
		}
	case choice.name == docker || choice.name == release.Dockershim:
		choice.name = release.CRIDockerd
	}
	rows, err := choice.sandboxes(t.k8s)
	if err != nil {
		return err
	}
	exact := choice.version != "" && !slices.ContainsFunc(rows, func(s release.Sandbox) bool { return s.Image != rows[0].Image })
	if !exact {
		if r.req.NoCover {
			return hint.Errorf("--no-cover needs to know the sandbox image").Hint("give --runtime NAME@MAJOR.MINOR.PATCH, or --sandbox-image")
		}
		r.note("the runtime's exact version is not given, so each sandbox image that it could ask for is covered; " +
			"--runtime NAME@VERSION or --sandbox-image gives just one")
		// Guides for containerd and CRI-O have people set the sandbox image to kubeadm's.
		if pause, ok := pauseOf(ofKubeadm); ok && r.plan.Role == Worker && !t.rules.NoListCommand {
			r.add(Image{Name: pause.Name, Component: Sandbox, Arch: pause.Arch}, Reason{Text: "runtimes are often set to use kubeadm's pause image"})
		}
	}
	for _, row := range rows {
		r.add(Image{Name: row.Image, Component: Sandbox, Required: exact},
			Reason{fmt.Sprintf("%s %s starts pods with it", row.Runtime, row.Span), row.Cite()})
	}
	return nil
}

func pauseOf(images []kubeadmImage) (Image, bool) {
	if i := slices.IndexFunc(images, func(img kubeadmImage) bool { return img.Component == Pause }); i >= 0 {
		return images[i].Image, true
	}
	return Image{}, false
}

func (r *resolution) addDockershim(t *target, arch string, ofKubeadm []kubeadmImage) error {
	img := Image{Component: Sandbox, Required: true}
	var reason Reason
	if flag := kubeadm.KubeletArg(r.config.Node.Node, "pod-infra-container-image"); flag.Text() != "" {
		img.Name, reason.Text = flag.Text(), "the config has the kubelet start pods on Docker with it"
	} else if pause, ok := pauseOf(ofKubeadm); ok && t.rules.SetsDockershimSandbox {
		img.Name, reason = pause.Name, Reason{fmt.Sprintf("kubeadm %s has the kubelet start pods on Docker with it", t.kubeadm), pause.Reasons[0].Evidence}
	} else if row, ok := release.FindSandbox(release.Dockershim, t.k8s); ok {
		img.Name, reason = row.Image, Reason{fmt.Sprintf("the kubelet %s starts pods on Docker with it", t.k8s), row.Cite()}
		if strings.Contains(row.Image, "ARCH") {
			img.Name, img.Arch = strings.ReplaceAll(row.Image, "ARCH", arch), arch
		}
	} else {
		return hint.Errorf("the release data does not say which sandbox image the kubelet %s uses", t.k8s).
			Hint("give --sandbox-image; `kubelet --help` shows the default of --pod-infra-container-image")
	}
	r.add(img, reason)
	return nil
}

// sandboxes returns the rows of every runtime release that the node could have.
func (c runtimeChoice) sandboxes(k8s release.Version) ([]release.Sandbox, error) {
	match := func(s release.Sandbox) bool { return s.Runs(k8s) }
	if major, minor, ok := parseMinor(c.version); ok {
		match = func(s release.Sandbox) bool { return s.Touches(major, minor) }
	} else if c.version != "" {
		v, err := release.ParsePackaged(c.version)
		if err != nil {
			return nil, hint.Errorf("%q is not a version of %s", c.version, c.name).Hint("write it as in containerd@1.6.20 or cri-o@1.30")
		}
		match = func(s release.Sandbox) bool { return s.Holds(v) }
	}
	var rows []release.Sandbox
	for _, s := range release.Sandboxes() {
		if s.Runtime != release.Dockershim && (c.name == "" || c.name == s.Runtime) && s.Image != "" && match(s) {
			rows = append(rows, s)
		}
	}
	if len(rows) == 0 {
		return nil, hint.Errorf("the release data has no sandbox image for %s %s", cmp.Or(c.name, "any runtime"), cmp.Or(c.version, "under Kubernetes "+k8s.String())).
			Hint("give --sandbox-image; on the node, `containerd config dump` or `crio config` shows it")
	}
	return rows, nil
}
