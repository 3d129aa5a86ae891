package preflight

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

// demandedAPIServer returns the name of the API server's image, or "" if none is demanded.
func demandedAPIServer(want *verdict.Demands) string {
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
			name:  "a KubeadmControlPlane's version and repository",
			files: []string{kcp("v1.29.3", "clusterConfiguration: {imageRepository: capi.test}")},
			want:  "capi.test/kube-apiserver:v1.29.3",
		},
		{
			name:   "a KubeadmControlPlane with no repository has upstream's",
			files:  []string{kcp("v1.30.3")},
			change: func(in *Input) { in.Want.ImageRepository = "plan.test" },
			want:   "registry.k8s.io/kube-apiserver:v1.30.3",
		},
		{
			name: "a KubeadmConfig has its Machine's version",
			files: []string{
				capiDoc("KubeadmConfig", "a", "x", initSpec),
				capiDoc("Machine", "m", "x", "{version: v1.30.1, bootstrap: {configRef: {name: a}}}"),
			},
			want: "registry.k8s.io/kube-apiserver:v1.30.1",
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
			if in.DemandsKubeadmsImages != (test.want != "") {
				t.Errorf("Covered = %t", in.DemandsKubeadmsImages)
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
	planned.Images = []verdict.Demand{{Entry: cover}}

	if err := in.AddDemands("amd64", nil); err != nil {
		t.Fatal(err)
	}

	want := []verdict.Demand{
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

	if !errors.Is(err, failure) || in.DemandsKubeadmsImages {
		t.Errorf("got %v, with DemandsKubeadmsImages = %t", err, in.DemandsKubeadmsImages)
	}
	if len(in.Want.Images) != 1 || in.Want.Images[0].Name != "example.com/vip:1" {
		t.Errorf("got %+v", in.Want.Images)
	}
}

// demanded returns the host's demands whose names hold a word, and its doubts.
func demanded(t *testing.T, in *Input, word string) (names string, doubts []finding.Finding) {
	t.Helper()
	in.ReadNamedFiles()
	if err := in.AddDemands("amd64", nil); err != nil {
		t.Fatal(err)
	}

	var found []string
	for _, img := range in.Want.Images {
		if img.Required && strings.Contains(img.Name, word) {
			found = append(found, img.Name)
		}
	}
	slices.Sort(found)
	return strings.Join(found, " "), findingsOf(unreadInput, in)
}

// asWorker is onHost, with a plan for workers.
func asWorker(t *testing.T, files ...string) *Input {
	t.Helper()
	in := onHost(t, files...)
	in.Own = in.Host.Pick(in.Machines, resolver.Worker)
	in.Want.Role = resolver.Worker
	in.takeRole()
	return in
}

func TestAddDemandsFollowsAVersionOutsideTheConfig(t *testing.T) {
	const upstream = "registry.k8s.io/kube-proxy:"
	upgrade := upgradeDoc("apply: {kubernetesVersion: v1.31.4}")
	deployment := capiDoc("MachineDeployment", "d", "a",
		"{template: {spec: {version: v1.30.1, bootstrap: {configRef: {kind: KubeadmConfigTemplate, name: w}}}}}")

	planHadConfig := func(in *Input) *Input {
		in.Want.FromConfig = true
		return in
	}
	withoutKubeadm := func(in *Input) *Input {
		in.Host.Kubeadm = ""
		return in
	}

	tests := []struct {
		name string
		in   *Input
		// want are kube-proxy's images, and doubt is part of the one doubt.
		want, doubt string
	}{
		{
			name: "an upgrade keeps the cluster's repository",
			in:   onHost(t, clusterDoc("imageRepository: config.test"), upgrade),
			want: "config.test/kube-proxy:v1.30.3 config.test/kube-proxy:v1.31.4",
		},
		{name: "an upgrade alone", in: onHost(t, upgrade), want: upstream + "v1.30.3 " + upstream + "v1.31.4"},
		{
			name:  "an upgrade without the plan's config",
			in:    planHadConfig(onHost(t, upgrade)),
			doubt: "the image list is not for v1.31.4",
		},
		{
			name: "a worker runs the control plane's kube-proxy",
			in:   asWorker(t, kcp("v1.31.4"), workerTemplate(""), deployment),
			want: upstream + "v1.31.4",
		},
		{
			name: "a MachineDeployment alone",
			in:   asWorker(t, workerTemplate(""), deployment),
			want: upstream + "v1.30.1",
		},
		{
			name: "a skipped add-on",
			in: asWorker(t,
				kcp("v1.30.3", "initConfiguration: {skipPhases: [addon/kube-proxy]}"), workerTemplate("")),
		},
		{
			name:  "a version that this kubeadm refuses",
			in:    onHost(t, kcp("v1.25.3")),
			want:  upstream + "v1.25.3",
			doubt: "kubeadm v1.30.3 refuses",
		},
		{name: "a placeholder", in: onHost(t, kcp("${VERSION}")), doubt: "${VERSION} is not an exact version"},
		{
			name: "a ClusterClass",
			in: onHost(t, capiDoc("KubeadmControlPlaneTemplate", "t", "", "{}"),
				capiDoc("Cluster", "a", "a", "{topology: {version: v1.30.1}}")),
			want:  upstream + "v1.30.1",
			doubt: "ClusterClass",
		},
		{name: "a config and no kubeadm", in: withoutKubeadm(onHost(t, clusterDoc())), doubt: "there is no kubeadm"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, doubts := demanded(t, test.in, "kube-proxy")

			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			requireDoubt(t, doubts, test.doubt)
		})
	}
}

// requireDoubt wants one doubt with the given words, or with no words none.
func requireDoubt(t *testing.T, doubts []finding.Finding, words string) {
	t.Helper()
	if words == "" && len(doubts) == 0 {
		return
	}

	if words == "" || len(doubts) != 1 || !doubts[0].Unproven || !strings.Contains(doubts[0].Message, words) {
		t.Errorf("got the doubts %+v, want %q", doubts, words)
	}
}
