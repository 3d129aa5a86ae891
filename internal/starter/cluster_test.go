package starter

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/resolver"
)

// controlPlane runs each image in kube-system. One that has " at N" reports a digest that ends in N.
func controlPlane(kubelet string, images ...string) *node.State {
	state := &node.State{Info: node.Info{
		Name: "first", Arch: "amd64", Role: resolver.ControlPlane, Kubelet: kubelet,
		Runtime: "containerd", RuntimeVersion: "1.7.28", Sandbox: "registry.k8s.io/pause:3.8",
	}}
	for _, image := range images {
		image, digest, hasDigest := strings.Cut(image, " at ")
		c := node.Container{Namespace: node.SystemNamespace, Image: ref.Full(image), Spelling: image}
		if hasDigest {
			c.Resolved = fmt.Sprintf("%s@sha256:%064s", ref.Split(c.Image).Repo, digest)
		}
		state.Containers = append(state.Containers, c)
	}
	return state
}

func TestProjectsOfClusters(t *testing.T) {
	const apiServer, proxy = "registry.k8s.io/kube-apiserver:", "registry.k8s.io/kube-proxy:"
	const config = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: "

	managed := controlPlane("v1.31.4-eks-2d5f260", "ecr.test/eks/kube-proxy:v1.31.2 at 1")
	managed.Role = resolver.Worker
	ownPause := controlPlane("v1.34.3")
	ownPause.Images = []node.StoredImage{{Names: []string{"site.test/pause:3.9"}}}
	ownScheduler := controlPlane("v1.34.3", "registry.k8s.io/kube-scheduler:v1.33.4", "registry.k8s.io/etcd:3.6.5-0")
	ownScheduler.Containers[0].Owner, ownScheduler.Containers[1].Namespace = "second", "default"
	cutList := controlPlane("v1.34.3")
	cutList.Partial = "its list is full"
	evicted := controlPlane("v1.34.3", proxy+"v1.32.1", "migrate:1").Containers

	tests := []struct {
		name, version string
		node          *node.State
		idle          []node.Container
		has, lacks    []string
	}{
		{
			name: "during an upgrade", version: "v1.33.4",
			node: controlPlane("v1.33.4", apiServer+"v1.34.3", proxy+"v1.33.4"),
			has:  []string{"- v1.33.4\n  - v1.34.3"}, lacks: []string{"running:", "warning"},
		},
		{
			name: "at the end of an upgrade", version: "v1.34.3",
			node: controlPlane("v1.34.3", apiServer+"v1.34.3", proxy+"v1.33.4"),
			has:  []string{"- v1.33.4\n  - v1.34.3"}, lacks: []string{"running:", "warning"},
		},
		{
			name: "k3s", node: controlPlane("v1.31.4+k3s1", "rancher/mirrored-coredns-coredns:1.12.0 at 1"),
			has: []string{"addons-only: true", "image: rancher/"}, lacks: []string{"k8s:", "runtime:", "warning"},
		},
		{name: "a managed cluster", node: managed, has: []string{"addons-only: true", "eks/kube-proxy"}},
		{
			name: "no ConfigMap", node: controlPlane("v1.34.2", "site.test/k8s/kube-apiserver:v1.34.3"),
			has:   []string{"- v1.34.3", "image-repository: site.test/k8s", "warning: the cluster has no"},
			lacks: []string{"v1.34.2", "running:"},
		},
		{
			name: "a CoreDNS that was upgraded by hand", version: "v1.34.3",
			node: controlPlane("v1.34.3", "registry.k8s.io/coredns/coredns:v1.99.0 at 1"),
			has:  []string{"image: registry.k8s.io/coredns/coredns:v1.99.0", "warning: kube-system runs"},
		},
		{
			name: "one tag at two digests", version: "v1.34.3", node: controlPlane("v1.34.3", "a:1 at 1", "a:1 at 2"),
			has: []string{"image: a:1", "warning: the pods report no digest, or several"}, lacks: []string{"digest:"},
		},
		{
			name: "a pause image of the site's", version: "v1.34.3", node: ownPause,
			has: []string{"- registry.k8s.io/pause:3.8\n  - site.test/pause:3.9"},
		},
		{
			name: "add-ons with kubeadm's programs", version: "v1.34.3", node: ownScheduler,
			has:   []string{"image: registry.k8s.io/kube-scheduler:v1.33.4", "image: registry.k8s.io/etcd:3.6.5-0"},
			lacks: []string{"- v1.33.4"},
		},
		{name: "a cut list", version: "v1.34.3", node: cutList, has: []string{"warning: no pause image is listed"}},
		{
			name: "pods that have ended", version: "v1.34.3", node: controlPlane("v1.34.3"), idle: evicted,
			has: []string{"image: migrate:1"}, lacks: []string{"v1.32.1", "warning"},
		},
		{
			name: "an unknown release", version: "v1.99.0", node: controlPlane("v1.99.0", apiServer+"v1.99.0"),
			has: []string{"- v1.99.0", "warning: "}, lacks: []string{"running:"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var configMap map[string]string
			if tt.version != "" {
				configMap = map[string]string{"ClusterConfiguration": config + tt.version}
			}
			p, err := FromCluster([]*node.State{tt.node}, tt.idle, configMap)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := project.Parse(project.FileName, p.text()); err != nil {
				t.Error(err)
			}

			got := string(p.text()) + strings.Join(append([]string{""}, p.Warnings...), "\nwarning: ")
			for _, text := range append(tt.has, tt.lacks...) {
				if want := slices.Contains(tt.has, text); strings.Contains(got, text) != want {
					t.Errorf("%q should be there: %t\n%s", text, want, got)
				}
			}
		})
	}
}

func TestTheSavedConfigHasNoPassword(t *testing.T) {
	const config = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v1.34.3
apiServer:
  extraArgs: [{name: etcd-servers, value: "https://a:hunter2@etcd"}]
  extraEnvs: [{name: HTTPS_PROXY, value: "http://a:hunter2@proxy"}]
etcd: {local: {extraEnvs: [{name: PASSWORD, value: hunter2}], imageTag: "3.10"}}
`
	nodes := []*node.State{controlPlane("v1.34.3")}
	p, err := FromCluster(nodes, nil, map[string]string{"ClusterConfiguration": config})
	if err != nil {
		t.Fatal(err)
	}
	if saved := string(p.configMap); strings.Contains(saved, "hunter2") || !strings.Contains(saved, `"3.10"`) {
		t.Errorf("it should lack only the passwords:\n%s", saved)
	}
}
