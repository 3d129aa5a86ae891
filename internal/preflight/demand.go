package preflight

import (
	"slices"

	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/resolver"
)

// Founder returns the plain config that holds the cluster's settings, or nil.
func (in *Input) Founder() *Machine {
	for _, m := range append([]*Machine{in.Own}, in.peers(in.Own)...) {
		if m.Config != nil && (m.Cluster.Exists() || m.Init.Exists()) {
			return m
		}
	}
	return nil
}

// AddDemands adds to Want the images that this host will ask for, whatever was planned: those of its
// own kubeadm under the given config, and those of its static pods and the given add-ons.
func (in *Input) AddDemands(arch string, ask func(resolver.Question) ([]string, error)) error {
	want := *in.Want
	want.Images, in.Want = slices.Clone(want.Images), &want
	require := func(img resolver.Image) {
		if i := slices.IndexFunc(want.Images, func(has demand.Demand) bool { return has.Name == img.Name }); i < 0 {
			want.Images = append(want.Images, demand.Demand{Entry: lock.NewEntry(img)})
		} else if !want.Images[i].Required {
			want.Images[i].Required, want.Images[i].Component = true, img.Component
		}
	}
	for _, use := range in.Pods.Uses {
		require(resolver.Image{Name: use.Name, Component: resolver.Extra, Required: true, Reasons: []resolver.Reason{{Text: use.Object + " names it, at " + use.Pos.String()}}})
	}
	req, known := in.kubeadmRequest(arch)
	if !known {
		return nil
	}
	req.Ask = ask
	plan, err := resolver.Resolve(req)
	if err != nil {
		return err
	}
	for _, img := range plan.Images {
		if img.Required && img.Component != resolver.Sandbox {
			require(img)
		}
	}
	in.Covered = true
	return nil
}

// kubeadmRequest is not known for a host without kubeadm, or if the plan had a config that is not given here.
func (in *Input) kubeadmRequest(arch string) (req resolver.Request, known bool) {
	founder := in.Founder()
	if in.Host.Kubeadm == "" || founder == nil && in.Want.FromConfig {
		return req, false
	}
	req = resolver.Request{Kubeadm: in.Host.Kubeadm, Arch: []string{arch}, Role: in.Want.Role}
	req.SandboxImage = "any" // The runtime is asked for that, so the data need not know it.
	if founder == nil {
		req.ImageRepository = in.Want.ImageRepository
	} else {
		req.Config, req.ConfigName = founder.File, founder.Name
	}
	if founder == nil || !kubeadm.IsExact(founder.Config.KubernetesVersion.Text()) {
		req.Kubernetes = []string{in.Want.Kubernetes[max(0, slices.Index(in.Want.Kubeadm, in.Host.Kubeadm))]}
	}
	return req, true
}
