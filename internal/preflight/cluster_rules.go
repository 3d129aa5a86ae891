package preflight

import (
	"cmp"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/phrase"
)

func hostOf(endpoint string) string {
	if host, _, err := net.SplitHostPort(endpoint); err == nil {
		endpoint = host
	}
	return strings.ToLower(strings.Trim(endpoint, "[]. "))
}

func isLoopback(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback() || addr.IsUnspecified()
	}
	return slices.Contains([]string{"localhost", "localhost.localdomain", "ip6-localhost", "ip6-loopback"}, host) || strings.HasSuffix(host, ".localhost")
}

// whyLoopback is empty for a host that other nodes may be able to reach.
func (in *Input) whyLoopback(host string) string {
	if isLoopback(host) {
		return host + " is each node's own loopback"
	}
	if in.Host != nil && len(in.Host.Names[host]) > 0 && in.Host.Names[host][0].IsLoopback() {
		return fmt.Sprintf("/etc/hosts resolves %s to %s, which is this host's loopback", host, in.Host.Names[host][0])
	}
	return ""
}

const loopbackFix = "name an address or a load balancer that every node reaches; if each node runs a load balancer there, give --waive " + string(finding.LoopbackEndpoint)

func severityFor(machines int) finding.Severity {
	if machines > 1 {
		return finding.Error
	}
	return finding.Warning
}

// reachable is an endpoint for m's cluster that other nodes could use.
func (in *Input) reachable(m *Machine) string {
	for _, peer := range in.peers(m) {
		if endpoint := peer.endpoint().Text(); endpoint != "" && in.whyLoopback(hostOf(endpoint)) == "" {
			return endpoint
		}
		if addrs := addresses(peer.advertised().Text()); peer.Init.Exists() && len(addrs) > 0 && !addrs[0].IsLoopback() {
			port := first(peer.Init.Get("localAPIEndpoint", "bindPort"), peer.Init.Get("apiEndpoint", "bindPort"), peer.Init.Get("api", "bindPort"))
			return net.JoinHostPort(addrs[0].String(), cmp.Or(port.Text(), "6443"))
		}
	}
	return "CONTROL_PLANE_ADDRESS:6443"
}

func loopbackEndpoint(in *Input) (findings []finding.Finding) {
	for _, m := range in.Machines {
		if why := in.whyLoopback(hostOf(m.endpoint().Text())); why != "" {
			lines := "controlPlaneEndpoint: " + strconv.Quote(in.reachable(m))
			if !kubeadm.Since(m.API, "v1alpha3") {
				lines = "api:\n  " + lines
			}
			findings = append(findings, at(m.endpoint(), finding.Finding{
				Code: finding.LoopbackEndpoint, Severity: severityFor(countOf(in.peers(m))), Fix: loopbackFix, Lines: lines,
				Message:  fmt.Sprintf("controlPlaneEndpoint is %s, so no other node can join", m.endpoint().Text()),
				Evidence: why + ", and kubeadm hands this endpoint to every node that joins",
			}))
		}
		if why := in.whyLoopback(hostOf(m.discovery().Text())); why != "" && !m.Init.Exists() {
			lines := "discovery:\n  bootstrapToken:\n    apiServerEndpoint: " + strconv.Quote(in.reachable(m))
			if !kubeadm.Since(m.API, "v1beta1") {
				lines = fmt.Sprintf("discoveryTokenAPIServers: [%q]", in.reachable(m))
			}
			findings = append(findings, at(m.discovery(), finding.Finding{
				Code: finding.LoopbackEndpoint, Severity: finding.Error, Fix: loopbackFix, Lines: lines,
				Message: fmt.Sprintf("this node would look for the API server on itself, at %s", m.discovery().Text()), Evidence: why,
			}))
		}
	}
	return findings
}

