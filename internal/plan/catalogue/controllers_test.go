package catalogue_test

import (
	"strings"
	"testing"
)

func configMap(data string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {" + data + "}}"
}

func TestControllersWhoseManifestsNameAll(t *testing.T) {
	const certManager = "quay.io/jetstack/cert-manager-controller:v1.21.1"
	admin := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, " +
		"subjects: [{kind: ServiceAccount, name: default}], roleRef: {kind: ClusterRole, name: cluster-admin}}"
	tekton := operatorPod("gcr.io/tektoncd/pipeline/cmd/controller:v1",
		"-entrypoint-image=a.io/e:1", "-nop-image=a.io/n:1", "-shell-image=a.io/s:1")

	runCases(t, []lookupCase{
		{name: "whole", objects: []string{admin, operatorPod(certManager, "--acme-http01-solver-image=a.io/s:1")}},
		{name: "a setting is lacking", objects: []string{operatorPod(certManager)}, doubts: "acme-http01-solver-image"},
		{name: "an image is lacking", objects: []string{operatorPod("istio/pilot:1.30.3")}, doubts: "*proxyv2"},
		{name: "a release that is known", objects: []string{admin, operatorPod("velero/velero:v1.16.0")}},
		{
			name:    "an earlier one",
			objects: []string{admin, operatorPod("velero/velero:v1.15.2")},
			doubts:  "may start pods",
		},
		{
			name: "a workload without its controller", doubts: "the manifest of strimzi",
			objects: []string{resource("kafka.strimzi.io/v1", "Kafka", "k", "")},
		},
		{name: "another of its resources", objects: []string{resource("kafka.strimzi.io/v1", "KafkaTopic", "t", "")}},
		{
			name: "a key that is not followed", doubts: "resolver of TaskRun/r",
			objects: []string{tekton, resource("tekton.dev/v1", "TaskRun", "r", "taskRef: {resolver: git}")},
		},
		{name: "that key elsewhere", objects: []string{tekton, configMap("resolver: kube-dns")}},
		{
			name: "an annotation that is not followed", doubts: "proxy-version of Namespace/a",
			objects: []string{
				"{apiVersion: v1, kind: Namespace, " +
					"metadata: {name: a, annotations: {config.linkerd.io/proxy-version: x}}}",
			},
		},
		{
			name: "Istio's image type", has: "docker.io/istio/proxyv2:1.30.3-debug",
			objects: []string{
				operatorPod("istio/pilot:1.30.3"),
				configMap("image: 'istio/proxyv2:1.30.3-distroless', imageType: debug"),
			},
		},
	})
}

func TestInstallers(t *testing.T) {
	for _, api := range []string{
		"fluxcd.controlplane.io/FluxInstance", "fleet.cattle.io/GitRepo", "kappctrl.k14s.io/App",
		"sailoperator.io/Istio",
		"operator.tekton.dev/TektonConfig", "olm.operatorframework.io/ClusterExtension", "pkg.crossplane.io/Provider",
	} {
		group, kind, _ := strings.Cut(api, "/")
		_, doubts := lookUp(t, []string{resource(group+"/v1", kind, "a", "")})
		if !strings.HasPrefix(doubts, kind+"/a installs manifests from") || strings.Count(doubts, "\n") != 1 {
			t.Errorf("%s: got %q", api, doubts)
		}
	}
}

func TestKubeVirt(t *testing.T) {
	const proxy = "quay.io/kubevirt/virt-exportproxy:v1.8.4"
	operator := operatorPod("quay.io/kubevirt/virt-operator:v1.8.4")
	with := func(spec string) []string {
		return []string{operator, resource("kubevirt.io/v1", "KubeVirt", "k", spec)}
	}

	runCases(t, []lookupCase{
		{name: "alone", objects: []string{operator}, has: "quay.io/kubevirt/virt-launcher:v1.8.4", lacks: proxy},
		{
			name:    "a gate",
			objects: with("configuration: {developerConfiguration: {featureGates: [VMExport]}}"),
			has:     proxy,
		},
		{
			name:    "a registry and a tag",
			objects: with("imageRegistry: a.io/b, imageTag: v1.7.0"),
			has:     "a.io/b/virt-api:v1.7.0",
		},
		{name: "an unknown tag", objects: with("imageTag: v9.0.0"), doubts: "does not know: v9.0.0"},
		{
			name: "a gate that is on by default", has: "a.io/virt-template-controller:v0.2.2",
			objects: []string{operatorPod("a.io/virt-operator:v1.9.0")},
		},
		{
			name:  "a mirror that its variable lacks",
			has:   "quay.io/kubevirt/virt-api:v1.8.4",
			lacks: "a.io/virt-api:v1.8.4",
			objects: []string{
				operatorPod("a.io/virt-operator:v1.8.4"),
				configMap("VIRT_OPERATOR_IMAGE: 'quay.io/kubevirt/virt-operator:v1.8.4'"),
			},
		},
	})
}

func TestVictoriaMetrics(t *testing.T) {
	const vm = "docker.io/victoriametrics/"
	with := func(kind, spec string, more ...string) []string {
		return append(
			more,
			operatorPod(vm+"operator:v0.74.1"),
			resource("operator.victoriametrics.com/v1", kind, "a", spec),
		)
	}

	runCases(t, []lookupCase{
		{name: "a default", objects: with("VMAgent", ""), has: vm + "vmagent:v1.148.0", lacks: vm + "vmalert:v1.148.0"},
		{name: "a repository", objects: with("VMAgent", "image: {repository: a.io/b}"), has: "a.io/b:v1.148.0"},
		{
			name: "the nearest tag", has: vm + "vmselect:v2", lacks: vm + "vmauth:v1.148.0",
			objects: with("VMCluster",
				"clusterVersion: v1, vmselect: {image: {tag: v2}}, requestsLoadBalancer: {enabled: false}"),
		},
		{
			name: "a registry", objects: with("VMAlertmanager", "", configMap("VM_CONTAINERREGISTRY: a.io")),
			has: "a.io/prom/alertmanager:v0.31.0",
		},
		{
			name:    "a version",
			objects: with("VMAgent", "", configMap("VM_METRICS_VERSION: v1")),
			doubts:  "VM_METRICS_VERSION",
		},
		{name: "a licence", objects: with("VMSingle", "license: {keyRef: {name: l}}"), doubts: "license.keyRef"},
	})
}

func TestArgoWorkflowsAndMinIO(t *testing.T) {
	const argo, executor = "quay.io/argoproj/workflow-controller:", "quay.io/argoproj/argoexec:v3.7.0"

	runCases(t, []lookupCase{
		{name: "the executor", objects: []string{operatorPod(argo + "v3.7.0")}, has: executor},
		{
			name: "another executor", objects: []string{operatorPod(argo+"v3.7.0", "--executor-image=a.io/exec")},
			has: "a.io/exec:latest", lacks: executor,
		},
		{name: "no release", objects: []string{operatorPod(argo + "latest")}, doubts: "does not know that release"},
		{
			name: "a tenant", has: "docker.io/minio/kes:2025-03-12T09-35-18Z",
			lacks: "docker.io/minio/minio:RELEASE.2025-04-08T15-41-24Z",
			objects: []string{
				operatorPod("minio/operator:v7.1.1"),
				resource("minio.min.io/v2", "Tenant", "t", "image: 'a.io/minio:1', kes: {replicas: 1}"),
			},
		},
	})
}
