package preflight

// This file demands kubeadm's images for a version that stands outside the cluster's own settings.

import (
	"cmp"
	"errors"
	"slices"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/resolver"
)

// requireUpgrade demands the images of the version that an UpgradeConfiguration leads to.
func (in *Input) requireUpgrade(req resolver.Request, version yamldoc.Node) {
	if !kubeadm.IsExact(version.Text()) { // A rule reports a label.
		return
	}

	req.Kubeadm = in.kubeadmForUpgrade(version.Text())
	if err := in.requireVersion(req, version.Text()); err != nil {
		in.doubtImages(version, err)
	}
}

// kubeadmForUpgrade is this host's kubeadm if that can do the upgrade, and else the one that will replace it.
func (in *Input) kubeadmForUpgrade(kubernetes string) string {
	installed, errInstalled := release.ParseVersion(in.Host.Kubeadm)
	target, errTarget := release.ParseVersion(kubernetes)
	if errInstalled == nil && errTarget == nil && installed.SameMinor(target) && installed.Cmp(target) >= 0 {
		return in.Host.Kubeadm
	}
	return in.plannedKubeadm(kubernetes)
}

// plannedKubeadm is the kubeadm that the plan pairs with a version, or else that version's own.
func (in *Input) plannedKubeadm(kubernetes string) string {
	if i := in.indexInPlan(kubernetes); i >= 0 {
		return in.Want.Kubeadm[i]
	}
	return kubernetes
}

func (in *Input) indexInPlan(kubernetes string) int {
	return slices.IndexFunc(in.Want.Kubernetes, func(planned string) bool {
		return program{installed: kubernetes, wanted: []string{planned}}.match() == sameVersion
	})
}

// requireClusterAPI demands the images of a cluster that Cluster API builds. The control plane's version decides
// them on a worker too, since kube-proxy and CoreDNS are the cluster's.
func (in *Input) requireClusterAPI(req resolver.Request, founder *machine.Machine) {
	if founder.Kind == machine.KindControlPlaneTemplate {
		in.Pods.AddDoubt(founder.Object.Pos(), founder.Name+" is checked without the patches of its ClusterClass",
			"give the KubeadmControlPlane that is made from it")
	}

	version := cmp.Or(founder.KubernetesVersion(), in.Own.Version)
	kubernetes := cmp.Or(version.Text(), in.plannedKubernetes())
	place := cmp.Or(version, founder.Object, in.Own.Object)
	if !kubeadm.IsExact(kubernetes) {
		in.doubtImages(place, errors.New(kubernetes+" is not an exact version"))
		return
	}

	// A worker's kubeadm may be of an older minor, and then picks none of the cluster's images.
	match := program{installed: in.Host.Kubeadm, wanted: []string{kubernetes}}.match()
	if in.Host.Kubeadm != "" && (match != otherMinor || in.Want.Role != resolver.Worker) {
		req.Kubeadm = in.Host.Kubeadm
		err := in.requireVersion(req, kubernetes)
		if err == nil {
			in.DemandsKubeadmsImages = founder.Object.Exists() || !in.Want.FromConfig
			return
		}
		in.doubtImages(place, err)
	}

	req.Kubeadm = in.plannedKubeadm(kubernetes)
	if err := in.requireVersion(req, kubernetes); err != nil {
		in.doubtImages(place, err)
	}
}

// requireVersion demands a version's images under the settings of this host's cluster, or else of the plan.
func (in *Input) requireVersion(req resolver.Request, kubernetes string) error {
	founder := in.Founder(in.Own)
	if !founder.HasClusterSettings() && in.Want.FromConfig {
		if in.indexInPlan(kubernetes) < 0 {
			return errors.New("the image " +
				"list is not for " + kubernetes + ", and its kubeadm config is not among the files")
		}
		return nil
	}

	if !founder.HasClusterSettings() {
		req.ImageRepository = in.Want.ImageRepository
	}

	req, err := atVersion(founder, req, kubernetes)
	if err != nil {
		return err
	}
	return in.requireKubeadms(req)
}

// atVersion gives a request a Kubernetes version, and the image settings of m's cluster.
func atVersion(m *machine.Machine, req resolver.Request, kubernetes string) (resolver.Request, error) {
	config := m.Config
	if config == nil {
		var err error
		config, err = kubeadm.FromClusterAPI(m.API, m.Cluster, m.Init)
		if err != nil {
			return req, err
		}
	}

	kubeadmVersion, err := release.ParseVersion(cmp.Or(req.Kubeadm, kubernetes))
	if err != nil {
		return req, err
	}

	req.Kubernetes = []string{kubernetes}
	req.ConfigName = "the kubeadm config made from " + m.Name
	req.Config, err = config.AtVersion(kubeadmVersion, kubernetes)
	return req, err
}

// ownImages returns kubeadm's images for a role, at the version and under the settings of m's cluster.
func ownImages(m *machine.Machine, role resolver.Role) ([]string, error) {
	req, err := atVersion(m, resolver.Request{Role: role, SandboxImage: anySandbox}, m.KubernetesVersion().Text())
	if err != nil {
		return nil, err
	}

	plan, err := kubeadmsPlan(req)
	var names []string
	for _, img := range plan.Images {
		names = append(names, img.Name)
	}
	return names, err
}