func loopbackClusterObject(in *Input) (findings []finding.Finding) {
	for _, e := range in.Endpoints {
		if why := in.whyLoopback(hostOf(e.Host.Text())); why != "" {
			findings = append(findings, at(e.Host, finding.Finding{
				Code: finding.LoopbackEndpoint, Severity: severityFor(countOf(in.peers(&Machine{Object: e.Host, ClusterName: e.ClusterName}))), Fix: loopbackFix,
				Message: fmt.Sprintf("the Cluster's controlPlaneEndpoint is %s, so no other node can join", e.Host.Text()), Evidence: why,
				Lines: "controlPlaneEndpoint:\n  host: CONTROL_PLANE_ADDRESS\n  port: 6443",
			}))
		}
	}
	return findings
}

func duplicateNodeIP(in *Input) (findings []finding.Finding) {
	for i, m := range in.Machines {
		own, sharer := addresses(m.nodeIP().Text()), ""
		if len(own) > 0 && m.Count > 1 {
			sharer = "every machine that " + m.Name + " makes gets it"
		}
		for _, other := range in.Machines[:i] {
			if together(m, other) && slices.ContainsFunc(addresses(other.nodeIP().Text()), func(a netip.Addr) bool { return slices.Contains(own, a) }) {
				sharer = fmt.Sprintf("%s has it too, at %s", other.Name, other.nodeIP().Pos())
				break
			}
		}
		if sharer == "" {
			continue
		}
		address := "THIS_NODES_ADDRESS"
		if advertised := addresses(m.advertised().Text()); len(advertised) > 0 && !slices.Contains(own, advertised[0]) {
			address = advertised[0].String()
		}
		findings = append(findings, at(m.nodeIP(), finding.Finding{
			Code: finding.DuplicateNodeIP, Severity: finding.Error, Message: fmt.Sprintf("more than one node would register as %s", m.nodeIP().Text()),
			Evidence: sharer + "; logs, exec and pod traffic would go to the wrong node", Fix: "give each machine its own node-ip", Lines: m.kubeletArgLines("node-ip", address),
		}))
	}
	return findings
}

func severalInit(in *Input) (findings []finding.Finding) {
	for _, m := range in.Machines {
		all := slices.DeleteFunc(in.peers(m), func(peer *Machine) bool { return !peer.inits() })
		if !m.inits() || all[0] == m {
			continue
		}
		var names []string
		for _, peer := range all {
			names = append(names, peer.Name)
		}
		findings = append(findings, at(m.where(), finding.Finding{
			Code: finding.SeveralInit, Severity: finding.Error, Message: fmt.Sprintf("%s would run `kubeadm init`, and so would %s", m.Name, all[0].Name),
			Evidence: fmt.Sprintf("each of %s would found a cluster of its own, with its own CA", phrase.Some(names, 10)),
			Fix:      "let just one run init, and have this one join; if they are separate clusters, give each its own cluster name",
			Lines:    m.joinLines(in.reachable(all[0])),
		}))
	}
	return findings
}

func kubeletNodeSetting(in *Input) (findings []finding.Finding) {
	for _, m := range in.Machines {
		for _, setting := range []struct{ key, flag, effect string }{
			{"address", "address", "its kubelet cannot listen there, and fails"},
			{"healthzBindAddress", "healthz-bind-address", "its kubelet cannot listen there"},
			{"providerID", "provider-id", "it would claim to be this machine"},
		} {
			value := m.Kubelet.Get(setting.key)
			addrs := addresses(value.Text())
			if value.Text() == "" || setting.key != "providerID" && (len(addrs) == 0 || addrs[0].IsLoopback()) {
				continue
			}
			findings = append(findings, at(value, finding.Finding{
				Code: finding.KubeletNodeSetting, Severity: finding.Error,
				Message:  fmt.Sprintf("the cluster-wide KubeletConfiguration holds one node's %s, %s", setting.key, value.Text()),
				Evidence: "kubeadm gives this document to every node that joins, and " + setting.effect,
				Fix:      fmt.Sprintf("remove %s here, and set it for each node", setting.key), Lines: m.kubeletArgLines(setting.flag, value.Text()),
			}))
		}
	}
	return findings
}
