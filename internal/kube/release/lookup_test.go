package release

import (
	"reflect"
	"testing"
)

func TestFindKubeadm(t *testing.T) {
	for version, wantEtcd := range map[string]string{
		"v1.9.0":         "3.1.10",
		"v1.34.1":        "3.6.4-0",
		"v1.34.2":        "3.6.5-0",
		"v1.34.2+vendor": "3.6.5-0",
		"v1.34.2-rc.0":   "",
		"v1.34.99":       "",
		"v1.8.0":         "",
	} {
		row, ok := FindKubeadm(mustParse(t, version))
		if row.Etcd != wantEtcd || ok != (wantEtcd != "") {
			t.Errorf("kubeadm %s: etcd %q, found %t; want etcd %q", version, row.Etcd, ok, wantEtcd)
		}
	}
}

func TestNewestPatch(t *testing.T) {
	if v, ok := NewestPatch(1, 11); !ok || v.String() != "v1.11.10" {
		t.Errorf("1.11: got %s, %t; want v1.11.10", v, ok)
	}

	if v, ok := NewestPatch(2, 11); ok {
		t.Errorf("2.11: got %s, want none", v)
	}
}

func TestKnownSpansEveryKubeadm(t *testing.T) {
	known := Known()
	if known.First.String() != "v1.9.0" {
		t.Errorf("the data starts at %s, want v1.9.0", known.First)
	}

	for _, row := range kubeadmTable() {
		if !known.Holds(row.Last) {
			t.Errorf("%s is outside %s", row.Last, known)
		}
	}
}

func TestFindEtcd(t *testing.T) {
	tests := []struct{ name, kubeadm, kubernetes, want string }{
		{name: "previous minor", kubeadm: "v1.34.3", kubernetes: "v1.33.0", want: "3.5.24-0"},
		{name: "newer minor", kubeadm: "v1.34.3", kubernetes: "v1.35.0-rc.0", want: "3.6.5-0"},
		{name: "field left out", kubeadm: "v1.9.2", kubernetes: "v1.10.0"},
		{name: "no row", kubeadm: "v1.34.99", kubernetes: "v1.33.0"},
	}

	for _, test := range tests {
		if got, _ := FindEtcd(mustParse(t, test.kubeadm), mustParse(t, test.kubernetes)); got != test.want {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestCiteMarksWhatIsInferred(t *testing.T) {
	for confidence, want := range map[string]string{"binary": "a log", "inferred": "inferred: a log"} {
		if got := (Source{Confidence: confidence, Evidence: "a log"}).Cite("kubeadm"); got != want {
			t.Errorf("%s: got %q, want %q", confidence, got, want)
		}
	}
}

func TestCiteSpellsOutTheShorthand(t *testing.T) {
	for want, source := range map[string]Source{
		"checked against the real kubeadm 1.34.3": {
			Confidence: "binary", Evidence: "binary 1.34.3; minikube table; kURL lists (6 of 9)",
		},
		"read in the source code of 1.9.0; listed by kURL for 6 of 9 patch releases": {
			Confidence: "source", Evidence: "source 1.9.0; kURL lists (6 of 9)",
		},
	} {
		if got := source.Cite("kubeadm"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRulesForMergesTheRowsThatApply(t *testing.T) {
	want := Rules{
		ConfigAPIs:              []string{"v1beta1", "v1beta2"},
		KeepCoreDNSPathOnMirror: true,
		Hyperkube:               true,
		CIRepository:            "gcr.io/k8s-staging-ci-images",
		SetsDockershimSandbox:   true,
		RefusesCoreGroup:        true,
	}

	if got := RulesFor(NewVersion(1, 21, 0)); !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFindSandbox(t *testing.T) {
	tests := []struct{ name, runtime, version, want string }{
		{name: "last of a row", runtime: Containerd, version: "1.6.8", want: "k8s.gcr.io/pause:3.6"},
		{name: "first of the next", runtime: Containerd, version: "1.6.9", want: "registry.k8s.io/pause:3.6"},
		{name: "packaged", runtime: Containerd, version: "1.7.27-0ubuntu1", want: "registry.k8s.io/pause:3.8"},
		{name: "another runtime", runtime: CRIO, version: "1.6.9", want: "kubernetes/pause"},
		{name: "hole", runtime: Dockershim, version: "1.22.17"},
		{name: "no row", runtime: Containerd, version: "1.6.99"},
	}

	for _, test := range tests {
		row, ok := FindSandbox(test.runtime, mustParse(t, test.version))
		if row.Image != test.want || ok != (test.want != "") {
			t.Errorf("%s: got %q, %t; want %q", test.name, row.Image, ok, test.want)
		}
	}
}

func TestSandboxRuns(t *testing.T) {
	tests := []struct {
		runtime, version, kubernetes string
		want                         bool
	}{
		{runtime: Containerd, version: "1.5.0", kubernetes: "1.25.0", want: true},
		{runtime: Containerd, version: "1.5.0", kubernetes: "1.26.0", want: false},
		{runtime: Containerd, version: "2.0.0", kubernetes: "1.22.0", want: false},
		{runtime: CRIO, version: "1.31.0", kubernetes: "1.33.0", want: true},
		{runtime: CRIO, version: "1.31.0", kubernetes: "1.34.0", want: false},
	}

	for _, test := range tests {
		row, _ := FindSandbox(test.runtime, mustParse(t, test.version))
		if got := row.Runs(mustParse(t, test.kubernetes)); got != test.want {
			t.Errorf("%+v: got %t", test, got)
		}
	}
}

func TestHasDockershim(t *testing.T) {
	for version, want := range map[string]bool{"1.9.0": true, "1.23.17": true, "1.24.0-rc.0": false} {
		if got := HasDockershim(mustParse(t, version)); got != want {
			t.Errorf("%s: got %t, want %t", version, got, want)
		}
	}
}

func TestHonoursPins(t *testing.T) {
	for program, versions := range map[string]map[string]bool{
		Containerd: {"1.6.24": false, "1.6.25": true, "1.7.9": false, "1.7.10": true, "2.0.0": true},
		"kubelet":  {"1.28.1": false, "1.28.2": true},
		CRIO:       {"1.29.6": false, "1.29.7": true, "1.30.2": false, "1.30.3": true, "1.34.3": true},
	} {
		for version, want := range versions {
			if got := HonoursPins(program, mustParse(t, version)); got != want {
				t.Errorf("%s %s: got %t, want %t", program, version, got, want)
			}
		}
	}
}

func TestDistributionsFor(t *testing.T) {
	if got := DistributionsFor(NewVersion(1, 11, 3)); len(got) != 1 || got[0].Image != "k8s.gcr.io/coredns:1.2.2" {
		t.Errorf("1.11.3: got %+v, want minikube's CoreDNS", got)
	}

	if got := DistributionsFor(NewVersion(1, 12, 0)); len(got) != 0 {
		t.Errorf("1.12.0: got %+v, want none", got)
	}
}
