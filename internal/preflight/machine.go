package preflight

import (
	"cmp"
	"fmt"
	"net/netip"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Machine is the kubeadm settings of one machine, or of several that a template makes.
type Machine struct {
	// Name is its file, or its Cluster API object.
	Name string
	// ClusterName tells apart the clusters among the files. It may be empty.
	ClusterName string
	// Cluster, Init and Join are the kubeadm documents; Kubelet is the cluster-wide KubeletConfiguration.
	Cluster, Init, Join, Kubelet yamldoc.Node
	// API is kubeadm's API version, or for a Cluster API object the one that its fields resemble.
	API string
	// Object is the Cluster API object, and Kind its kind.
	Object yamldoc.Node
	Kind   string
	// Count is the least number of machines that these settings are for.
	Count int
	// File and Config are the content of a plain kubeadm config.
	File   []byte
	Config *kubeadm.Config
}

// inits reports whether the machine can only be the first of its cluster. Settings for both init
// and join leave the choice to the tool that runs kubeadm, and a template is for machines that join.
func (m *Machine) inits() bool {
	return (m.Init.Exists() || m.Cluster.Exists()) && !m.Join.Exists() && (m.Kind == "" || m.Kind == "KubeadmConfig")
}

// IsWorker reports whether the machine joins as a worker.
func (m *Machine) IsWorker() bool {
	return m.Join.Exists() && !m.Init.Exists() && (!m.Join.Get("controlPlane").Exists() || m.Join.Get("controlPlane").Text() == "false")
}

// nodes returns the documents that describe the machine itself.
func (m *Machine) nodes() (docs []yamldoc.Node) {
	for _, doc := range []yamldoc.Node{m.Init, m.Join} {
		if doc.Exists() {
			docs = append(docs, doc)
		}
	}
	return docs
}

// first returns the first value that exists.
func first(values ...yamldoc.Node) yamldoc.Node { return cmp.Or(values...) }

func (m *Machine) advertised() yamldoc.Node {
	return first(m.Init.Get("localAPIEndpoint", "advertiseAddress"), m.Init.Get("apiEndpoint", "advertiseAddress"), m.Init.Get("api", "advertiseAddress"),
		m.Join.Get("controlPlane", "localAPIEndpoint", "advertiseAddress"), m.Join.Get("apiEndpoint", "advertiseAddress"))
}

func (m *Machine) endpoint() yamldoc.Node {
	return first(m.Cluster.Get("controlPlaneEndpoint"), m.Cluster.Get("api", "controlPlaneEndpoint"))
}

// discovery is the API server that the machine joins through.
func (m *Machine) discovery() yamldoc.Node {
	return first(append(m.Join.Get("discoveryTokenAPIServers").Items(), m.Join.Get("discovery", "bootstrapToken", "apiServerEndpoint"))...)
}

func (m *Machine) nodeIP() yamldoc.Node {
	return first(kubeadm.KubeletArg(m.Init, "node-ip"), kubeadm.KubeletArg(m.Join, "node-ip"))
}

func (m *Machine) nodeName() string {
	return strings.ToLower(first(m.Init.Get("nodeRegistration", "name"), m.Join.Get("nodeRegistration", "name"), m.Init.Get("nodeName"), m.Join.Get("nodeName")).Text())
}

// where is the place to report what the machine's settings leave out.
func (m *Machine) where() yamldoc.Node { return first(m.Init, m.Join, m.Cluster, m.Object) }

// addresses reads a literal address or a dual-stack pair. A template or "0.0.0.0" gives none.
func addresses(value string) (addrs []netip.Addr) {
	for word := range strings.SplitSeq(value, ",") {
		if addr, err := netip.ParseAddr(strings.TrimSpace(word)); err == nil && !addr.IsUnspecified() {
			addrs = append(addrs, addr.Unmap())
		}
	}
	return addrs
}

// kubeletArgLines sets one of the kubelet's flags for this machine alone, in its own API version.
func (m *Machine) kubeletArgLines(name, value string) string {
	kind := "InitConfiguration"
	switch {
	case m.API == "v1alpha1":
		return fmt.Sprintf("# in the kubelet's systemd unit, as this API has no per-node flags\nEnvironment=\"KUBELET_EXTRA_ARGS=--%s=%s\"", name, value)
	case m.Join.Exists() && !m.Init.Exists():
		kind = cmp.Or(kubeadm.Identify(m.Join).Kind, "JoinConfiguration")
	case m.API == "v1alpha2":
		kind = "MasterConfiguration"
	}
	arg := fmt.Sprintf("    %s: %s", name, strconv.Quote(value))
	if kubeadm.Since(m.API, "v1beta4") {
		arg = fmt.Sprintf("  - name: %s\n    value: %s", name, strconv.Quote(value))
	}
	return m.document(kind, "nodeRegistration:\n  kubeletExtraArgs:\n"+arg)
}

// document puts lines under the header of a kubeadm document, or under its key in a Cluster API object.
func (m *Machine) document(kind, lines string) string {
	if m.Object.Exists() {
		return strings.ToLower(kind[:1]) + kind[1:] + ":\n  " + strings.ReplaceAll(lines, "\n", "\n  ")
	}
	return fmt.Sprintf("apiVersion: %s/%s\nkind: %s\n%s", kubeadm.Group, m.API, kind, lines)
}

// joinLines are what a further control-plane machine has in place of its settings for init.
func (m *Machine) joinLines(endpoint string) string {
	const token, hash = `"TOKEN"`, `["sha256:HASH"]`
	address := strconv.Quote(cmp.Or(m.advertised().Text(), "THIS_NODES_ADDRESS"))
	switch {
	case m.Object.Exists():
		return m.document("JoinConfiguration", "controlPlane: {}")
	case m.API == "v1alpha3":
		return m.document("JoinConfiguration", fmt.Sprintf("token: %s\ndiscoveryTokenAPIServers: [%q]\ndiscoveryTokenCACertHashes: %s\ncontrolPlane: true", token, endpoint, hash))
	case !kubeadm.Since(m.API, "v1beta1"):
		return m.document("NodeConfiguration", fmt.Sprintf("token: %s\ndiscoveryTokenAPIServers: [%q]\ndiscoveryTokenCACertHashes: %s", token, endpoint, hash))
	}
	return m.document("JoinConfiguration", fmt.Sprintf(
		"discovery:\n  bootstrapToken:\n    apiServerEndpoint: %q\n    token: %s\n    caCertHashes: %s\ncontrolPlane:\n  localAPIEndpoint:\n    advertiseAddress: %s",
		endpoint, token, hash, address))
}
