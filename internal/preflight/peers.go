package preflight

import "strings"

// peers returns the machines of m's cluster, m included if it is from the files.
func (f *Files) peers(m *Machine) []*Machine {
	var peers []*Machine
	for _, other := range f.Machines {
		if sameCluster(m, other) {
			peers = append(peers, other)
		}
	}
	return peers
}

// sameCluster is true unless something shows that two machines are of different clusters.
func sameCluster(a, b *Machine) bool {
	if a.Object.Exists() && b.Object.Exists() {
		namespaceA, nameA, _ := strings.Cut(a.ClusterName, "/")
		namespaceB, nameB, _ := strings.Cut(b.ClusterName, "/")
		return namespaceA == namespaceB && !knownToDiffer(nameA, nameB)
	}

	if !a.Cluster.Exists() || !b.Cluster.Exists() {
		return true
	}
	return a.ClusterName == b.ClusterName && !knownToDiffer(identifyingHost(a), identifyingHost(b))
}

// knownToDiffer takes an empty name as unknown.
func knownToDiffer(a, b string) bool {
	return a != "" && b != "" && !strings.EqualFold(a, b)
}

// identifyingHost is the host of m's controlPlaneEndpoint, or empty if that does not identify a cluster.
// The machine's own address and loopback do not: they are what a config copied to each machine has.
func identifyingHost(m *Machine) string {
	host := hostOf(m.controlPlaneEndpoint().Text())
	if host == m.advertiseAddress().Text() || isLoopback(host) {
		return ""
	}
	return host
}
