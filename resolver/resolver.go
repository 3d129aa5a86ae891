// Package resolver works out, offline, the container images that a kubeadm node will run.
//
// kubeadm's own list knows the Kubernetes version, kubeadm's version and its config. A node also
// needs its runtime's sandbox image and the user's add-ons. What is known is listed exactly, as
// required; what is unknown is covered with every image that could be right; a later patch than the
// embedded data holds gives a doubt; and any other release that it lacks is an error.
//
// Resolve is a pure function: it touches no file, process or network.
package resolver

import (
	"cmp"
	"fmt"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
)

// Resolve returns the images for a request.
func Resolve(req Request) (*Plan, error) {
	r := &resolution{
		req:    req,
		config: &kubeadm.Config{},
		plan:   newPlanBuilder(req),
	}

	if err := r.readRequest(); err != nil {
		return nil, err
	}

	for _, t := range r.targets {
		r.plan.step = t.kubernetes.String()
		if err := r.addTarget(t); err != nil {
			return nil, err
		}
	}

	r.plan.step = ""
	r.addAddOns()

	return r.plan.finish()
}

// resolution is the state of one Resolve.
type resolution struct {
	req Request

	// readRequest fills these in.
	config        *kubeadm.Config
	targets       []*target       // oldest first
	repository    string          // the user's imageRepository, or empty
	runtimes      []runtimeChoice // at least one
	sandboxImages []string

	plan *planBuilder
}

// addTarget adds the images of one Kubernetes version, for every architecture.
func (r *resolution) addTarget(t *target) error {
	r.plan.Kubernetes = append(r.plan.Kubernetes, t.kubernetes.String())
	r.plan.Kubeadm = append(r.plan.Kubeadm, t.kubeadm.String())
	if r.req.AddOnsOnly { // The versions are only recorded, so the release data need not have them.
		return nil
	}

	for _, arch := range r.plan.Arch {
		images, err := r.kubeadmImages(t, arch)
		if err != nil {
			return err
		}

		if r.req.AsKubeadm {
			r.addAsKubeadm(t, images)
			continue
		}

		for _, img := range images {
			r.addIfNodeNeeds(t, img)
		}

		if err := r.addSandboxes(t, arch, images); err != nil {
			return err
		}

		r.addDistributions(t)
	}

	if r.req.FromUpstream {
		r.setUpstreamNames(t)
	}

	return nil
}

// addAsKubeadm adds just the images that kubeadm lists, in its order and spelling.
func (r *resolution) addAsKubeadm(t *target, images []kubeadmImage) {
	if t.rules.NoListCommand {
		r.plan.note("kubeadm %s has no `config images list`; these are the images that it deploys", t.kubeadm)
	}

	var listed []Image
	for _, img := range images {
		if !img.unlisted {
			listed = append(listed, img.Image)
		}
	}

	r.plan.addVerbatim(listed)
}

// addIfNodeNeeds adds one of kubeadm's images if this node runs it, or kubeadm's preflight demands it.
func (r *resolution) addIfNodeNeeds(t *target, img kubeadmImage) {
	if !img.Component.RunsOn(r.plan.Role) {
		return
	}

	// The oldest kubeadms demand no image, so there the runtime alone decides on the pause image.
	if img.Component == Pause && t.rules.NoListCommand {
		return
	}

	// A worker needs only what it runs: the preflight that demands more is the control plane's.
	skipped := r.skipsPhaseOf(img.Component)
	if r.plan.Role == Worker && (skipped || img.neverRuns) {
		return
	}

	reason := img.Reasons[0]
	if img.Component == Pause && r.plan.Role == Worker {
		const format = "kubeadm %s may run it on any node, to check the cluster before an upgrade"
		reason.Text = fmt.Sprintf(format, t.kubeadm)
	}

	if skipped {
		switch {
		case t.rules.JoinHonoursSkippedAddOns:
			return
		case t.rules.InitHonoursSkippedAddOns:
			img.Required = false
			reason.Text += "; skipPhases spares init, but a joining control-plane node may require it"
		default:
			reason.Text += "; preflight requires it in spite of skipPhases"
		}
	}

	r.plan.add(img.Image, reason)
}

// skipsPhaseOf reports whether the config's skipPhases keep kubeadm from deploying a component.
func (r *resolution) skipsPhaseOf(component Component) bool {
	switch component {
	case Proxy:
		return kubeadm.Skips(r.config.SkipPhases, "kube-proxy")
	case CoreDNS, KubeDNS:
		return kubeadm.Skips(r.config.SkipPhases, "coredns")
	default:
		return false
	}
}

// addDistributions covers the images that installers ran in place of kubeadm's. Their names are in
// upstream's registry, so they do not apply to a cluster with a repository of its own.
func (r *resolution) addDistributions(t *target) {
	if r.repository != "" {
		return
	}

	for _, row := range release.DistributionsFor(t.kubernetes) {
		img := Image{Name: row.Image, Component: Component(row.Component)}
		r.plan.add(img, Reason{Text: row.Reason, Evidence: row.Evidence})
	}
}

func (r *resolution) addAddOns() {
	for _, addOn := range r.req.AddOns {
		img := Image{Name: addOn.Name, Component: Extra, Required: !addOn.Cover}
		r.plan.add(img, Reason{Text: "named by " + cmp.Or(addOn.Source, "your settings"), Evidence: addOn.Evidence})
	}
}
