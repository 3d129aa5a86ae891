// Package kubeadm reads kubeadm's config files, in every API from v1alpha1 to v1beta4.
package kubeadm

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Override replaces the repository or the tag of one component.
type Override struct{ Repository, Tag yamldoc.Node }

// Config is what a config file says about images. The zero Config is no file.
type Config struct {
	Documents []Document
	// Cluster is the ClusterConfiguration, and Node the Init- or else the JoinConfiguration. In the
	// first two APIs, one MasterConfiguration is both.
	Cluster, Node Document

	KubernetesVersion, ImageRepository yamldoc.Node
	DNS, Etcd                          Override
	DNSType, CoreDNSGate               yamldoc.Node
	UnifiedImage, EtcdImage            yamldoc.Node
	Hyperkube, ExternalEtcd            bool
	NoDNS, NoProxy                     bool

	CRISocket, PullPolicy yamldoc.Node
	SkipPhases            []string

	// Notes name the keys that kubeadm will ignore, though they seem meant to change an image.
	Notes []string
}

// Parse reads a config as people save it.
func Parse(file string, data []byte) (*Config, error) {
	if len(data) > input.MaxSettings {
		return nil, input.TooLarge(file, input.MaxSettings)
	}
	nodes, err := yamldoc.All(file, data)
	if err != nil {
		return nil, err
	}
	return build(file, nodes)
}

// ParseAs reads a config as one kubeadm release does, and refuses the files that it refuses.
func ParseAs(rules release.Rules, file string, data []byte) (*Config, error) {
	if len(data) > input.MaxSettings {
		return nil, input.TooLarge(file, input.MaxSettings)
	}
	nodes, err := splitAs(rules, file, data)
	if err != nil {
		return nil, err
	}
	c, err := build(file, nodes)
	if err != nil {
		return nil, err
	}
	for _, doc := range c.Documents {
		if doc.Group == "" && rules.RefusesCoreGroup {
			return nil, doc.Errorf("kubeadm refuses a %s in its config", doc.Kind).Hint("move it to a file of its own")
		}
	}
	if c.Node.Kind == "JoinConfiguration" && !c.Cluster.Exists() {
		return nil, c.Node.Errorf("kubeadm lists no images for a JoinConfiguration").Hint("give the config of the first control-plane node")
	}
	return c, nil
}

func build(file string, nodes []yamldoc.Node) (*Config, error) {
	docs, err := identifyAll(nodes)
	if err != nil {
		return nil, err
	}
	c := &Config{Documents: docs}
	for _, doc := range docs {
		if doc.Group != Group {
			continue
		}
		switch doc.Kind {
		case "MasterConfiguration":
			c.Cluster, c.Node = doc, doc
		case "ClusterConfiguration":
			c.Cluster = doc
		case "InitConfiguration":
			c.Node = doc
		case "JoinConfiguration", "NodeConfiguration":
			if !c.Node.Exists() {
				c.Node = doc
			}
		}
	}
	if !c.Cluster.Exists() && !c.Node.Exists() {
		return nil, hint.Errorf("%s holds no ClusterConfiguration, InitConfiguration or JoinConfiguration of %s", file, Group).
			Hint("give the file that `kubeadm init --config` will get; add-on YAML goes to --manifests")
	}
	r := &reader{}
	c.readCluster(r)
	c.readNode(r)
	c.noteIgnoredKeys()
	return c, r.err
}

