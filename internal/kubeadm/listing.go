package kubeadm

import (
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/release"
)

// listingConfig is a config cut down to what decides images.
type listingConfig struct {
	APIVersion        string          `yaml:"apiVersion"`
	Kind              string          `yaml:"kind"`
	KubernetesVersion string          `yaml:"kubernetesVersion"`
	ImageRepository   string          `yaml:"imageRepository,omitempty"`
	UnifiedImage      string          `yaml:"unifiedControlPlaneImage,omitempty"`
	Hyperkube         bool            `yaml:"useHyperKubeImage,omitempty"`
	FeatureGates      map[string]bool `yaml:"featureGates,omitempty"`
	DNS               listingPart     `yaml:"dns,omitempty"`
	Proxy             listingPart     `yaml:"proxy,omitempty"`
	Etcd              struct {
		Flat     listingPart `yaml:",inline"`
		Local    listingPart `yaml:"local,omitempty"`
		External listingPart `yaml:"external,omitempty"`
	} `yaml:"etcd,omitempty"`
}

type listingPart struct {
	Type       string   `yaml:"type,omitempty"`
	Image      string   `yaml:"image,omitempty"`
	Repository string   `yaml:"imageRepository,omitempty"`
	Tag        string   `yaml:"imageTag,omitempty"`
	Disabled   bool     `yaml:"disabled,omitempty"`
	Endpoints  []string `yaml:"endpoints,omitempty"`
}

// ForListing writes a config that makes a kubeadm list this config's images, or nil if flags will
// do. It holds an exact version, so that kubeadm stays off the network; none of the user's tokens;
// and an API that this kubeadm reads, which on an upgrade path the user's may not be.
func (c *Config) ForListing(rules release.Rules, kubernetes, repository string) ([]byte, error) {
	api := c.Cluster.API
	if !c.Cluster.Exists() && repository == "" {
		return nil, nil
	}
	if !slices.Contains(rules.ConfigAPIs, api) {
		api = rules.ConfigAPIs[len(rules.ConfigAPIs)-1]
	}
	out := listingConfig{
		APIVersion: Group + "/" + api, Kind: "ClusterConfiguration",
		KubernetesVersion: kubernetes, ImageRepository: repository,
		UnifiedImage: c.UnifiedImage.Text(), Hyperkube: c.Hyperkube,
		DNS:   listingPart{Type: c.DNSType.Text(), Repository: c.DNS.Repository.Text(), Tag: c.DNS.Tag.Text(), Disabled: c.NoDNS},
		Proxy: listingPart{Disabled: c.NoProxy},
	}
	if !Since(api, "v1alpha3") {
		out.Kind = "MasterConfiguration"
	}
	if on, set := c.CoreDNSGate.Bool(); set {
		out.FeatureGates = map[string]bool{"CoreDNS": on}
	}
	etcd, into := listingPart{Image: c.EtcdImage.Text(), Repository: c.Etcd.Repository.Text(), Tag: c.Etcd.Tag.Text()}, &out.Etcd.Local
	if c.ExternalEtcd {
		etcd, into = listingPart{Endpoints: []string{"http://etcd.invalid:2379"}}, &out.Etcd.External
	}
	if api == "v1alpha1" {
		into = &out.Etcd.Flat
	}
	*into = etcd
	return yaml.Marshal(out)
}
