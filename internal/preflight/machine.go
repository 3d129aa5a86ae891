package preflight

import (
	"strings"

	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Machine is the kubeadm settings of one machine, or of several that a template makes.
type Machine struct {
	// Name is its file, or its Cluster API object.
	Name string
	// ClusterName tells apart the clusters among the files. It may be empty. For a Cluster API object it
	// is NAMESPACE/NAME, where the name may be empty.
	ClusterName string
	// Count is the least number of machines that these settings are for. It is zero for a
	// KubeletConfiguration on its own.
	Count int

	// Cluster, Init and Join are the kubeadm documents; Kubelet is the cluster-wide KubeletConfiguration.
	Cluster, Init, Join, Kubelet yamldoc.Node
	// API is kubeadm's API version, or for a Cluster API object the one that its fields resemble.
	API string

	// Object is the Cluster API object, and Kind its kind. A plain kubeadm config has neither.
	Object yamldoc.Node
	Kind   string

	// File and Config are the content of a plain kubeadm config.
	File   []byte
	Config *kubeadm.Config
}

func newestAPI() string {
	return kubeadm.APIs[len(kubeadm.APIs)-1]
}

// IsWorker reports whether the machine joins as a worker.
func (m *Machine) IsWorker() bool {
	if !m.onlyJoins() {
		return false
	}

	controlPlane := m.Join.Get("controlPlane") // In v1alpha3, this is a boolean.
	return !controlPlane.Exists() || controlPlane.Text() == "false"
}

func (m *Machine) onlyJoins() bool {
	return m.Join.Exists() && !m.Init.Exists()
}

func (m *Machine) hasInitSettings() bool {
	return m.Init.Exists() || m.Cluster.Exists()
}

// isInitConfig reports whether the settings are a plain config that `kubeadm init` can take.
func (m *Machine) isInitConfig() bool {
	return m.Config != nil && m.hasInitSettings()
}

// mustRunInit reports whether the machine can only be the first of its cluster. Settings for both init
// and join leave the choice to the tool that runs kubeadm, and a template is for machines that join.
func (m *Machine) mustRunInit() bool {
	isOneMachine := m.Kind == "" || m.Kind == kindConfig
	return isOneMachine && m.hasInitSettings() && !m.Join.Exists()
}

// mainDocument is the place to report what the machine's settings leave out.
func (m *Machine) mainDocument() yamldoc.Node {
	return firstSet(m.Init, m.Join, m.Cluster, m.Object)
}

// firstSet returns the first value that exists. The methods below use it to look for a setting at each
// place that one of kubeadm's API versions has it.
func firstSet(values ...yamldoc.Node) yamldoc.Node {
	for _, value := range values {
		if value.Exists() {
			return value
		}
	}
	return yamldoc.Node{}
}

func (m *Machine) advertiseAddress() yamldoc.Node {
	return firstSet(
		m.Init.Get("localAPIEndpoint", "advertiseAddress"),
		m.Init.Get("apiEndpoint", "advertiseAddress"),
		m.Init.Get("api", "advertiseAddress"),
		m.Join.Get("controlPlane", "localAPIEndpoint", "advertiseAddress"),
		m.Join.Get("apiEndpoint", "advertiseAddress"),
	)
}

func (m *Machine) bindPort() yamldoc.Node {
	return firstSet(
		m.Init.Get("localAPIEndpoint", "bindPort"),
		m.Init.Get("apiEndpoint", "bindPort"),
		m.Init.Get("api", "bindPort"),
	)
}

func (m *Machine) controlPlaneEndpoint() yamldoc.Node {
	return firstSet(m.Cluster.Get("controlPlaneEndpoint"), m.Cluster.Get("api", "controlPlaneEndpoint"))
}

// discoveryEndpoint is the API server that the machine joins through.
func (m *Machine) discoveryEndpoint() yamldoc.Node {
	return firstSet(
		firstSet(m.Join.Get("discoveryTokenAPIServers").Items()...),
		m.Join.Get("discovery", "bootstrapToken", "apiServerEndpoint"),
	)
}

func (m *Machine) nodeIP() yamldoc.Node {
	return firstSet(kubeadm.KubeletArg(m.Init, "node-ip"), kubeadm.KubeletArg(m.Join, "node-ip"))
}

func (m *Machine) nodeName() string {
	name := firstSet(
		m.Init.Get("nodeRegistration", "name"),
		m.Join.Get("nodeRegistration", "name"),
		m.Init.Get("nodeName"),
		m.Join.Get("nodeName"),
	)
	return strings.ToLower(name.Text())
}

// pullPolicies returns kubeadm's own pull policy for init, and that for join. Either may be absent.
func (m *Machine) pullPolicies() []yamldoc.Node {
	return []yamldoc.Node{
		firstSet(m.Init.Get("nodeRegistration", "imagePullPolicy"), m.Init.Get("imagePullPolicy")),
		firstSet(m.Join.Get("nodeRegistration", "imagePullPolicy"), m.Join.Get("imagePullPolicy")),
	}
}

func (m *Machine) apiServerArg(name string) yamldoc.Node {
	args := firstSet(m.Cluster.Get("apiServer", "extraArgs"), m.Cluster.Get("apiServerExtraArgs"))
	return kubeadm.Arg(args, name)
}
