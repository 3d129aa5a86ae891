package resolver_test

import (
	"fmt"
	"log"

	"github.com/imgprep/imgprep/resolver"
)

func ExampleResolve() {
	plan, err := resolver.Resolve(resolver.Request{
		Kubernetes: []string{"v1.34.3"},
		Runtime:    "containerd@1.6.20",
		Role:       resolver.Worker,
		Arch:       []string{"amd64"},
	})
	if err != nil {
		log.Fatal(err)
	}

	for _, image := range plan.Images {
		fmt.Printf("%s: %s\n", image.Name, image.Reasons[0].Text)
	}
	// Output:
	// registry.k8s.io/kube-proxy:v1.34.3: kubeadm v1.34.3 deploys it for Kubernetes v1.34.3
	// registry.k8s.io/coredns/coredns:v1.12.1: kubeadm v1.34.3 deploys it as the cluster's DNS
	// registry.k8s.io/pause:3.10.1: kubeadm v1.34.3 may run it on any node, to check the cluster before an upgrade
	// registry.k8s.io/pause:3.6: containerd 1.6.9 to 1.6.39 starts pods with it
}
