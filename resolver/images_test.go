package resolver_test

import (
	"strings"
	"testing"

	"github.com/imgprep/imgprep/resolver"
)

// imagesTest checks the images that a request gives for some components.
type imagesTest struct {
	name string
	req  resolver.Request
	want []string
}

func checkComponents(t *testing.T, tests []imagesTest, components ...resolver.Component) {
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			checkEqual(t, "images", namesOf(mustResolve(t, test.req), components...), test.want)
		})
	}
}

func TestKubeImages(t *testing.T) {
	unified := masterConfig("v1alpha2", "unifiedControlPlaneImage: example.com/all:1")
	skipProxy := initConfig("v1beta3", "skipPhases: [addon/kube-proxy]")

	checkComponents(t, []imagesTest{{
		name: "a name for each architecture",
		req:  resolver.Request{Kubeadm: "v1.11.0", Arch: []string{"amd64", "arm"}},
		want: []string{"k8s.gcr.io/kube-proxy-amd64:v1.11.0", "k8s.gcr.io/kube-proxy-arm:v1.11.0"},
	}, {
		name: "one name for all architectures",
		req:  resolver.Request{Kubeadm: "v1.12.0", Arch: []string{"amd64", "arm"}, AsKubeadm: true},
		want: []string{"k8s.gcr.io/kube-proxy:v1.12.0"},
	}, {
		name: "a CI build ignores the mirror",
		req:  resolver.Request{Kubernetes: k8s("ci/v1.24.3+abc"), ImageRepository: "example.com"},
		want: []string{"gcr.io/k8s-staging-ci-images/kube-proxy:v1.24.3_abc"},
	}, {
		name: "a later CI build uses the mirror",
		req:  resolver.Request{Kubernetes: k8s("ci/v1.25.3+abc"), ImageRepository: "example.com"},
		want: []string{"example.com/kube-proxy:v1.25.3_abc"},
	}, {
		name: "preflight demands kube-proxy beside a unified image",
		req:  resolver.Request{Kubeadm: "v1.11.0", Config: unified},
		want: []string{"example.com/all:1", "k8s.gcr.io/kube-proxy-amd64:v1.11.0"},
	}, {
		name: "a worker runs only the unified image",
		req:  resolver.Request{Kubeadm: "v1.11.0", Config: unified, Role: resolver.Worker},
		want: []string{"example.com/all:1"},
	}, {
		name: "kubeadm lists a unified image four times",
		req:  resolver.Request{Kubeadm: "v1.12.0", Config: unified, AsKubeadm: true},
		want: []string{"example.com/all:1", "example.com/all:1", "example.com/all:1", "example.com/all:1"},
	}, {
		name: "later, the unified image must be hyperkube",
		req: resolver.Request{
			Kubeadm: "v1.13.0",
			Config:  clusterConfig("v1alpha3", "unifiedControlPlaneImage: k8s.gcr.io/hyperkube:v1.13.0"),
		},
		want: []string{"k8s.gcr.io/hyperkube:v1.13.0"},
	}, {
		name: "skipped, but demanded by preflight",
		req:  resolver.Request{Kubeadm: "v1.28.0", Config: skipProxy},
		want: []string{"registry.k8s.io/kube-proxy:v1.28.0"},
	}, {
		name: "skipped on a worker",
		req:  resolver.Request{Kubeadm: "v1.28.0", Config: skipProxy, Role: resolver.Worker},
	}, {
		name: "skipped by init, but perhaps not by join",
		req:  resolver.Request{Kubeadm: "v1.29.0", Config: skipProxy},
		want: []string{"registry.k8s.io/kube-proxy:v1.29.0 (cover)"},
	}, {
		name: "skipped by both",
		req:  resolver.Request{Kubeadm: "v1.31.0", Config: skipProxy},
	}}, resolver.Proxy, resolver.Hyperkube)
}

