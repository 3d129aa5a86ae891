package e2e_test

import (
	"fmt"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// As in a Vagrant machine, eth0 has the default route and the NAT address, and eth1 the cluster's network.
const twoInterfaces = `hostname node1
mount --bind hosts /etc/hosts
for n in 0 1; do ip link add eth$n type veth peer name far$n; ip link set eth$n up; ip link set far$n up; done
ip link set lo up
ip addr add 198.51.100.15/24 dev eth0
ip addr add 192.0.2.10/24 dev eth1
`

func TestPreflightOnAHost(t *testing.T) {
	sh, _ := packed(t, small)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd2})
	// A kubelet may run only in the guest, so a script gives its version here.
	lab.Write(t, sh.Path("bin/kubelet"), "#!/bin/sh\necho Kubernetes ${KUBELET:-v1.34.3}\n")
	sh.Set("PATH", lab.Kubeadm(t, "1.34.3")+":"+sh.Path("bin")+":"+sh.Get("PATH"))
	const (
		route   = "ip route add default via 198.51.100.2"
		head    = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: "
		cluster = head + "ClusterConfiguration\nkubernetesVersion: v1.34.3\n"
		both    = "---\n" + head + "InitConfiguration\nlocalAPIEndpoint: {advertiseAddress: 192.0.2.10}\n"
		join    = head + "JoinConfiguration\ndiscovery: {bootstrapToken: {apiServerEndpoint: '%s:6443'}}\n"
		nodeIP  = "nodeRegistration: {kubeletExtraArgs: [{name: node-ip, value: %s}]}\n"
	)
	run := func(sh *lab.Shell, code int, setUp, config, flags string) lab.Result {
		sh.T.Helper()
		lab.Write(t, sh.Path("hosts"), "127.0.0.1 localhost\n127.0.1.1 node1\n")
		lab.Write(t, sh.Path("kubeadm.yaml"), config)
		return sh.Run("unshare", "--net", "--mount", "--uts", "bash", "-ec", twoInterfaces+setUp+"\nimgprep preflight kubeadm.yaml "+flags).Exits(code)
	}
	run(sh, 1, route, cluster, "").Says(apiServer + " is missing")
	sh.Do(0, "imgprep load")
	run(sh, 1, route, cluster+both, "").Says("kubeadm.yaml:7: the kubelet would register 198.51.100.15", "    - name: node-ip\n          value: \"192.0.2.10\"")

	for name, c := range map[string]struct {
		setUp, config string
		code          int
		want          string
	}{
		"sound":                         {route, cluster, 0, ""},
		"node-ip is set":                {route, cluster + both + fmt.Sprintf(nodeIP, "192.0.2.10"), 0, ""},
		"the name gives the address":    {route + "; echo 192.0.2.10 node1 >hosts", cluster + both, 0, ""},
		"the route gives the address":   {"ip route add default via 192.0.2.1", cluster + both, 0, ""},
		"node-ip is another's":          {route, cluster + both + fmt.Sprintf(nodeIP, "192.0.2.11"), 1, "node1 error node-address"},
		"a worker on the wrong side":    {route, fmt.Sprintf(join, "192.0.2.9"), 1, "node1 error node-address"},
		"a worker on the right side":    {route, fmt.Sprintf(join, "198.51.100.9"), 0, ""},
		"the endpoint is in /etc/hosts": {route, cluster + "controlPlaneEndpoint: node1:6443\n", 0, "node1 warning loopback-endpoint"},
		"the endpoint is elsewhere":     {route + "; echo 198.51.100.9 api >>hosts", cluster + "controlPlaneEndpoint: api:6443\n", 0, ""},
		"no route":                      {"", cluster, 1, "node1 error no-default-route"},
		"no route and no node-ip":       {"", cluster + both, 1, "node1 error no-default-route"},
		"no route but both addresses":   {"", cluster + both + fmt.Sprintf(nodeIP, "192.0.2.10"), 0, "node1 warning no-default-route"},
		"an older kubelet":              {route + "; export KUBELET=v1.33.1", cluster, 0, "node1 warning kubelet-version"},
		"a newer kubelet":               {route + "; export KUBELET=v1.35.0", cluster, 1, "node1 error kubelet-version"},
		"the config asks for more":      {route, cluster + "dns: {imageTag: v9}\n", 1, "node1 error image-missing registry.k8s.io/coredns/coredns:v9"},
		"another kubeadm":               {route + "; PATH=" + lab.Kubeadm(t, "1.30.3") + ":$PATH", cluster, 1, "node1 error kubeadm-version"},
		"a static pod": {
			route + "; mount -t tmpfs none /etc; mkdir -p /etc/kubernetes/manifests; cd /etc/kubernetes/manifests\n" +
				"echo '{apiVersion: v1, kind: Pod, spec: {containers: [{image: kube-vip}]}}' >vip; cd - >/dev/null", cluster, 1,
			"node1 error image-missing docker.io/library/kube-vip:latest\nnode1 error pull-always docker.io/library/kube-vip:latest",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if got := summary(t, run(sh.In(t), c.code, c.setUp, c.config, "-o json")); got != c.want {
				t.Errorf("findings:\n%s", got)
			}
		})
	}
}
