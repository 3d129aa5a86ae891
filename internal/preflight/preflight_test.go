package preflight

import (
	"fmt"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/yamldoc"
)

func doc(api, kind, body string) string {
	return "---\napiVersion: kubeadm.k8s.io/" + api + "\nkind: " + kind + "\n" + body + "\n"
}

func cluster(body string) string {
	return doc("v1beta3", "ClusterConfiguration", "kubernetesVersion: v1.30.3\n"+body)
}

func capi(kind, name, of, spec string) string {
	return fmt.Sprintf("---\napiVersion: x.cluster.x-k8s.io/v1beta1\nkind: %s\nmetadata: {name: %s, labels: {%s: %s}}\nspec: %s\n", kind, name, clusterLabel, of, spec)
}

func pod(container string) string {
	return "apiVersion: v1\nkind: Pod\nspec:\n  containers:\n  - " + container
}

func kubelet(body string) string {
	return "---\napiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\n" + body + "\n"
}

var (
	join     = doc("v1beta3", "JoinConfiguration", "")
	inits    = "{initConfiguration: {}, clusterConfiguration: {}}"
	nodeIP   = func(ip string) string { return "nodeRegistration: {kubeletExtraArgs: {node-ip: '" + ip + "'}}" }
	joinWith = func(body string) string { return doc("v1beta3", "JoinConfiguration", body) }
	joinList = func(ip string) string {
		return doc("v1beta4", "JoinConfiguration", "nodeRegistration:\n  kubeletExtraArgs:\n  - {name: node-ip, value: '"+ip+"'}")
	}
)

// Each case has faulty files, and sound ones that look like them. The files are named 0, 1 and so on.
var cases = []struct {
	name          string
	faulty, sound []string
	want, lines   string
}{
	{
		"loopback, alone", []string{cluster("controlPlaneEndpoint: LocalHost:8443")}, []string{cluster("controlPlaneEndpoint: localhost.example.com:8443")},
		"0:5 warning loopback-endpoint", `controlPlaneEndpoint: "CONTROL_PLANE_ADDRESS:6443"`,
	},
	{
		"loopback, with a second node", []string{cluster("controlPlaneEndpoint: '[::1]:6443'"), join}, []string{cluster("controlPlaneEndpoint: '[2001:db8::1]:6443'"), join},
		"0:5 error loopback-endpoint", "controlPlaneEndpoint",
	},
	{
		"loopback in v1alpha2",
		[]string{doc("v1alpha2", "MasterConfiguration", "kubernetesVersion: v1.11.0\napi: {advertiseAddress: 192.0.2.1, controlPlaneEndpoint: 127.0.1.1}")},
		[]string{doc("v1alpha2", "MasterConfiguration", "kubernetesVersion: v1.11.0\napi: {controlPlaneEndpoint: 192.0.2.1}")},
		"0:5 warning loopback-endpoint", "api:\n  controlPlaneEndpoint: \"192.0.2.1:6443\"",
	},
	{
		"joining through loopback",
		[]string{cluster("controlPlaneEndpoint: lb:443"), joinWith("discovery: {bootstrapToken: {apiServerEndpoint: 'localhost:6443'}}")},
		[]string{cluster("controlPlaneEndpoint: lb:443"), joinWith("discovery: {bootstrapToken: {apiServerEndpoint: 'lb:443'}}")},
		"1:4 error loopback-endpoint", `apiServerEndpoint: "lb:443"`,
	},
	{
		"loopback in a Cluster",
		[]string{capi("Cluster", "a", "a", "{controlPlaneEndpoint: {host: 127.0.0.1}}") + capi("KubeadmControlPlane", "cp", "a", "{replicas: 3}")},
		[]string{capi("Cluster", "a", "a", "{controlPlaneEndpoint: {host: ''}}") + capi("KubeadmControlPlane", "cp", "a", "{replicas: 3}")},
		"0:5 error loopback-endpoint", "host: ",
	},
	{
		"one node-ip, as a map", []string{joinList("192.0.2.1"), joinWith(nodeIP("192.0.2.1"))}, []string{joinList("192.0.2.1"), joinWith(nodeIP("192.0.2.11"))},
		"1:4 error duplicate-node-ip", "kind: JoinConfiguration\nnodeRegistration:\n  kubeletExtraArgs:\n    node-ip: ",
	},
	{
		"one node-ip, in a dual-stack list", []string{joinList("192.0.2.1,2001:db8::1"), joinList("2001:DB8:0::1")}, []string{joinList("::"), joinList("::")},
		"1:6 error duplicate-node-ip", "  - name: node-ip\n    value: ",
	},
	{
		"a node-ip in a template",
		[]string{capi("KubeadmConfigTemplate", "w", "a", "{template: {spec: {joinConfiguration: {"+nodeIP("192.0.2.1")+"}}}}")},
		[]string{capi("KubeadmConfigTemplate", "w", "a", "{template: {spec: {joinConfiguration: {"+nodeIP("{{ ds.meta_data.local_ipv4 }}")+"}}}}")},
		"0:5 error duplicate-node-ip", "joinConfiguration:\n  nodeRegistration:",
	},
	{
		"two inits", []string{cluster("controlPlaneEndpoint: lb:443"), cluster("controlPlaneEndpoint: lb:443")},
		[]string{cluster("controlPlaneEndpoint: lb:443"), cluster("controlPlaneEndpoint: other:443"), cluster("clusterName: third")},
		"1:2 error several-init", "v1beta3\nkind: JoinConfiguration\ndiscovery:\n  bootstrapToken:\n    apiServerEndpoint: \"lb:443\"",
	},
	{
		"two inits in Cluster API", []string{capi("KubeadmConfig", "a", "x", inits) + capi("KubeadmConfig", "b", "x", inits)},
		[]string{capi("KubeadmConfig", "a", "x", inits) + capi("KubeadmConfig", "b", "y", inits) +
			capi("KubeadmConfig", "c", "x", "{clusterConfiguration: {}, joinConfiguration: {controlPlane: {}}}") + capi("KubeadmControlPlane", "d", "x", "{kubeadmConfigSpec: "+inits+"}")},
		"0:10 error several-init", "joinConfiguration:\n  controlPlane: {}",
	},
	{
		"two inits, by their Machines",
		[]string{capi("KubeadmConfig", "a", "", inits), capi("KubeadmConfig", "b", "x", inits), capi("Machine", "m", "x", "{bootstrap: {configRef: {name: a}}}")},
		[]string{capi("KubeadmConfig", "a", "", inits), capi("KubeadmConfig", "b", "x", inits), capi("Machine", "m", "y", "{bootstrap: {configRef: {name: a}}}")},
		"1:5 error several-init", "joinConfiguration",
	},
	{
		"one node's address", []string{cluster("") + kubelet("address: 192.0.2.1")}, []string{cluster("") + kubelet("address: 0.0.0.0\nhealthzBindAddress: 127.0.0.1")},
		"0:9 error kubelet-node-setting", "kind: InitConfiguration\nnodeRegistration:\n  kubeletExtraArgs:\n    address: \"192.0.2.1\"",
	},
	{
		"one node's address in v1alpha2",
		[]string{doc("v1alpha2", "MasterConfiguration", "kubernetesVersion: v1.11.0\nkubeletConfiguration: {baseConfig: {address: 192.0.2.1}}")},
		[]string{doc("v1alpha2", "MasterConfiguration", "kubernetesVersion: v1.11.0\nnodeRegistration: {kubeletExtraArgs: {address: 192.0.2.1}}")},
		"0:5 error kubelet-node-setting", "kind: MasterConfiguration\nnodeRegistration:",
	},
	{
		"Always", []string{pod("image: a:1\n    imagePullPolicy: Always")}, []string{pod("image: a:1\n    imagePullPolicy: Never")},
		"0:6 error pull-always", "imagePullPolicy: IfNotPresent",
	},
	{
		"latest", []string{pod("image: a")}, []string{pod("{image: a, imagePullPolicy: IfNotPresent}"), pod("image: a@sha256:" + strings.Repeat("0", 64))},
		"0:5 error pull-always", "imagePullPolicy: IfNotPresent",
	},
	{
		"kubeadm pulls", []string{joinWith("nodeRegistration: {imagePullPolicy: Always}")}, []string{joinWith("nodeRegistration: {imagePullPolicy: Never}")},
		"0:4 error pull-always", "nodeRegistration:\n  imagePullPolicy: IfNotPresent",
	},
	{
		"an admission plugin pulls", []string{cluster("apiServer: {extraArgs: {enable-admission-plugins: 'NodeRestriction,AlwaysPullImages'}}")},
		[]string{cluster("apiServer: {extraArgs: {disable-admission-plugins: AlwaysPullImages}}")},
		"0:5 error pull-always", `enable-admission-plugins: "NodeRestriction"`,
	},
	{
		"a label", []string{doc("v1beta4", "ClusterConfiguration", "kubernetesVersion: stable-1.34")}, []string{doc("v1beta4", "ClusterConfiguration", "kubernetesVersion: 1.34.3")},
		"0:4 error version-lookup", "kubernetesVersion: ",
	},
	{"no version", []string{doc("v1beta4", "InitConfiguration", "")}, []string{join}, "0:2 error version-lookup", "kind: ClusterConfiguration\nkubernetesVersion: "},
}