func TestDNSImages(t *testing.T) {
	gateOn := masterConfig("v1alpha1", "featureGates: {CoreDNS: true}")
	gateOff := masterConfig("v1alpha2", "featureGates: {CoreDNS: false}")

	checkComponents(t, []imagesTest{{
		name: "kube-dns by default, with the tag for an older Kubernetes",
		req:  resolver.Request{Kubernetes: k8s("v1.8.0"), Kubeadm: "v1.9.0", AsKubeadm: true},
		want: []string{
			"gcr.io/google_containers/k8s-dns-kube-dns-amd64:1.14.5",
			"gcr.io/google_containers/k8s-dns-sidecar-amd64:1.14.5",
			"gcr.io/google_containers/k8s-dns-dnsmasq-nanny-amd64:1.14.5",
		},
	}, {
		name: "the first CoreDNS ignores the mirror",
		req:  resolver.Request{Kubeadm: "v1.9.0", Config: gateOn, ImageRepository: "example.com"},
		want: []string{"docker.io/coredns/coredns:1.0.1"},
	}, {
		name: "kubeadm lists one kube-dns image",
		req:  resolver.Request{Kubeadm: "v1.11.0", Config: gateOff, AsKubeadm: true},
		want: []string{"k8s.gcr.io/k8s-dns-kube-dns-amd64:1.14.10"},
	}, {
		name: "the node needs all three",
		req:  resolver.Request{Kubeadm: "v1.11.0", Config: gateOff, ImageRepository: "example.com"},
		want: []string{
			"example.com/k8s-dns-kube-dns-amd64:1.14.10",
			"example.com/k8s-dns-sidecar-amd64:1.14.10",
			"example.com/k8s-dns-dnsmasq-nanny-amd64:1.14.10",
		},
	}, {
		name: "an installer's image is covered",
		req:  resolver.Request{Kubeadm: "v1.11.0"},
		want: []string{"k8s.gcr.io/coredns:1.1.3", "k8s.gcr.io/coredns:1.2.2 (cover)"},
	}, {
		name: "without cover images",
		req:  resolver.Request{Kubeadm: "v1.11.0", Runtime: "docker", NoCover: true},
		want: []string{"k8s.gcr.io/coredns:1.1.3"},
	}, {
		name: "an add-on makes a cover image required",
		req:  resolver.Request{Kubeadm: "v1.11.0", AddOns: []resolver.AddOn{{Name: "k8s.gcr.io/coredns:1.2.2"}}},
		want: []string{"k8s.gcr.io/coredns:1.1.3", "k8s.gcr.io/coredns:1.2.2"},
	}, {
		name: "skipped",
		req:  resolver.Request{Kubeadm: "v1.34.3", Config: initConfig("v1beta4", "skipPhases: [addon/coredns]")},
	}}, resolver.CoreDNS, resolver.KubeDNS, resolver.Extra)
}

func TestEtcdImages(t *testing.T) {
	checkComponents(t, []imagesTest{{
		name: "the tag for the previous minor",
		req:  resolver.Request{Kubernetes: k8s("v1.33.0"), Kubeadm: "v1.34.3"},
		want: []string{"registry.k8s.io/etcd:3.5.24-0"},
	}, {
		name: "a whole name",
		req:  resolver.Request{Kubeadm: "v1.11.0", Config: masterConfig("v1alpha2", "etcd: {local: {image: a.io/b}}")},
		want: []string{"a.io/b:latest"},
	}, {
		name: "none on a worker",
		req:  resolver.Request{Kubeadm: "v1.34.3", Role: resolver.Worker},
	}}, resolver.Etcd)
}

