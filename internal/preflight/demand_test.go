package preflight

import (
	"errors"
	"reflect"
	"testing"

	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/resolver"
)

// demandedAPIServer returns the name of the API server's image, or "" if none is demanded.
func demandedAPIServer(want *demand.Set) string {
	for _, img := range want.Images {
		if img.Required && img.Component == resolver.APIServer {
			return img.Name
		}
	}
	return ""
}

func TestAddDemandsAsksWhatThisHostsKubeadmWill(t *testing.T) {
	tests := []struct {
		name   string
		files  []string
		change func(in *Input)
		// want is the API server's image, or empty if what kubeadm will ask for is unknown.
		want string
	}{
		{
			name:   "with no config, the plan's repository",
			change: func(in *Input) { in.Want.ImageRepository = "plan.test" },
			want:   "plan.test/kube-apiserver:v1.30.3",
		},
		{
			name: "the step of an upgrade that this kubeadm is for",
			change: func(in *Input) {
				in.Want.Kubernetes = []string{"v1.29.1", "v1.30.2"}
				in.Want.Kubeadm = []string{"v1.29.1", "v1.30.3"}
			},
			want: "registry.k8s.io/kube-apiserver:v1.30.2",
		},
		{
			name:   "the plan's version, for a kubeadm that is not planned",
			change: func(in *Input) { in.Host.Kubeadm = "v1.30.1" },
			want:   "registry.k8s.io/kube-apiserver:v1.30.3",
		},
		{
			name:  "the config wins over the plan",
			files: []string{clusterDoc("imageRepository: config.test")},
			change: func(in *Input) {
				in.Want.Kubernetes = []string{"v1.30.1"}
				in.Want.ImageRepository = "plan.test"
				in.Want.FromConfig = true
			},
			want: "config.test/kube-apiserver:v1.30.3",
		},
		{
			name:   "a config with no version gets the plan's",
			files:  []string{initDoc()},
			change: func(in *Input) { in.Want.Kubernetes = []string{"v1.30.1"} },
			want:   "registry.k8s.io/kube-apiserver:v1.30.1",
		},
		{
			name:  "a node that joins follows the first node's config",
			files: []string{joinDoc(nodeIP(clusterIP), "controlPlane: {}"), clusterDoc("imageRepository: config.test")},
			want:  "config.test/kube-apiserver:v1.30.3",
		},
		{
			name:   "unknown without kubeadm",
			change: func(in *Input) { in.Host.Kubeadm = "" },
		},
		{
			name:   "unknown without the config that the plan had",
			change: func(in *Input) { in.Want.FromConfig = true },
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			in := onHost(t, test.files...)
			if test.change != nil {
				test.change(in)
			}

			if err := in.AddDemands("amd64", nil); err != nil {
				t.Fatal(err)
			}

			if got := demandedAPIServer(in.Want); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if in.Covered != (test.want != "") {
				t.Errorf("Covered = %t", in.Covered)
			}
		})
	}
}

func TestAddDemandsLeavesTheSandboxImageToTheRuntime(t *testing.T) {
	in := onHost(t)

	if err := in.AddDemands("amd64", nil); err != nil {
		t.Fatal(err)
	}

	for _, img := range in.Want.Images {
		if img.Component == resolver.Sandbox || !img.Required {
			t.Errorf("%s is demanded", img.Name)
		}
	}
}

func TestAddDemandsRequiresThePodsImages(t *testing.T) {
	in := onHost(t, podDoc("image: example.com/cover:1"), podDoc("image: example.com/new:1"))
	in.Host.Kubeadm = ""

	cover := lock.Entry{Name: "example.com/cover:1", Component: resolver.Sandbox, Packed: "sha256:kept"}
	planned := in.Want
	planned.Images = []demand.Demand{{Entry: cover}}

	if err := in.AddDemands("amd64", nil); err != nil {
		t.Fatal(err)
	}

	want := []demand.Demand{
		{Entry: lock.Entry{Name: cover.Name, Component: resolver.Extra, Required: true, Packed: "sha256:kept"}},
		{Entry: lock.Entry{
			Name:      "example.com/new:1",
			Component: resolver.Extra,
			Required:  true,
			Reasons:   []string{"Pod/ names it, at 1:5"},
		}},
	}
	if !reflect.DeepEqual(in.Want.Images, want) {
		t.Errorf("got  %+v\nwant %+v", in.Want.Images, want)
	}
	if len(planned.Images) != 1 || planned.Images[0].Required {
		t.Errorf("the caller's set has changed to %+v", planned.Images)
	}
}

func TestAddDemandsKeepsThePodsImagesWhenKubeadmFails(t *testing.T) {
	in := onHost(t, podDoc("image: example.com/vip:1"))
	failure := errors.New("kubeadm failed")

	err := in.AddDemands("amd64", func(resolver.Question) ([]string, error) { return nil, failure })

	if !errors.Is(err, failure) || in.Covered {
		t.Errorf("got %v, with Covered = %t", err, in.Covered)
	}
	if len(in.Want.Images) != 1 || in.Want.Images[0].Name != "example.com/vip:1" {
		t.Errorf("got %+v", in.Want.Images)
	}
}
