package resolver

import (
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// archPlaceholder stands for the node's architecture in a name of the sandbox table.
const archPlaceholder = "ARCH"

// addSandboxes adds the image that each runtime starts every pod with, or all that it could be.
func (r *resolution) addSandboxes(t *target, arch string, ofKubeadm []kubeadmImage) error {
	for _, name := range r.sandboxImages {
		r.plan.add(requiredSandbox(name), Reason{Text: "given as the runtime's sandbox image"})
	}

	// A sandbox image replaces the default of a single runtime. Of several, it may be the setting of any one.
	if len(r.sandboxImages) > 0 && len(r.runtimes) == 1 {
		return nil
	}

	for _, choice := range r.runtimes {
		if err := r.addDefaultSandbox(t, choice, arch, ofKubeadm); err != nil {
			return err
		}
	}

	return nil
}

func (r *resolution) addDefaultSandbox(t *target, choice runtimeChoice, arch string, ofKubeadm []kubeadmImage) error {
	hasDockershim := release.HasDockershim(t.kubernetes)

	if choice.isDocker() {
		if hasDockershim {
			return r.addDockershimSandbox(t, arch, ofKubeadm)
		}

		choice.name = release.CRIDockerd
	}

	// A kubelet with dockershim uses it by default. That makes it likely, but not certain enough for
	// NoCover, which addCRISandboxes refuses.
	if hasDockershim && choice.name == "" && !r.req.NoCover {
		if err := r.addDockershimSandbox(t, arch, ofKubeadm); err != nil {
			return err
		}
	}

	return r.addCRISandboxes(t, choice)
}

// addCRISandboxes adds the default sandbox image of every runtime release that fits the choice.
func (r *resolution) addCRISandboxes(t *target, choice runtimeChoice) error {
	rows, err := choice.sandboxes(t.kubernetes)
	if err != nil {
		return err
	}

	hasOtherImage := func(row release.Sandbox) bool { return row.Image != rows[0].Image }
	certain := choice.version != "" && !choice.isUnknownPatch() && !slices.ContainsFunc(rows, hasOtherImage)
	switch {
	case certain:
	case r.req.NoCover && choice.isUnknownPatch():
		return hint.Errorf("--no-cover needs to know the sandbox (pause) image, "+
			"and imgprep's table of releases lacks %s %s",
			choice.name, choice.version).Hint("give --sandbox-image, or leave out --no-cover")
	case r.req.NoCover:
		return hint.Errorf("--no-cover needs to know the sandbox (pause) image").
			Hint("give --runtime NAME@MAJOR.MINOR.PATCH, or --sandbox-image")
	case choice.isUnknownPatch():
		r.plan.note("imgprep's table of releases lacks %s %s, so the sandbox (pause) images of its minor and of the "+
			"later ones are included as optional; --sandbox-image gives just one", choice.name, choice.version)
	default:
		r.plan.note("the runtime's exact version is not given, so each sandbox (pause) image that it could ask for " +
			"is included as optional; --runtime NAME@VERSION or --sandbox-image gives just one")
	}

	if choice.isAheadOfData(t.kubernetes) {
		r.plan.note("imgprep's table of releases has no CRI-O for Kubernetes %s, so the sandbox (pause) image of the "+
			"last one is included as optional, beside kubeadm's; `crio config` on a node shows the one to give to "+
			"--sandbox-image", t.kubernetes)
	}

	for _, row := range rows {
		img := Image{Name: row.Image, Component: Sandbox, Required: certain}
		reason := Reason{
			Text:     fmt.Sprintf("%s %s starts pods with it", row.Runtime, row.Span),
			Evidence: row.Cite(row.Runtime),
		}
		r.plan.add(img, reason)
	}

	return nil
}

// addDockershimSandbox adds the image that the kubelet starts pods on Docker with: the one that the
// config names, or else kubeadm's, or else the kubelet's default.
func (r *resolution) addDockershimSandbox(t *target, arch string, ofKubeadm []kubeadmImage) error {
	configured := kubeadm.KubeletArg(r.config.Node.Node, "pod-infra-container-image").Text()
	if configured != "" {
		r.plan.add(requiredSandbox(configured), Reason{Text: "the config has the kubelet start pods on Docker with it"})
		return nil
	}

	i := slices.IndexFunc(ofKubeadm, func(img kubeadmImage) bool { return img.Component == Pause })
	if i >= 0 && t.rules.SetsDockershimSandbox {
		pause := ofKubeadm[i]
		r.plan.add(requiredSandbox(pause.Name), Reason{
			Text:     fmt.Sprintf("kubeadm %s has the kubelet start pods on Docker with it", t.kubeadm),
			Evidence: pause.Reasons[0].Evidence,
		})

		return nil
	}

	return r.addKubeletsDefaultSandbox(t.kubernetes, arch)
}

func (r *resolution) addKubeletsDefaultSandbox(kubelet release.Version, arch string) error {
	row, ok := release.FindSandbox(release.Dockershim, kubelet)
	if !ok {
		return hint.Errorf("imgprep's table of releases does not say which sandbox image the kubelet %s uses", kubelet).
			Hint("give --sandbox-image; `kubelet --help` shows the default of --pod-infra-container-image")
	}

	img := requiredSandbox(row.Image)
	if strings.Contains(row.Image, archPlaceholder) {
		img.Name = strings.ReplaceAll(row.Image, archPlaceholder, arch)
		img.Arch = arch
	}

	r.plan.add(img, Reason{
		Text:     fmt.Sprintf("the kubelet %s starts pods on Docker with it", kubelet),
		Evidence: row.Cite("kubelet"),
	})

	return nil
}

func requiredSandbox(name string) Image {
	return Image{Name: name, Component: Sandbox, Required: true}
}