func TestSandboxImages(t *testing.T) {
	registration := func(api, setting string) []byte { return initConfig(api, "nodeRegistration: {"+setting+"}") }

	tests := []imagesTest{{
		name: "given",
		req:  resolver.Request{Kubeadm: "v1.34.3", SandboxImage: "a.io/sandbox:1"},
		want: []string{"a.io/sandbox:1"},
	}, {
		name: "of a packaged release",
		req:  resolver.Request{Kubeadm: "v1.34.3", Runtime: " Containerd@1.6.20~ds1"},
		want: []string{"registry.k8s.io/pause:3.6"},
	}, {
		name: "of a minor with one image",
		req:  resolver.Request{Kubeadm: "v1.34.3", Runtime: "crio@1.30", NoCover: true},
		want: []string{"registry.k8s.io/pause:3.9"},
	}, {
		name: "of a minor with two images",
		req:  resolver.Request{Kubeadm: "v1.34.3", Runtime: "containerd@1.6"},
		want: []string{"k8s.gcr.io/pause:3.6 (cover)", "registry.k8s.io/pause:3.6 (cover)"},
	}, {
		name: "of the runtime that the config's socket names",
		req:  resolver.Request{Kubeadm: "v1.21.0", Config: registration("v1beta2", "criSocket: /run/crio/crio.sock")},
		want: []string{"k8s.gcr.io/pause:3.5 (cover)"},
	}, {
		name: "of cri-dockerd, once the kubelet has no dockershim",
		req:  resolver.Request{Kubeadm: "v1.25.3", Runtime: "docker@26.0.0"},
		want: []string{
			"k8s.gcr.io/pause:3.1 (cover)",
			"k8s.gcr.io/pause:3.6 (cover)",
			"registry.k8s.io/pause:3.6 (cover)",
			"registry.k8s.io/pause:3.9 (cover)",
			"registry.k8s.io/pause:3.10 (cover)",
		},
	}, {
		name: "the kubelet's default ignores the mirror",
		req:  resolver.Request{Kubeadm: "v1.12.0", Runtime: "docker", ImageRepository: "example.com"},
		want: []string{"k8s.gcr.io/pause:3.1"},
	}, {
		name: "the kubelet's default for each architecture",
		req:  resolver.Request{Kubeadm: "v1.10.0", Runtime: "docker", Arch: []string{"amd64", "arm"}},
		want: []string{"k8s.gcr.io/pause-amd64:3.1", "k8s.gcr.io/pause-arm:3.1"},
	}, {
		name: "a later kubeadm gives dockershim its own pause image",
		req:  resolver.Request{Kubeadm: "v1.13.0", Runtime: "docker", ImageRepository: "example.com"},
	}, {
		name: "the config gives dockershim an image",
		req: resolver.Request{
			Kubeadm: "v1.20.0",
			Runtime: "docker",
			Config:  registration("v1beta2", "kubeletExtraArgs: {pod-infra-container-image: a.io/sandbox:1}"),
		},
		want: []string{"a.io/sandbox:1"},
	}, {
		name: "an unknown runtime is likely to be dockershim",
		req:  resolver.Request{Kubeadm: "v1.9.0"},
		want: []string{"gcr.io/google_containers/pause-amd64:3.0", "docker.io/kubernetes/pause:latest (cover)"},
	}}

	// An image that is kubeadm's pause image too has the component Pause, and is not listed here.
	checkComponents(t, tests, resolver.Sandbox)
}

func TestAWorkerWithAnUnknownSandboxGetsKubeadmsPause(t *testing.T) {
	plan := mustResolve(t, resolver.Request{
		Kubernetes:      k8s("v1.34.3"),
		Runtime:         "cri-o",
		ImageRepository: "example.com",
		Role:            resolver.Worker,
	})

	got := names(plan)
	checkEqual(t, "images", got[2:], []string{"example.com/pause:3.10.1", "registry.k8s.io/pause:3.10.1"})

	if len(plan.Notes) != 1 || !strings.HasPrefix(plan.Notes[0], "the runtime's exact version is not given") {
		t.Errorf("got the notes %q", plan.Notes)
	}
}

func TestTheComponentOfAnImageWithTwoUses(t *testing.T) {
	const (
		pause = "registry.k8s.io/pause:3.10.1"
		etcd  = "registry.k8s.io/etcd:3.6.5-0"
		proxy = "registry.k8s.io/kube-proxy:v1.34.3"
	)

	// kubeadm v1.30.3 comes first, so the runtime asks for the pause image before kubeadm v1.34.3 does.
	plan := mustResolve(t, resolver.Request{
		Kubernetes:   k8s("v1.30.3", "v1.34.3"),
		SandboxImage: pause,
		AddOns:       []resolver.AddOn{{Name: etcd}, {Name: proxy}},
	})

	checkEqual(t, "pause images", namesOf(plan, resolver.Pause), []string{"registry.k8s.io/pause:3.9", pause})

	// Workers need etcd only as an add-on, and get kube-proxy in any case.
	checkEqual(t, "add-ons", namesOf(plan, resolver.Extra), []string{etcd})
}
