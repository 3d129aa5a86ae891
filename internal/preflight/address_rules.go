package preflight

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// nodeIP is what the kubelet is told to register. Its own flags come after kubeadm's, and win.
func (in *Input) nodeIP() []netip.Addr {
	return addresses(cmp.Or(in.Host.NodeIP, in.Own.nodeIP().Text()))
}

// unprompted is the address that the kubelet registers with no node-ip: that of the node's name, if
// this host has it, or else that of the default route.
func (in *Input) unprompted() (addr netip.Addr, source string) {
	name := cmp.Or(in.Own.nodeName(), in.Host.Name)
	for _, addr := range slices.Concat(addresses(name), in.Host.Names[name]) {
		if in.Host.has(addr) && addr.IsGlobalUnicast() {
			return addr, "the address of its name, " + name
		}
	}
	return in.Host.Default, "the address of the default route"
}

// intended is this host's address in the cluster's network, as far as the settings tell it.
func (in *Input) intended() (netip.Addr, yamldoc.Node) {
	if addrs := addresses(in.Own.advertised().Text()); len(addrs) > 0 && in.Host.has(addrs[0]) && !addrs[0].IsLoopback() {
		return addrs[0], in.Own.advertised()
	}
	endpoint := first(in.Own.discovery(), in.Own.endpoint())
	host := hostOf(endpoint.Text())
	for _, server := range slices.Concat(addresses(host), in.Host.Names[host]) {
		// The kubelet's own choice comes first, as an interface may hold a floating address too.
		registered, _ := in.unprompted()
		var found netip.Addr
		for _, own := range in.Host.Addresses {
			if own.Contains(server) && own.Addr().IsGlobalUnicast() && !own.IsSingleIP() && (!found.IsValid() || own.Addr() == registered) {
				found = own.Addr()
			}
		}
		if found.IsValid() {
			return found, endpoint
		}
	}
	return netip.Addr{}, yamldoc.Node{}
}

func nodeAddress(in *Input) []finding.Finding {
	want, why := in.intended()
	got, source := in.unprompted()
	if len(in.nodeIP()) > 0 || !want.IsValid() || !got.IsValid() || want == got {
		return nil
	}
	return []finding.Finding{at(why, finding.Finding{
		Code: finding.NodeAddress, Severity: finding.Error, Message: fmt.Sprintf("the kubelet would register %s, and the cluster's network is that of %s", got, want),
		Evidence: "with no node-ip it takes " + source + "; behind NAT that is the same on every machine",
		Fix:      "tell the kubelet its address", Lines: in.Own.kubeletArgLines("node-ip", want.String()),
	})}
}

func foreignNodeIP(in *Input) (findings []finding.Finding) {
	for _, addr := range in.nodeIP() {
		if in.Host.has(addr) && !addr.IsLoopback() {
			continue
		}
		want, _ := in.intended()
		address := "THIS_NODES_ADDRESS"
		if want = cmp.Or(want, in.Host.Default); want.IsValid() {
			address = want.String()
		}
		f := finding.Finding{
			Code: finding.NodeAddress, Severity: finding.Error, Message: fmt.Sprintf("node-ip is %s, at which no other node reaches this host", addr),
			Evidence: "the kubelet refuses an address that is loopback, or on none of its interfaces", Fix: "give it one of this host's addresses",
		}
		if in.Host.NodeIP != "" {
			f.File, f.Line, f.Lines = in.Host.NodeIPAt.File, in.Host.NodeIPAt.Line, "KUBELET_EXTRA_ARGS=--node-ip="+address
		} else {
			f = at(in.Own.nodeIP(), f)
			f.Lines = in.Own.kubeletArgLines("node-ip", address)
		}
		findings = append(findings, f)
	}
	return findings
}

func noDefaultRoute(in *Input) []finding.Finding {
	if in.Host.Default.IsValid() {
		return nil
	}
	f := finding.Finding{
		Code: finding.NoDefaultRoute, Severity: finding.Error, Message: "this host has no default route",
		Fix: "add one, even if it leads nowhere: `ip route add default via GATEWAY`, or `ip route add default dev INTERFACE`",
	}
	registered, _ := in.unprompted()
	switch {
	case len(addresses(in.Own.advertised().Text())) == 0 && !in.Own.IsWorker():
		f.Evidence = "kubeadm takes the API server's address from it, and stops without one"
	case len(in.nodeIP()) == 0 && !registered.IsValid():
		f.Evidence = "with no node-ip the kubelet takes the node's address from it, and registers none"
	default:
		f.Severity, f.Evidence = finding.Warning, "the addresses are given, but without a route to the Service network this host's pods cannot reach a Service"
	}
	return []finding.Finding{at(in.Own.where(), f)}
}
