package resolver_test

import (
	"testing"

	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
)

func FuzzResolve(f *testing.F) {
	f.Add("v1.34.3", "containerd@1.6", "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\ndns: {imageTag: v1}\n---\napiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\nskipPhases: [addon]", false)
	f.Add("1.11", "docker", `{"apiVersion": "kubeadm.k8s.io/v1alpha2", "kind": "MasterConfiguration", "etcd": {"local": {"image": "a/etcd:1"}}}`, true)
	f.Add("ci/v1.21.2-rc.0+abc", "cri-o", "", false)
	f.Fuzz(func(t *testing.T, version, runtime, config string, asKubeadm bool) {
		req := resolver.Request{Kubernetes: []string{version}, Runtime: runtime, AsKubeadm: asKubeadm}
		if config != "" {
			req.Config = []byte(config)
		}
		plan, err := resolver.Resolve(req)
		if err != nil {
			return
		}
		for _, img := range plan.Images {
			if _, err := ref.Parse(img.Name); err != nil && !asKubeadm || len(img.Reasons) == 0 {
				t.Errorf("%+v: %v", img, err)
			}
		}
	})
}
