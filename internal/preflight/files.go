package preflight

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/addon"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

const clusterLabel = "cluster.x-k8s.io/cluster-name"

// Files is what the user's files hold.
type Files struct {
	Machines []*Machine
	// Pods are the add-ons' and the static pods'.
	Pods addon.Scan
	// Endpoints are the hosts in Cluster API's Cluster objects, by cluster.
	Endpoints []Endpoint

	owners map[string]string // the cluster of a KubeadmConfig, as its Machine tells
}

// Endpoint is the control plane's host in a Cluster object.
type Endpoint struct {
	ClusterName string
	Host        yamldoc.Node
}

// Read takes in one machine's kubeadm config, or a file of Cluster API or other Kubernetes objects.
func (f *Files) Read(file string, data []byte) error {
	nodes, err := yamldoc.All(file, data)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(nodes, func(n yamldoc.Node) bool { return kubeadm.Identify(n).Group == kubeadm.Group }) {
		return f.readConfig(file, data)
	}
	before := len(f.Machines) + len(f.Endpoints) + len(f.Pods.Uses) + len(f.owners)
	for _, n := range nodes {
		if err := f.readObject(n); err != nil {
			return err
		}
	}
	if len(f.Machines)+len(f.Endpoints)+len(f.Pods.Uses)+len(f.owners) == before {
		return hint.Errorf("%s holds no kubeadm config, Cluster API object or pod", file).Hint("give the file that `kubeadm init --config` or `kubeadm join --config` will get")
	}
	for _, m := range f.Machines {
		if m.Kind == "KubeadmConfig" {
			m.ClusterName = cmp.Or(f.owners[namespaced(m.Object, m.Object.Get("metadata", "name").Text())], m.ClusterName)
		}
	}
	return nil
}

func (f *Files) readConfig(file string, data []byte) error {
	config, err := kubeadm.Parse(file, data)
	if err != nil {
		return err
	}
	m := &Machine{Name: file, Cluster: config.Cluster.Node, API: cmp.Or(config.Node.API, config.Cluster.API), Count: 1, File: data, Config: config}
	for _, doc := range config.Documents {
		switch doc.Kind {
		case "InitConfiguration", "MasterConfiguration":
			m.Init = doc.Node
		case "JoinConfiguration", "NodeConfiguration":
			m.Join = doc.Node
		case "KubeletConfiguration":
			m.Kubelet = doc.Node
		}
	}
	m.Kubelet = first(m.Kubelet, m.Cluster.Get("kubeletConfiguration", "baseConfig"))
	if name := m.Cluster.Get("clusterName").Text(); name != "kubernetes" { // kubeadm's default
		m.ClusterName = name
	}
	f.Machines = append(f.Machines, m)
	return nil
}

func namespaced(object yamldoc.Node, name string) string {
	return cmp.Or(object.Get("metadata", "namespace").Text(), "default") + "/" + name
}

func (f *Files) readObject(n yamldoc.Node) error {
	doc := kubeadm.Identify(n)
	if items := first(n.Get("items"), n); items.IsList() {
		for _, item := range items.Items() {
			if err := f.readObject(item); err != nil {
				return err
			}
		}
		return nil
	}
	if doc.Kind == "KubeletConfiguration" {
		f.Machines = append(f.Machines, &Machine{Name: n.Pos().File, Kubelet: n, API: kubeadm.APIs[len(kubeadm.APIs)-1]})
		return nil
	}
	if !strings.HasSuffix(doc.Group, "cluster.x-k8s.io") {
		return f.Pods.Add(n)
	}
	// A kind that was meant as one of these must not pass for another provider's, which is skipped.
	kind, edits := hint.Nearest(doc.Kind, clusterAPIKinds)
	if edits > 0 && (edits <= 2 || !plainKind.MatchString(doc.Kind)) {
		return n.Errorf("unknown kind %q", doc.Kind).Hint("it may be meant as %s", kind)
	} else if edits > 0 {
		return nil
	}
	f.readClusterAPI(n, kind, doc.API)
	return nil
}

var (
	clusterAPIKinds = []string{"KubeadmConfig", "KubeadmConfigTemplate", "KubeadmControlPlane", "KubeadmControlPlaneTemplate", "Cluster", "Machine"}
	plainKind       = regexp.MustCompile(`^[A-Za-z0-9]+$`)
)

func (f *Files) readClusterAPI(n yamldoc.Node, kind, api string) {
	name, spec := n.Get("metadata", "name").Text(), n.Get("spec")
	cluster := cmp.Or(n.Get("metadata", "labels", clusterLabel).Text(), spec.Get("clusterName").Text())
	count := 1
	switch kind {
	case "Cluster":
		f.Endpoints = append(f.Endpoints, Endpoint{namespaced(n, name), spec.Get("controlPlaneEndpoint", "host")})
		return
	case "Machine":
		if f.owners == nil {
			f.owners = map[string]string{}
		}
		if cluster != "" {
			f.owners[namespaced(n, spec.Get("bootstrap", "configRef", "name").Text())] = namespaced(n, cluster)
		}
		return
	case "KubeadmConfigTemplate":
		spec, count = spec.Get("template", "spec"), 2
	case "KubeadmControlPlaneTemplate":
		spec, count = spec.Get("template", "spec", "kubeadmConfigSpec"), 2
	case "KubeadmControlPlane":
		count, _ = strconv.Atoi(spec.Get("replicas").Text()) // A placeholder counts as one.
		spec = spec.Get("kubeadmConfigSpec")
	}
	m := &Machine{
		Name: kind + "/" + name, Object: n, Kind: kind, API: "v1beta3", Count: max(count, 1),
		Cluster: spec.Get("clusterConfiguration"), Init: spec.Get("initConfiguration"), Join: spec.Get("joinConfiguration"),
	}
	if api == "v1beta2" { // Its arguments are lists, as in kubeadm's v1beta4.
		m.API = "v1beta4"
	}
	m.ClusterName = namespaced(n, cmp.Or(cluster, m.Cluster.Get("clusterName").Text()))
	f.Machines = append(f.Machines, m)
}

// together reports whether nothing says that two machines are of different clusters.
func together(a, b *Machine) bool {
	differ := func(x, y string) bool { return x != "" && y != "" && !strings.EqualFold(x, y) }
	spaceA, nameA, _ := strings.Cut(a.ClusterName, "/")
	spaceB, nameB, _ := strings.Cut(b.ClusterName, "/")
	if a.Object.Exists() && b.Object.Exists() {
		return spaceA == spaceB && !differ(nameA, nameB)
	}
	if !a.Cluster.Exists() || !b.Cluster.Exists() {
		return true
	}
	// An endpoint that is the machine's own address, or loopback, is what a copied config has.
	shared := func(m *Machine) string {
		if host := hostOf(m.endpoint().Text()); host != m.advertised().Text() && !isLoopback(host) {
			return host
		}
		return ""
	}
	return a.ClusterName == b.ClusterName && !differ(shared(a), shared(b))
}

// peers returns the machines of m's cluster, m included.
func (f *Files) peers(m *Machine) []*Machine {
	return slices.DeleteFunc(slices.Clone(f.Machines), func(other *Machine) bool { return !together(m, other) })
}

func countOf(machines []*Machine) (n int) {
	for _, m := range machines {
		n += m.Count
	}
	return n
}
