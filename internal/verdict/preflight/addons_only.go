package preflight

// An install needs more than a plan of add-ons has. This file takes the rest from the host and its config, or says
// that it cannot.

import (
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// clusterVersion is empty unless the files have both the settings of this host's cluster and its exact version.
// With less, kubeadm's images would be a guess.
func (in *Input) clusterVersion() string {
	founder := in.Founder(in.Own)
	version, err := release.ParseVersion(founder.KubernetesVersion().Text())
	if err != nil || !founder.HasClusterSettings() {
		return ""
	}
	return version.String()
}

// kubernetesNotChecked finds an install of which only the add-ons were looked for.
func kubernetesNotChecked(c *checker) {
	if c.Want.Install != nil || c.DemandsKubeadmsImages {
		return
	}

	c.reportDoubt(yamldoc.Pos{},
		"the image list has only add-ons, so Kubernetes' own images were not checked",
		"give the cluster's kubeadm config with an exact kubernetesVersion, or --bundle with Kubernetes' images")
}
