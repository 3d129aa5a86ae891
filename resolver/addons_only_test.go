package resolver_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/resolver"
)

func TestAddOnsOnly(t *testing.T) {
	const (
		addOn  = "example.com/app:1"
		config = "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: "
	)

	tests := map[string]struct {
		request  resolver.Request
		versions []string
		err      string
	}{
		"no version":       {},
		"a sandbox image":  {request: resolver.Request{SandboxImage: "example.com/pause:1"}},
		"a config's label": {request: resolver.Request{Config: []byte(config + "stable")}},
		"a config": {
			request: resolver.Request{Config: []byte(config + "v1.34.3")}, versions: []string{"v1.34.3"},
		},
		"beyond the data":   {request: resolver.Request{Kubernetes: []string{"1.99.0"}}, versions: []string{"v1.99.0"}},
		"a bad version":     {request: resolver.Request{Kubernetes: []string{"banana"}}, err: "banana"},
		"kubeadm's own too": {request: resolver.Request{AsKubeadm: true}, err: "--as-kubeadm"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.request.AddOnsOnly = true
			test.request.AddOns = []resolver.AddOn{{Name: addOn}}

			plan, err := resolver.Resolve(test.request)
			if test.err != "" {
				if err == nil || !strings.Contains(err.Error(), test.err) {
					t.Fatalf("got %v, want %q", err, test.err)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}

			hasJustAddOn := len(plan.Images) == 1 && plan.Images[0].Name == addOn
			if !plan.AddOnsOnly || !hasJustAddOn || !slices.Equal(plan.Kubernetes, test.versions) {
				t.Errorf("got %+v", plan)
			}
		})
	}
}
