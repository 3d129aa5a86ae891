package resolver_test

import (
	"cmp"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/resolver"
)

func TestAWholePlan(t *testing.T) {
	plan := mustResolve(t, resolver.Request{
		Kubernetes: k8s("v1.34.3"),
		Runtime:    "containerd@1.6.20",
		Arch:       []string{"aarch64", "amd64", "x86_64"},
		AddOns:     []resolver.AddOn{{Name: "busybox", Source: "pod.yaml:7"}, {Name: "docker.io/busybox:latest"}},
	})

	// The reasons are written into locks, so their wording is part of the format.
	var got []string
	for _, img := range plan.Images {
		for _, reason := range img.Reasons {
			got = append(got, fmt.Sprintf("%s: %s", strings.TrimPrefix(img.Name, "registry.k8s.io/"), reason.Text))

			if reason.Evidence == "" && img.Component != resolver.Extra {
				t.Errorf("%s has no evidence", img.Name)
			}
		}
	}

	checkEqual(t, "reasons", got, []string{
		"kube-apiserver:v1.34.3: kubeadm v1.34.3 deploys it for Kubernetes v1.34.3",
		"kube-controller-manager:v1.34.3: kubeadm v1.34.3 deploys it for Kubernetes v1.34.3",
		"kube-scheduler:v1.34.3: kubeadm v1.34.3 deploys it for Kubernetes v1.34.3",
		"kube-proxy:v1.34.3: kubeadm v1.34.3 deploys it for Kubernetes v1.34.3",
		"coredns/coredns:v1.12.1: kubeadm v1.34.3 deploys it as the cluster's DNS",
		"pause:3.10.1: kubeadm v1.34.3 requires it before it starts",
		"etcd:3.6.5-0: kubeadm v1.34.3 deploys it for Kubernetes 1.34",
		"pause:3.6: containerd 1.6.9 to 1.6.39 starts pods with it",
		"docker.io/library/busybox:latest: named by pod.yaml:7",
		"docker.io/library/busybox:latest: named by your settings",
	})

	plan.Images = nil
	want := &resolver.Plan{
		Kubernetes: k8s("v1.34.3"),
		Kubeadm:    k8s("v1.34.3"),
		Arch:       []string{"amd64", "arm64"},
		Role:       resolver.ControlPlane,
	}

	if !reflect.DeepEqual(plan, want) {
		t.Errorf("got  %+v\nwant %+v", plan, want)
	}
}

func TestTheArchitectureDefaultsToThisProgramsOwn(t *testing.T) {
	plan := mustResolve(t, resolver.Request{Kubernetes: k8s("v1.34.3"), Arch: []string{}})
	checkEqual(t, "architectures", plan.Arch, []string{runtime.GOARCH})
}