func judge(t *testing.T, files []string) (findings, lines string) {
	in := &Input{}
	for i, content := range files {
		if err := in.Read(fmt.Sprint(i), []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	for _, f := range Check(in) {
		findings, lines = findings+fmt.Sprintf("%s:%d %s %s", f.File, f.Line, f.Severity, f.Code), f.Lines
	}
	return findings, lines
}

func TestFileRules(t *testing.T) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			findings, lines := judge(t, c.faulty)
			if _, err := yamldoc.All("the fix", []byte(lines)); findings != c.want || !strings.Contains(lines, c.lines) || err != nil {
				t.Errorf("the faulty files give %q (%v), with\n%s", findings, err, lines)
			}
			if findings, _ := judge(t, c.sound); findings != "" {
				t.Errorf("the sound files give %q", findings)
			}
		})
	}
}

func TestAMistypedKindIsNotSkipped(t *testing.T) {
	for kind, machines := range map[string]int{"kubeadmconfig": 2, "TalosConfig": 1, "KubeadmConfig.": -1, "KubeadmConfg": -1, "": -1} {
		var f Files
		if err := f.Read("f", []byte(capi("KubeadmConfig", "a", "x", inits)+capi(kind, "b", "x", inits))); (err != nil) != (machines < 0) || err == nil && len(f.Machines) != machines {
			t.Errorf("%q: %d machines, %v", kind, len(f.Machines), err)
		}
	}
}

func FuzzFiles(f *testing.F) {
	for _, c := range cases {
		f.Add(c.faulty[0], c.faulty[len(c.faulty)-1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		in := &Input{}
		if in.Read("a", []byte(a)) != nil || in.Read("b", []byte(b)) != nil {
			return
		}
		for _, finding := range Check(in) {
			if finding.File == "" || finding.Line < 1 || finding.Lines == "" {
				t.Errorf("no place, or no lines to write: %+v", finding)
			}
		}
	})
}
