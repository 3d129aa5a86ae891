package preflight

// This file judges the addresses of the control plane's own programs.

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/patch"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

var kubeadmsPlaceholder = netip.AddrFrom4([4]byte{1, 2, 3, 4})

// placeholderAddress finds an advertiseAddress that was left as kubeadm printed it.
func placeholderAddress(c *checker, m *machine.Machine) {
	setting := m.AdvertiseAddress()
	addr := firstAddress(setting.Text())
	if addr != kubeadmsPlaceholder || (c.Host != nil && c.Host.has(addr)) {
		return
	}

	c.report(setting.Pos(), finding.Finding{
		Severity: finding.Error,
		Message:  fmt.Sprintf("advertiseAddress is %s, which is kubeadm's placeholder", addr),
		Evidence: "`kubeadm config print init-defaults` writes it, and the control plane does not start there",
		Fix:      "name the machine's own address, or remove the line",
		Lines:    advertiseLines(m, nodePlaceholder),
	})
}

// foreignAdvertiseAddress finds an advertiseAddress that this host does not have. To kubeadm, loopback means the
// routable address on that interface.
func foreignAdvertiseAddress(c *checker) {
	setting := c.Own.AdvertiseAddress()
	addr := firstAddress(setting.Text())
	if !addr.IsGlobalUnicast() || c.Own.IsWorker() || addr == kubeadmsPlaceholder || c.Host.has(addr) {
		return
	}

	f := finding.Finding{
		Severity: finding.Error,
		Message:  fmt.Sprintf("advertiseAddress is %s, which is not an address of this host", addr),
		Evidence: "etcd cannot listen there, so kubeadm waits for a control plane that never starts",
		Fix: "name one of this host's addresses, and put a shared or public one in controlPlaneEndpoint; " +
			"if this file is another machine's, give this host's too",
		Lines: advertiseLines(c.Own, c.suggestedNodeIP()),
	}

	founder := c.Founder(c.Own)
	listensElsewhere := founder.EtcdArg("listen-client-urls").Exists() && founder.EtcdArg("listen-peer-urls").Exists()
	if founder.HasExternalEtcd() || listensElsewhere {
		f.Severity = finding.Warning
		f.Unproven = true
		f.Evidence = "kubeadm and the kubelet look for the API server there, which works only if NAT leads back here"
	}
	c.report(setting.Pos(), f)
}

// linkLocalAdvertiseAddress finds an address that kubeadm loads, and then refuses.
func linkLocalAdvertiseAddress(c *checker, m *machine.Machine) {
	setting := m.AdvertiseAddress()
	if addr := firstAddress(setting.Text()); addr.IsValid() && !addr.IsLoopback() && !addr.IsGlobalUnicast() {
		c.report(setting.Pos(), finding.Finding{
			Severity: finding.Error,
			Message:  fmt.Sprintf("advertiseAddress is %s, which kubeadm refuses", addr),
			Evidence: "the API server's address may be neither link-local nor multicast",
			Fix:      "name an address of the cluster's network",
			Lines:    advertiseLines(m, nodePlaceholder),
		})
	}
}

// addressFlag is a flag of a static pod that takes the node's own address.
type addressFlag struct {
	target patch.Target
	// section is where the ClusterConfiguration has that pod's extraArgs.
	section []string
	name    string
	// listens: the program fails on a node that lacks the address. Otherwise it only tells it to others.
	listens bool
}

var addressFlags = []addressFlag{
	{patch.APIServer, []string{"apiServer"}, "advertise-address", false},
	{patch.APIServer, []string{"apiServer"}, "bind-address", true},
	{patch.ControllerManager, []string{"controllerManager"}, "bind-address", true},
	{patch.Scheduler, []string{"scheduler"}, "bind-address", true},
	{patch.Etcd, []string{"etcd", "local"}, "listen-client-urls", true},
	{patch.Etcd, []string{"etcd", "local"}, "listen-peer-urls", true},
	{patch.Etcd, []string{"etcd", "local"}, "listen-metrics-urls", true},
	{patch.Etcd, []string{"etcd", "local"}, "advertise-client-urls", false},
	{patch.Etcd, []string{"etcd", "local"}, "initial-advertise-peer-urls", false},
}

// clusterWideAddress finds one node's address in the extraArgs that every control-plane node gets.
func clusterWideAddress(c *checker, m *machine.Machine) {
	if !kubeadm.Since(m.API, "v1beta1") { // Before that, each control-plane node had a whole config.
		return
	}

	for _, flag := range addressFlags {
		arg := kubeadm.Arg(m.Cluster.Get(flag.section...).Get("extraArgs"), flag.name)
		c.judgeAddressFlag(m, flag, arg)
	}
}

func (c *checker) judgeAddressFlag(m *machine.Machine, flag addressFlag, arg yamldoc.Node) {
	addrs := nodeAddressesIn(arg.Text())
	if !flag.listens { // Every node may point to the address that they share.
		shared := firstAddress(machine.IdentifyingHost(m))
		addrs = slices.DeleteFunc(addrs, func(addr netip.Addr) bool { return addr == shared })
	}
	if len(addrs) == 0 {
		return
	}

	effect := "it would send its clients to that node"
	if flag.listens {
		effect = "it cannot listen there"
	}

	const format = "the cluster-wide extraArgs of %s contain one node's address, %s, in %s"
	f := finding.Finding{
		Severity: finding.Warning, // A cluster with one control-plane node works.
		Message:  fmt.Sprintf(format, flag.target, addrs[0], flag.name),
		Evidence: "kubeadm gives them to every control-plane node, and on any other " + effect,
		Fix:      "remove the flag, since kubeadm sets each node's own address; or set it for each node",
		Lines:    flagPatchLines(flag.target, flag.name, arg.Text()),
	}
	if c.countControlPlanes(m) > 1 || (flag.listens && c.hostLacks(m, addrs)) {
		f.Severity = finding.Error
	}
	c.report(arg.Pos(), f)
}

// nodeAddressesIn returns the addresses that only one node can have, from a list of addresses or URLs.
func nodeAddressesIn(value string) []netip.Addr {
	var addrs []netip.Addr
	for word := range strings.SplitSeq(value, ",") {
		host := strings.TrimSpace(word)
		if parsed, err := url.Parse(host); err == nil {
			host = cmp.Or(parsed.Hostname(), host)
		}

		if isOneNodesAddress(host) {
			addrs = append(addrs, parseAddresses(host)...)
		}
	}
	return addrs
}

func (in *Input) countControlPlanes(m *machine.Machine) int {
	count := 0
	for _, peer := range in.Peers(m) {
		if peer.Role() == resolver.ControlPlane {
			count += peer.Count
		}
	}
	return count
}

// hostLacks reports whether this host is a control-plane node of m's cluster, without one of the addresses.
func (in *Input) hostLacks(m *machine.Machine, addrs []netip.Addr) bool {
	if in.Host == nil || in.hostIsWorker() || in.Founder(in.Own) != m {
		return false
	}
	return slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return !in.Host.has(addr) })
}
