package preflight

import (
	"net/netip"
	"slices"

	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Host is what the rules need to know of this machine. It is plain data, which ReadHost fills in.
type Host struct {
	// Name is in lower case, as the kubelet registers it.
	Name      string
	Addresses []netip.Prefix
	// Default is the address that the default route gives, if there is one.
	Default netip.Addr
	// Names is /etc/hosts. DNS is not asked, since behind an air gap it may take minutes to fail.
	Names map[string][]netip.Addr

	// NodeIP is the kubelet's --node-ip, if its own environment file sets one.
	NodeIP   string
	NodeIPAt yamldoc.Pos

	// Kubeadm and Kubelet are the programs' versions, or empty.
	Kubeadm, Kubelet string
	// StaticPodDir is where the kubelet looks for static pods.
	StaticPodDir string
}

func (h *Host) has(addr netip.Addr) bool {
	return slices.ContainsFunc(h.Addresses, func(own netip.Prefix) bool { return own.Addr() == addr })
}

// isReachableAt reports whether another machine can reach the host at an address.
func (h *Host) isReachableAt(addr netip.Addr) bool {
	return h.has(addr) && !addr.IsLoopback()
}

// resolve returns the addresses of a name, which may itself be an address.
func (h *Host) resolve(name string) []netip.Addr {
	return slices.Concat(parseAddresses(name), h.Names[name])
}

// addressesInSubnetOf returns the host's routable addresses that share a subnet with another address.
func (h *Host) addressesInSubnetOf(other netip.Addr) []netip.Addr {
	var addrs []netip.Addr
	for _, own := range h.Addresses {
		if own.Contains(other) && own.Addr().IsGlobalUnicast() && !own.IsSingleIP() {
			addrs = append(addrs, own.Addr())
		}
	}
	return addrs
}

// Pick returns this host's machine: the one with its name, or with one of its addresses, or else the only
// one. With none, it returns an empty one.
func (h *Host) Pick(machines []*Machine) (own *Machine, found bool) {
	// A KubeletConfiguration on its own describes no machine.
	candidates := slices.DeleteFunc(slices.Clone(machines), func(m *Machine) bool { return m.Count == 0 })

	for _, matches := range []func(*Machine) bool{h.matchesName, h.matchesAdvertiseAddress, h.matchesNodeIP} {
		if i := slices.IndexFunc(candidates, matches); i >= 0 {
			return candidates[i], true
		}
	}

	if len(candidates) == 1 && candidates[0].Config != nil {
		return candidates[0], true
	}
	return &Machine{API: newestAPI()}, false
}

func (h *Host) matchesName(m *Machine) bool {
	return m.nodeName() == h.Name
}

func (h *Host) matchesAdvertiseAddress(m *Machine) bool {
	return slices.ContainsFunc(parseAddresses(m.advertiseAddress().Text()), h.isReachableAt)
}

func (h *Host) matchesNodeIP(m *Machine) bool {
	return slices.ContainsFunc(parseAddresses(m.nodeIP().Text()), h.isReachableAt)
}
