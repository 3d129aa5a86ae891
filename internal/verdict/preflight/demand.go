package preflight

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/resolver"
)

// InitMachine returns the plain config that holds the settings of this host's cluster, or nil.
func (in *Input) InitMachine() *machine.Machine {
	if founder := in.Founder(in.Own); founder.IsInitConfig() {
		return founder
	}
	return nil
}

// AddDemands adds to Want the images that this host will ask for, whatever was planned: those of its
// own kubeadm under the given config and its patches, and those of its static pods and the given add-ons.
func (in *Input) AddDemands(arch string, ask func(resolver.Question) ([]string, error)) error {
	// The caller's set stays as it is.
	want := *in.Want
	want.Images = slices.Clone(want.Images)
	in.Want = &want

	for _, use := range in.podsOnHost() {
		in.requirePod(use)
	}
	in.addOptionalImages()

	if in.Want.Install == nil && in.clusterVersion() == "" { // A rule reports it.
		return nil
	}

	base := resolver.Request{
		Arch:         []string{arch},
		Role:         in.Want.Role,
		SandboxImage: anySandbox,
		Ask:          ask,
	}
	for _, m := range in.Peers(in.Own) {
		in.requireUpgrade(base, m.UpgradeVersion())
	}

	if founder := in.Founder(in.Own); founder.Object.Exists() || in.Own.Object.Exists() {
		in.requireClusterAPI(base, founder)
		return nil
	}

	// With another kubeadm than the planned one, the rule on its version fails the host, and a doubt tells the cause.
	if err := in.requireInstall(base); slices.Contains(in.Want.Kubeadm, in.Host.Kubeadm) {
		return err
	}
	return nil
}

// anySandbox spares the release data from knowing the sandbox image, for which the runtime is asked.
const anySandbox = "any"

// podsOnHost returns the images of every pod that may run on this host, but for kubeadm's own.
func (in *Input) podsOnHost() []addon.Use {
	uses := slices.Concat(in.Pods.Uses, in.Own.Pods.Uses, in.Patched)

	// A workload among the control plane's files is there to be applied to the cluster.
	if founder := in.Founder(in.Own); founder != in.Own {
		for _, use := range founder.Pods.Uses {
			if !strings.HasPrefix(use.Object, "Pod/") {
				uses = append(uses, use)
			}
		}
	}

	return slices.DeleteFunc(uses, func(use addon.Use) bool { return use.Name == "" })
}

// requirePod demands a pod's image. The rules judge this pod's pull policy as the file has it now, so
// what the plan says of that is dropped.
func (in *Input) requirePod(use addon.Use) {
	img := imageOf(use)
	img.Required = true
	planned := in.Want.Require(img)
	planned.HasPullSecret = planned.HasPullSecret || use.HasPullSecret

	isThisPod := func(user string) bool { return user == use.User() }
	planned.PulledAlwaysBy = slices.DeleteFunc(slices.Clone(planned.PulledAlwaysBy), isThisPod)

	// --image-arch may know where a workload runs, but these pods run here.
	if slices.Contains(in.Static, use) || slices.Contains(in.Patched, use) || slices.Contains(in.Own.Pods.Uses, use) {
		planned.OnlyOn = nil
	}
}

// addOptionalImages adds what the given add-ons may start, and drops the doubts about them that the plan has settled.
func (in *Input) addOptionalImages() {
	var required []string
	for _, img := range in.Want.Images {
		if img.Required {
			required = append(required, img.Name)
		}
	}
	in.Pods.Settle(required)

	open := addon.Scan{Doubts: in.Pods.Doubts}
	open.Exclude(in.Want.Excluded)
	in.Pods.Doubts = open.Doubts

	for _, use := range slices.Concat(in.Pods.Cover, in.Own.Pods.Cover) {
		in.Want.Cover(imageOf(use))
	}
}

func imageOf(use addon.Use) resolver.Image {
	img := resolver.Image{
		Name:      use.Name,
		Component: resolver.Extra,
		Reasons:   []resolver.Reason{{Text: cmp.Or(use.Operator, use.Object) + " names it, at " + use.Pos.String()}},
	}
	if asked := ref.AsAsked(use.Spelling); asked != use.Name {
		img.Spellings = []string{asked}
	}
	return img
}

// requireKubeadms demands what kubeadm deploys or checks for.
func (in *Input) requireKubeadms(req resolver.Request) error {
	plan, err := kubeadmsPlan(req)
	for _, img := range plan.Images {
		in.Want.Require(img)
	}
	if err != nil {
		return err
	}

	// What the plan doubted of this kubeadm is settled if it has answered now.
	isSettled := func(doubt lock.Doubt) bool { return doubt.Subject == kubeadm.DoubtSubject(req.Kubeadm) }
	in.Want.Doubts = slices.DeleteFunc(slices.Clone(in.Want.Doubts), isSettled)

	for _, doubt := range plan.Doubts {
		again := addon.Doubt{Subject: doubt.Subject, What: doubt.What, Fix: doubt.Fix}
		in.Pods.Doubts = append(in.Pods.Doubts, unaccepted([]addon.Doubt{again}, in.Want.Accepted)...)
	}
	return nil
}

// kubeadmsPlan has only the images that kubeadm is sure to ask for.
func kubeadmsPlan(req resolver.Request) (resolver.Plan, error) {
	plan, err := resolver.Resolve(req)
	if err != nil {
		return resolver.Plan{}, err
	}

	isOthers := func(img resolver.Image) bool { return !img.Required || img.Component == resolver.Sandbox }
	plan.Images = slices.DeleteFunc(plan.Images, isOthers)
	return *plan, nil
}

// requireInstall demands what this host's kubeadm will ask for under a plain config, or none. That is not known
// for a host without kubeadm, or if the plan had a config that is not given here.
func (in *Input) requireInstall(req resolver.Request) error {
	initMachine := in.InitMachine()
	if in.Host.Kubeadm == "" && initMachine != nil {
		in.doubtImages(initMachine.MainDocument(), errors.New("there is no kubeadm here to take the version from"))
	}

	configIsMissing := initMachine == nil && in.Want.FromConfig
	if in.Host.Kubeadm == "" || configIsMissing {
		return nil
	}

	req.Kubeadm = in.Host.Kubeadm
	if initMachine == nil {
		req.ImageRepository = in.Want.ImageRepository
	} else {
		req.Config = initMachine.File
		req.ConfigName = initMachine.Name
	}
	namesVersion := initMachine != nil && kubeadm.IsExact(initMachine.Config.KubernetesVersion.Text())
	if !namesVersion || initMachine.Config.IsLive {
		req.Kubernetes = []string{in.plannedKubernetes()}
	}

	err := in.requireKubeadms(req)
	in.DemandsKubeadmsImages = err == nil
	if err != nil {
		in.doubtImages(in.Own.MainDocument(), err)
	}
	return err
}

// doubtImages notes that kubeadm's images could not be worked out from a setting.
func (in *Input) doubtImages(setting yamldoc.Node, cause error) {
	in.Pods.AddDoubt(setting.Pos(), "the images that kubeadm will ask for are not known: "+cause.Error(),
		"correct that, and give rendered files with exact versions, the first control-plane node's too")
}

// plannedKubernetes is the version that the plan pairs with this host's kubeadm, or else the plan's first.
func (in *Input) plannedKubernetes() string {
	if i := slices.Index(in.Want.Kubeadm, in.Host.Kubeadm); i >= 0 {
		return in.Want.Kubernetes[i]
	}
	return in.Want.Kubernetes[0]
}
