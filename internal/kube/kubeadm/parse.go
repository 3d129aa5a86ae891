package kubeadm

import (
	"cmp"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// Parse reads a config leniently: it takes the encodings and the empty documents that editors and
// templates leave. It also takes the kubeadm-config ConfigMap, and a cluster's Cluster API objects.
func Parse(file string, data []byte) (*Config, error) {
	if len(data) > input.MaxSettings {
		return nil, input.TooLarge(file, input.MaxSettings)
	}

	nodes, err := yamldoc.All(file, data)
	if err != nil {
		return nil, err
	}

	return FromNodes(file, nodes)
}

// FromNodes is Parse for the documents of a file.
func FromNodes(file string, nodes []yamldoc.Node) (*Config, error) {
	if config, err := fromObjects(file, nodes); config != nil || err != nil {
		return config, err
	}

	return newConfig(file, nodes)
}

// ParseAs reads a config as one kubeadm release does, and refuses the files that it refuses.
func ParseAs(rules release.Rules, file string, data []byte) (*Config, error) {
	if len(data) > input.MaxSettings {
		return nil, input.TooLarge(file, input.MaxSettings)
	}

	// kubeadm lists nothing from these files, so there is no parser of its own to follow.
	if config, err := Parse(file, data); err == nil && (config.IsDerived || !config.Installs()) {
		return config, nil
	}

	config, err := SplitAs(rules, file, data)
	if err != nil {
		return nil, err
	}

	if !config.Installs() {
		return nil, noConfigError(file)
	}

	if config.Node.Kind == "JoinConfiguration" && !config.Cluster.Exists() {
		return nil, config.Node.Errorf("kubeadm lists no images for a JoinConfiguration").
			Hint("give the config of the first control-plane node")
	}

	return config, nil
}

// SplitAs finds a file's documents as one kubeadm release does for any of its commands.
func SplitAs(rules release.Rules, file string, data []byte) (*Config, error) {
	nodes, err := splitAs(rules, file, data)
	if err != nil {
		return nil, err
	}

	config, err := newConfig(file, nodes)
	if err != nil {
		return nil, err
	}

	for _, doc := range config.Documents {
		if doc.Group == "" && rules.RefusesCoreGroup {
			return nil, doc.Errorf("kubeadm refuses a %s in its config", doc.Kind).
				Hint("move it to a file of its own")
		}
	}
	return config, nil
}

func newConfig(file string, nodes []yamldoc.Node) (*Config, error) {
	docs, err := identifyAll(nodes)
	if err != nil {
		return nil, err
	}

	config := &Config{Documents: docs}
	config.findDocuments()

	if !config.Installs() && !config.Upgrade.Exists() {
		return nil, noConfigError(file)
	}

	var fields fieldReader
	config.readCluster(&fields)
	config.readNode(&fields)

	if fields.err != nil {
		return nil, fields.err
	}

	config.Notes = append(config.misspelledKeys(), config.misplacedKeys()...)

	return config, nil
}

// Installs reports whether the config has more than an UpgradeConfiguration.
func (c *Config) Installs() bool {
	return c.Cluster.Exists() || c.Node.Exists()
}

func noConfigError(file string) error {
	const kinds = "ClusterConfiguration, InitConfiguration or JoinConfiguration"

	return hint.Errorf("%s contains no %s of %s", file, kinds, Group).
		Hint("give the file for `kubeadm init --config`, the kubeadm-config ConfigMap or a KubeadmControlPlane").
		Hint("add-on YAML goes to --manifests")
}

func (c *Config) findDocuments() {
	for _, doc := range c.Documents {
		if doc.IsKubeletConfiguration() {
			c.Kubelet = doc
		}
		if doc.Group != Group {
			continue
		}

		switch doc.Kind {
		case "MasterConfiguration":
			c.Cluster = doc
			c.Init = doc
		case "ClusterConfiguration":
			c.Cluster = doc
		case "InitConfiguration":
			c.Init = doc
		case "UpgradeConfiguration":
			c.Upgrade = doc
		case "JoinConfiguration", "NodeConfiguration":
			c.Join = doc
		}
	}
	c.Node = cmp.Or(c.Init, c.Join)
}

// readCluster reads only the fields that the document's API has, since kubeadm ignores the others.
func (c *Config) readCluster(fields *fieldReader) {
	doc := c.Cluster.Node
	api := c.Cluster.API

	c.KubernetesVersion = fields.text(doc, "kubernetesVersion")
	c.ImageRepository = fields.text(doc, "imageRepository")
	c.CoreDNSGate = fields.boolean(doc, "featureGates", "CoreDNS")

	localEtcd := c.readEtcdLocation(fields)

	if !Since(api, "v1beta1") {
		c.UnifiedImage = fields.text(doc, "unifiedControlPlaneImage")
		c.EtcdImage = fields.text(localEtcd, "image")

		return
	}

	c.DNS.Repository = fields.text(doc, "dns", "imageRepository")
	c.DNS.Tag = fields.text(doc, "dns", "imageTag")
	c.Etcd.Repository = fields.text(localEtcd, "imageRepository")
	c.Etcd.Tag = fields.text(localEtcd, "imageTag")

	if !Since(api, "v1beta3") {
		c.DNSType = fields.text(doc, "dns", "type")
		c.Hyperkube = fields.isTrue(doc, "useHyperKubeImage")
	}

	if Since(api, "v1beta4") {
		c.NoDNS = fields.isTrue(doc, "dns", "disabled")
		c.NoProxy = fields.isTrue(doc, "proxy", "disabled")
	}
}

// readEtcdLocation sets ExternalEtcd, and returns the section with the settings of a local etcd.
func (c *Config) readEtcdLocation(fields *fieldReader) yamldoc.Node {
	doc := c.Cluster.Node
	external := fields.mapping(doc, "etcd", "external")
	local := fields.mapping(doc, "etcd", "local")

	if external.Exists() && local.Exists() {
		fields.fail(external.Errorf("etcd is both local and external").Hint("remove one of the two"))
	}

	// The first API has one section for both, in which endpoints make etcd external.
	if c.Cluster.API == "v1alpha1" {
		c.ExternalEtcd = len(doc.Get("etcd", "endpoints").Items()) > 0

		return doc.Get("etcd")
	}

	c.ExternalEtcd = external.Exists()

	return local
}

func (c *Config) readNode(fields *fieldReader) {
	doc := c.Node.Node
	api := c.Node.API

	if api == "v1alpha1" {
		c.CRISocket = fields.text(doc, "criSocket")
		c.PullPolicy = fields.text(doc, "imagePullPolicy")

		return
	}

	c.CRISocket = fields.text(doc, "nodeRegistration", "criSocket")

	kubeletArgs := doc.Get("nodeRegistration", "kubeletExtraArgs")
	if Since(api, "v1beta4") {
		fields.checkArgList(kubeletArgs)
	} else {
		fields.checkArgMap(kubeletArgs)
	}

	if Since(api, "v1beta3") {
		c.PullPolicy = fields.text(doc, "nodeRegistration", "imagePullPolicy")

		c.SkipPhases = doc.Get("skipPhases").Texts()
	}
}
