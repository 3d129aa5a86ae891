package preflight

import (
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// duplicateNodeIP finds a machine that is given the node-ip of another in its cluster.
func duplicateNodeIP(c *checker, m *machine.Machine) {
	peers := c.Peers(m)
	why := whyNodeIPIsShared(m, peers[:slices.Index(peers, m)])
	if why == "" {
		return
	}

	c.report(m.NodeIP().Pos(), finding.Finding{
		Severity: finding.Error,
		Message:  "more than one node would register as " + m.NodeIP().Text(),
		Evidence: why + "; logs, exec and pod traffic would go to the wrong node",
		Fix:      "give each machine its own node-ip",
		Lines:    kubeletArgLines(m, "node-ip", otherNodeIP(m)),
	})
}

// whyNodeIPIsShared is empty if m has no node-ip, or has it to itself.
func whyNodeIPIsShared(m *machine.Machine, earlierPeers []*machine.Machine) string {
	own := parseAddresses(m.NodeIP().Text())
	if len(own) == 0 {
		return ""
	}

	for _, other := range earlierPeers {

		for _, addr := range parseAddresses(other.NodeIP().Text()) {
			if slices.Contains(own, addr) {
				return fmt.Sprintf("%s has it too, at %s", other.Name, other.NodeIP().Pos())
			}
		}
	}

	if m.Count > 1 {
		return "every machine that " + m.Name + " makes gets it"
	}
	return ""
}

// otherNodeIP suggests an address in place of m's node-ip.
func otherNodeIP(m *machine.Machine) string {
	advertised := firstAddress(m.AdvertiseAddress().Text())
	if !advertised.IsValid() || slices.Contains(parseAddresses(m.NodeIP().Text()), advertised) {
		return nodePlaceholder
	}
	return advertised.String()
}

// severalInit finds a machine, after the first of its cluster, that would run `kubeadm init`.
func severalInit(c *checker, m *machine.Machine) {
	if !m.MustRunInit() {
		return
	}

	initMachines := slices.DeleteFunc(c.Peers(m), func(peer *machine.Machine) bool { return !peer.MustRunInit() })
	first := initMachines[0]
	if m == first {
		return
	}

	names := phrase.Some(namesOf(initMachines), 10)
	c.report(m.MainDocument().Pos(), finding.Finding{
		Severity: finding.Error,
		Message:  fmt.Sprintf("%s would run `kubeadm init`, and so would %s", m.Name, first.Name),
		Evidence: fmt.Sprintf("each of %s would create a cluster of its own, with its own CA", names),
		Fix: "let just one run init, and have this one join; " +
			"if they are separate clusters, give each its own cluster name",
		Lines: joinLines(m, c.reachableEndpoint(first)),
	})
}

func namesOf(machines []*machine.Machine) []string {
	var names []string
	for _, m := range machines {
		names = append(names, m.Name)
	}
	return names
}

// nodeSetting is a field of the KubeletConfiguration whose value can be right for only one node.
type nodeSetting struct {
	// key is the field, and flag the kubelet's flag that sets it for one node.
	key, flag string
	// isForOneNode tells such a value from one that every node can use.
	isForOneNode func(value string) bool
	// effect is what happens on any other node.
	effect string
}

var nodeSettings = []nodeSetting{
	{
		key:          "address",
		flag:         "address",
		isForOneNode: isOneNodesAddress,
		effect:       "its kubelet cannot listen there, and fails",
	},
	{
		key:          "healthzBindAddress",
		flag:         "healthz-bind-address",
		isForOneNode: isOneNodesAddress,
		effect:       "its kubelet cannot listen there",
	},
	{
		key:          "providerID",
		flag:         "provider-id",
		isForOneNode: func(id string) bool { return id != "" },
		effect:       "it would claim to be this machine",
	},
}

func isOneNodesAddress(value string) bool {
	addr := firstAddress(value)
	return addr.IsValid() && !addr.IsLoopback()
}

// kubeletNodeSetting finds one node's settings in the cluster-wide KubeletConfiguration.
func kubeletNodeSetting(c *checker, m *machine.Machine) {
	for _, setting := range nodeSettings {
		field := m.Kubelet.Get(setting.key)
		value := field.Text()
		if !setting.isForOneNode(value) {
			continue
		}

		message := fmt.Sprintf("the cluster-wide KubeletConfiguration has one node's %s, %s", setting.key, value)
		c.report(field.Pos(), finding.Finding{
			Severity: finding.Error,
			Message:  message,
			Evidence: "kubeadm gives this document to every node that joins, and " + setting.effect,
			Fix:      fmt.Sprintf("remove %s here, and set it for each node", setting.key),
			Lines:    kubeletArgLines(m, setting.flag, value),
		})
	}
}
