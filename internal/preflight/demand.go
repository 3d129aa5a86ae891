package preflight

import (
	"slices"

	"github.com/imgprep/imgprep/internal/addon"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/yamldoc"
	"github.com/imgprep/imgprep/resolver"
)

// InitMachine returns the plain config that holds the settings of this host's cluster, or nil.
func (in *Input) InitMachine() *Machine {
	if in.Own.isInitConfig() {
		return in.Own
	}

	for _, peer := range in.peers(in.Own) {
		if peer.isInitConfig() {
			return peer
		}
	}
	return nil
}

// KubeletConfiguration returns the one that this host's kubelet will get, if the files have it.
func (in *Input) KubeletConfiguration() yamldoc.Node {
	if initMachine := in.InitMachine(); initMachine != nil {
		return firstSet(in.Own.Kubelet, initMachine.Kubelet)
	}
	return in.Own.Kubelet
}

// AddDemands adds to Want the images that this host will ask for, whatever was planned: those of its
// own kubeadm under the given config, and those of its static pods and the given add-ons.
func (in *Input) AddDemands(arch string, ask func(resolver.Question) ([]string, error)) error {
	// The caller's set stays as it is.
	want := *in.Want
	want.Images = slices.Clone(want.Images)
	want.Doubts = slices.Clone(want.Doubts)
	in.Want = &want

	for _, use := range in.Pods.Uses {
		in.requirePod(use)
	}
	for _, err := range in.SkippedPods {
		in.Want.Doubts = append(in.Want.Doubts, lock.Doubt{
			What: "a static pod is not judged: " + err.Error(),
			Fix:  "correct the file, or move it out of " + in.Host.StaticPodDir,
		})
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
			in.Want.Require(img)
		}
	}
	in.Covered = true
	return nil
}

// requirePod demands a pod's image. The rules judge this pod's pull policy as the file has it now, so
// what the plan says of that is dropped.
func (in *Input) requirePod(use addon.Use) {
	img := resolver.Image{
		Name:      use.Name,
		Component: resolver.Extra,
		Required:  true,
		Reasons:   []resolver.Reason{{Text: use.Object + " names it, at " + use.Pos.String()}},
	}
	if asked := ref.AsAsked(use.Spelling); asked != use.Name {
		img.Spellings = []string{asked}
	}

	planned := in.Want.Require(img)
	isThisPod := func(user string) bool { return user == use.User() }
	planned.PulledAlwaysBy = slices.DeleteFunc(slices.Clone(planned.PulledAlwaysBy), isThisPod)
}

// kubeadmRequest describes what this host's kubeadm will do. That is not known for a host without
// kubeadm, or if the plan had a config that is not given here.
func (in *Input) kubeadmRequest(arch string) (req resolver.Request, known bool) {
	initMachine := in.InitMachine()
	configIsMissing := initMachine == nil && in.Want.FromConfig
	if in.Host.Kubeadm == "" || configIsMissing {
		return resolver.Request{}, false
	}

	req = resolver.Request{
		Kubeadm:      in.Host.Kubeadm,
		Arch:         []string{arch},
		Role:         in.Want.Role,
		SandboxImage: "any", // The runtime is asked for that, so the release data need not know it.
	}

	if initMachine == nil {
		req.Kubernetes = []string{in.plannedKubernetes()}
		req.ImageRepository = in.Want.ImageRepository
		return req, true
	}

	req.Config = initMachine.File
	req.ConfigName = initMachine.Name
	if !kubeadm.IsExact(initMachine.Config.KubernetesVersion.Text()) {
		req.Kubernetes = []string{in.plannedKubernetes()}
	}
	return req, true
}

// plannedKubernetes is the version that the plan pairs with this host's kubeadm, or else the plan's first.
func (in *Input) plannedKubernetes() string {
	if i := slices.Index(in.Want.Kubeadm, in.Host.Kubeadm); i >= 0 {
		return in.Want.Kubernetes[i]
	}
	return in.Want.Kubernetes[0]
}