func (c *Config) readCluster(r *reader) {
	doc, api := c.Cluster.Node, c.Cluster.API
	c.KubernetesVersion = r.str(doc, "kubernetesVersion")
	c.ImageRepository = r.str(doc, "imageRepository")
	c.CoreDNSGate = r.boolean(doc, "featureGates", "CoreDNS")
	external, local := r.mapping(doc, "etcd", "external"), r.mapping(doc, "etcd", "local")
	c.ExternalEtcd = external.Exists()
	if external.Exists() && local.Exists() {
		r.fail(external.Errorf("etcd is both local and external").Hint("remove one of the two"))
	}
	if api == "v1alpha1" {
		c.ExternalEtcd = len(doc.Get("etcd", "endpoints").Items()) > 0
		local = doc.Get("etcd")
	}
	if !Since(api, "v1beta1") {
		c.UnifiedImage, c.EtcdImage = r.str(doc, "unifiedControlPlaneImage"), r.str(local, "image")
		return
	}
	c.DNS = Override{r.str(doc, "dns", "imageRepository"), r.str(doc, "dns", "imageTag")}
	c.Etcd = Override{r.str(local, "imageRepository"), r.str(local, "imageTag")}
	if !Since(api, "v1beta3") {
		c.DNSType = r.str(doc, "dns", "type")
		c.Hyperkube, _ = r.boolean(doc, "useHyperKubeImage").Bool()
	}
	if Since(api, "v1beta4") {
		c.NoDNS, _ = r.boolean(doc, "dns", "disabled").Bool()
		c.NoProxy, _ = r.boolean(doc, "proxy", "disabled").Bool()
	}
}

func (c *Config) readNode(r *reader) {
	doc, api := c.Node.Node, c.Node.API
	if api == "v1alpha1" {
		c.CRISocket, c.PullPolicy = r.str(doc, "criSocket"), r.str(doc, "imagePullPolicy")
		return
	}
	c.CRISocket = r.str(doc, "nodeRegistration", "criSocket")
	r.args(doc.Get("nodeRegistration", "kubeletExtraArgs"), Since(api, "v1beta4"))
	if Since(api, "v1beta3") {
		c.PullPolicy = r.str(doc, "nodeRegistration", "imagePullPolicy")
		for _, phase := range doc.Get("skipPhases").Items() {
			c.SkipPhases = append(c.SkipPhases, phase.Text())
		}
	}
}

// Skips reports whether init leaves out an add-on: coredns or kube-proxy.
func (c *Config) Skips(addOn string) bool {
	return slices.Contains(c.SkipPhases, "addon") || slices.Contains(c.SkipPhases, "addon/"+addOn)
}

// KubeletArg returns the value of one of the kubeletExtraArgs of an Init- or JoinConfiguration.
func KubeletArg(config yamldoc.Node, name string) yamldoc.Node {
	return Arg(config.Get("nodeRegistration", "kubeletExtraArgs"), name)
}

var exactVersion = regexp.MustCompile(`\d+\.\d+\.\d+`)

// IsExact reports whether a kubernetesVersion names a release, and is no label or bare minor.
func IsExact(version string) bool { return exactVersion.MatchString(version) }

// Arg returns the value of one of a component's extra arguments, whether they are a map or a list.
func Arg(args yamldoc.Node, name string) yamldoc.Node {
	value := args.Get(name)
	for _, arg := range args.Items() {
		if arg.Get("name").Text() == name {
			value = arg.Get("value")
		}
	}
	return value
}

func (c *Config) noteIgnoredKeys() {
	keys := []string{"kubernetesVersion", "imageRepository", "imageTag"}
	for _, section := range []yamldoc.Node{c.Cluster.Node, c.Cluster.Get("dns"), c.Cluster.Get("etcd", "local")} {
		for key := range section.Pairs() {
			word := key.Text()
			meant, edits := hint.Nearest(word, keys)
			if word != meant && (edits <= 2 || len(word) > len("image") && strings.HasPrefix(meant, word)) {
				c.Notes = append(c.Notes, key.Errorf("kubeadm ignores the key %s; it may be meant as %s", word, meant).Error())
			}
		}
	}
	if c.Node.Kind == "InitConfiguration" {
		for _, key := range keys {
			if value := c.Node.Get(key); value.Exists() {
				c.Notes = append(c.Notes, value.Errorf("kubeadm ignores %s here; it belongs in the ClusterConfiguration", key).Error())
			}
		}
	}
}