func TestVersions(t *testing.T) {
	tests := []struct {
		name           string
		req            resolver.Request
		wantKubernetes string
		wantKubeadm    string // if it differs
		wantNote       string
	}{{
		name:           "a bare minor",
		req:            resolver.Request{Kubernetes: k8s(" V1.11 ")},
		wantKubernetes: "v1.11.10",
		wantNote:       "1.11 is taken as v1.11.10, the newest patch that imgprep knows",
	}, {
		name: "a bare minor beside the config's patch",
		req: resolver.Request{
			Kubernetes: k8s("1.34"),
			Config:     clusterConfig("v1beta4", "kubernetesVersion: v1.34.1"),
		},
		wantKubernetes: "v1.34.1",
	}, {
		name:           "the config's alone",
		req:            resolver.Request{Config: clusterConfig("v1beta4", "kubernetesVersion: release/1.34.1")},
		wantKubernetes: "v1.34.1",
	}, {
		name:           "kubeadm's alone",
		req:            resolver.Request{Kubeadm: "1.34.3"},
		wantKubernetes: "v1.34.3",
		wantNote:       "no Kubernetes version is given, so it is assumed to be kubeadm's own, v1.34.3",
	}, {
		name: "a label in the config",
		req: resolver.Request{
			Kubernetes: k8s("v1.34.3"),
			Config:     clusterConfig("v1beta4", "kubernetesVersion: stable-1"),
			ConfigName: "k.yaml",
		},
		wantKubernetes: "v1.34.3",
		wantNote:       "k.yaml names no exact kubernetesVersion, so kubeadm will ask the internet; set it to v1.34.3",
	}, {
		name:           "an upgrade path is sorted, without repeats",
		req:            resolver.Request{Kubernetes: k8s("v1.34.3", "v1.33.1", "1.34.3")},
		wantKubernetes: "v1.33.1 v1.34.3",
	}, {
		name: "on an upgrade path, only the kubeadm that the config names must read it",
		req: resolver.Request{
			Kubernetes: k8s("v1.30.3", "v1.31.4"),
			Config:     clusterConfig("v1beta4", "kubernetesVersion: v1.31.4"),
		},
		wantKubernetes: "v1.30.3 v1.31.4",
	}, {
		name:           "a Kubernetes that is newer than kubeadm",
		req:            resolver.Request{Kubernetes: k8s("v1.35.0"), Kubeadm: "v1.34.3"},
		wantKubernetes: "v1.35.0",
		wantKubeadm:    "v1.34.3",
		wantNote: "kubeadm v1.34.3 lists images for the newer Kubernetes v1.35.0, " +
			"but upstream does not support such a cluster",
	}, {
		name:           "the revision of upstream's older rpm",
		req:            resolver.Request{Kubernetes: k8s("1.18.20-0.x86_64")},
		wantKubernetes: "v1.18.20",
		wantNote:       "1.18.20-0.x86_64 is taken as the package of 1.18.20",
	}, {
		name:           "the config's own notes",
		req:            resolver.Request{Kubernetes: k8s("v1.34.3"), Config: initConfig("v1beta4", "imageTag: x")},
		wantKubernetes: "v1.34.3",
		wantNote:       "the kubeadm config:3: kubeadm ignores imageTag here; it belongs in the ClusterConfiguration",
	}, {
		name:           "a kubeadm that cannot list",
		req:            resolver.Request{Kubernetes: k8s("v1.10.0"), AsKubeadm: true},
		wantKubernetes: "v1.10.0",
		wantNote:       "kubeadm v1.10.0 has no `config images list`; these are the images that it deploys",
	}}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			test.req.SandboxImage = "pause" // An unknown one would add a note.
			plan := mustResolve(t, test.req)

			checkEqual(t, "Kubernetes", plan.Kubernetes, strings.Fields(test.wantKubernetes))
			checkEqual(t, "kubeadm", plan.Kubeadm, strings.Fields(cmp.Or(test.wantKubeadm, test.wantKubernetes)))

			if notes := strings.Join(plan.Notes, "\n"); notes != test.wantNote {
				t.Errorf("got the notes %q, want %q", notes, test.wantNote)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	recent := k8s("v1.34.3")
	crio := initConfig("v1beta4", "nodeRegistration: {criSocket: 'unix:///run/crio/crio.sock'}")
	setting := func(line string) []byte { return clusterConfig("v1beta4", line) }
	alpha3 := func(line string) []byte { return clusterConfig("v1alpha3", line) }

	// Each key is a part of the error for its request.
	tests := map[string]resolver.Request{
		`unknown role "master"`:       {Kubernetes: recent, Role: "master"},
		`unknown architecture "mips"`: {Kubernetes: recent, Arch: []string{"mips"}},
		"kubeadm lists one version's": {Kubernetes: recent, AsKubeadm: true, Role: resolver.Worker},
		`"Bad" is not an image name`:  {Kubernetes: recent, AddOns: []resolver.AddOn{{Name: "Bad"}, {Name: "Worse"}}},

		"no Kubernetes version is given":          {},
		"k.yaml has no kubernetesVersion":         {Config: clusterConfig("v1beta4"), ConfigName: "k.yaml"},
		`:3: kubernetesVersion "stable" is a`:     {Config: setting("kubernetesVersion: stable")},
		`:3: kubernetesVersion: "v1.34" is not`:   {Config: setting("kubernetesVersion: v1.34")},
		"is v1.34.1, but --k8s is v1.34.3":        {Kubernetes: recent, Config: setting("kubernetesVersion: v1.34.1")},
		`"ci/latest" is a label`:                  {Kubernetes: k8s("ci/latest")},
		`"V1.34.3" is not a version`:              {Kubernetes: k8s("V1.34.3"), AsKubeadm: true},
		`kubeadm's version: "x" is not a version`: {Kubernetes: recent, Kubeadm: "x"},
		"no patch of 1.99 is in imgprep's table":  {Kubernetes: k8s("1.99")},
		"v1.99.0 is not in imgprep's table":       {Kubernetes: k8s("v1.99.0")},
		"v1.34.99-rc.0 is not in imgprep":         {Kubernetes: k8s("v1.34.99-rc.0")},
		"imgprep does not know kubeadm v1.8.0":    {Kubernetes: k8s("v1.8.0")},
		"imgprep does not know kubeadm v2.34.0":   {Kubernetes: k8s("v2.34.0")},
		"refuses a ci-cross/ version":             {Kubernetes: k8s("ci-cross/v1.34.3")},
		"the oldest that it installs is v1.33.0":  {Kubernetes: k8s("v1.32.9"), Kubeadm: "v1.34.3"},
		"the oldest that it installs is v1.32.0":  {Kubernetes: k8s("v1.31.9"), Kubeadm: "v1.34.0-rc.0"},
		"does not say which etcd kubeadm v1.9.2":  {Kubernetes: k8s("v1.10.0"), Kubeadm: "v1.9.2"},
		"kubeadm v1.30.3 does not read":           {Kubernetes: k8s("v1.30.3", "v1.31.4"), Config: setting("")},
		"refuses a document without kind":         {Kubernetes: recent, AsKubeadm: true, Config: setting("---\n#")},
		"contains no ClusterConfiguration":        {Kubernetes: recent, Config: []byte{}},
		"refuses this etcd image":                 {Kubeadm: "1.13", Config: alpha3("etcd: {local: {image: a/b:1}}")},
		"refuses this unifiedControlPlaneImage":   {Kubeadm: "1.13", Config: alpha3("unifiedControlPlaneImage: a")},
		`"b/" is not an image repository`:         {Kubernetes: k8s("v1.20.0"), ImageRepository: "b/"},
		`:3: "a/" is not an image repository`:     {Kubeadm: "1.13", Config: alpha3("imageRepository: a/")},

		"is a, but --image-repository is b": {
			Kubernetes: recent, ImageRepository: "b", Config: setting("imageRepository: a"),
		},

		`unknown runtime "rkt"`:                {Kubernetes: recent, Runtime: "rkt"},
		`"new" is not a version of containerd`: {Kubernetes: recent, Runtime: "containerd@new"},
		"(pause) image for containerd 1.99.0":  {Kubernetes: recent, Runtime: "containerd@1.99.0"},
		"releases lacks containerd 1.6.99":     {Kubernetes: recent, Runtime: "containerd@1.6.99", NoCover: true},
		"criSocket is cri-o's, but --runtime":  {Kubernetes: recent, Runtime: "docker", Config: crio},
		"--no-cover needs to know the " +
			"sandbox (pause) image": {Kubernetes: recent, Runtime: "containerd@1.6", NoCover: true},
		"which sandbox image the kubelet v1.10.99": {Kubernetes: k8s("v1.10.99"), Kubeadm: "v1.10.0"},
	}

	for want, req := range tests {
		plan, err := resolver.Resolve(req)
		if !says(err, want) || plan != nil {
			t.Errorf("got the error %v, want %q", err, want)
		} else if len(hint.Of(err)) == 0 {
			t.Errorf("%v has no hint", err)
		}
	}
}

func TestComponentOf(t *testing.T) {
	for image, want := range map[string]resolver.Component{
		"registry.k8s.io/coredns/coredns:v1.12.1":  resolver.CoreDNS,
		"k8s.gcr.io/kube-apiserver-arm64:v1.11.0":  resolver.APIServer,
		"k8s.gcr.io/k8s-dns-sidecar-amd64:1.14.10": resolver.KubeDNS,
		"localhost:5000/pause":                     resolver.Pause,
		"example.com/etcd/backup:1":                resolver.Extra,
		"example.com/sandbox:1":                    resolver.Extra,
	} {
		if got := resolver.ComponentOf(image); got != want {
			t.Errorf("ComponentOf(%q) = %s, want %s", image, got, want)
		}
	}
}

func TestRunsOn(t *testing.T) {
	for component, wantOnWorker := range map[resolver.Component]bool{
		resolver.APIServer: false, resolver.ControllerManager: false, resolver.Scheduler: false, resolver.Etcd: false,
		resolver.Proxy: true, resolver.Hyperkube: true, resolver.CoreDNS: true, resolver.KubeDNS: true,
		resolver.Sandbox: true, resolver.Extra: true,
	} {
		if !component.RunsOn(resolver.ControlPlane) {
			t.Errorf("%s does not run on a control-plane node", component)
		}

		if got := component.RunsOn(resolver.Worker); got != wantOnWorker {
			t.Errorf("%s runs on a worker: %t, want %t", component, got, wantOnWorker)
		}
	}
}
