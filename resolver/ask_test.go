package resolver_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/resolver"
)

// fakeKubeadm gives one answer to every question, and keeps the questions.
type fakeKubeadm struct {
	answer    []string
	questions []resolver.Question
}

func (k *fakeKubeadm) ask(question resolver.Question) ([]string, error) {
	k.questions = append(k.questions, question)

	return k.answer, nil
}

func TestQuestions(t *testing.T) {
	tests := []struct {
		name string
		req  resolver.Request
		want []resolver.Question
	}{{
		name: "one for each version, whatever the architectures",
		req:  resolver.Request{Kubernetes: k8s("v1.34.3", "v1.34.99"), Arch: []string{"amd64", "arm64"}},
		want: []resolver.Question{
			{Kubeadm: "v1.34.3", Kubernetes: "v1.34.3", Known: true},
			{Kubeadm: "v1.34.99", Kubernetes: "v1.34.99", LaterPatch: true},
		},
	}, {
		name: "a repository goes into a config",
		req:  resolver.Request{Kubernetes: k8s("ci/v1.33.0"), Kubeadm: "v1.34.3", ImageRepository: "example.com"},
		want: []resolver.Question{{
			Kubeadm:         "v1.34.3",
			Known:           true,
			Kubernetes:      "ci/v1.33.0",
			ImageRepository: "example.com",
			Config:          clusterConfig("v1beta4", "kubernetesVersion: ci/v1.33.0", "imageRepository: example.com"),
		}},
	}, {
		name: "none for a kubeadm that cannot list",
		req:  resolver.Request{Kubernetes: k8s("v1.10.0")},
	}}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			kubeadm := fakeKubeadm{answer: []string{"example.com/pause:1"}}
			test.req.Ask = kubeadm.ask
			mustResolve(t, test.req)

			if !reflect.DeepEqual(kubeadm.questions, test.want) {
				t.Errorf("got  %+v\nwant %+v", kubeadm.questions, test.want)
			}
		})
	}
}

func TestAnAnswerReplacesTheData(t *testing.T) {
	kubeadm := fakeKubeadm{answer: []string{"example.com/etcd-amd64:9", "example.com/new:1"}}
	plan := mustResolve(t, resolver.Request{
		Kubernetes: k8s("v1.11.0"),
		Arch:       []string{"arm64"},
		AsKubeadm:  true,
		Ask:        kubeadm.ask,
	})

	reasons := []resolver.Reason{
		{Text: "kubeadm v1.11.0 lists it for Kubernetes v1.11.0", Evidence: "imgprep ran that kubeadm"},
	}
	want := []resolver.Image{
		{Name: "example.com/etcd-arm64:9", Component: resolver.Etcd, Required: true, Arch: "arm64", Reasons: reasons},
		{Name: "example.com/new:1", Component: resolver.Extra, Required: true, Reasons: reasons},
	}

	if !reflect.DeepEqual(plan.Images, want) {
		t.Errorf("got  %+v\nwant %+v", plan.Images, want)
	}
}

func TestTheDataAddsWhatKubeadmDoesNotList(t *testing.T) {
	kubeadm := fakeKubeadm{answer: []string{"k8s.gcr.io/k8s-dns-kube-dns-amd64:9"}}
	plan := mustResolve(t, resolver.Request{
		Kubernetes: k8s("v1.11.0"),
		Config:     masterConfig("v1alpha2", "featureGates: {CoreDNS: false}"),
		Ask:        kubeadm.ask,
	})

	checkEqual(t, "images", namesOf(plan, resolver.KubeDNS), []string{
		"k8s.gcr.io/k8s-dns-kube-dns-amd64:9",
		"k8s.gcr.io/k8s-dns-sidecar-amd64:1.14.10",
		"k8s.gcr.io/k8s-dns-dnsmasq-nanny-amd64:1.14.10",
	})
}

func TestNoAnswerLeavesItToTheData(t *testing.T) {
	var silent fakeKubeadm

	plan := mustResolve(t, resolver.Request{Kubernetes: k8s("v1.34.3"), Ask: silent.ask})
	checkEqual(t, "images", namesOf(plan, resolver.Etcd), []string{"registry.k8s.io/etcd:3.6.5-0"})

	_, err := resolver.Resolve(resolver.Request{Kubernetes: k8s("v1.99.0"), Ask: silent.ask})
	if !says(err, "is not in imgprep's table of releases") {
		t.Errorf("a release beyond the data gives the error %v", err)
	}
}

func TestAFailedQuestionFailsResolve(t *testing.T) {
	want := errors.New("kubeadm failed")
	ask := func(resolver.Question) ([]string, error) { return nil, want }

	if _, err := resolver.Resolve(resolver.Request{Kubernetes: k8s("v1.34.3"), Ask: ask}); !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func TestALaterPatchGetsTheNewestKnownAnswerWithADoubt(t *testing.T) {
	for version, doubts := range map[string]int{"v1.31.99": 1, "v1.31.99+vendor.1": 2, "v1.31.99-eks-1": 2} {
		var silent fakeKubeadm
		plan := mustResolve(t, resolver.Request{
			Kubernetes: k8s(version), Arch: []string{"amd64", "arm64"}, Ask: silent.ask,
		})

		checkEqual(t, version, namesOf(plan, resolver.Proxy, resolver.Etcd), []string{
			"registry.k8s.io/kube-proxy:" + strings.ReplaceAll(version, "+", "_"),
			"registry.k8s.io/etcd:3.5.24-0", // That of 1.31.14. The earlier patches have another.
		})
		if len(plan.Doubts) != doubts || !strings.Contains(plan.Doubts[doubts-1].What, "pause that v1.31.14 does") {
			t.Errorf("%s: got the doubts %+v", version, plan.Doubts)
		}
		// Only an upstream release has an official binary.
		if len(silent.questions) != 1 || silent.questions[0].Known || silent.questions[0].LaterPatch != (doubts == 1) {
			t.Errorf("%s: got the questions %+v", version, silent.questions)
		}
	}
}

func TestAnAnswerSettlesALaterPatch(t *testing.T) {
	kubeadm := fakeKubeadm{answer: []string{"registry.k8s.io/etcd:9"}}
	plan := mustResolve(t, resolver.Request{Kubernetes: k8s("v1.31.99"), Ask: kubeadm.ask})

	checkEqual(t, "images", namesOf(plan, resolver.Etcd), kubeadm.answer)
	if len(plan.Doubts) > 0 {
		t.Errorf("got the doubts %+v", plan.Doubts)
	}
}
