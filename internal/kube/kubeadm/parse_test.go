package kubeadm_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// document writes one of kubeadm's documents. Its own lines start at line 3.
func document(api, kind string, lines ...string) string {
	head := []string{"apiVersion: kubeadm.k8s.io/" + api, "kind: " + kind}

	return strings.Join(append(head, lines...), "\n") + "\n"
}

func cluster(api string, lines ...string) string {
	return document(api, "ClusterConfiguration", lines...)
}

func initConfig(api string, lines ...string) string {
	return document(api, "InitConfiguration", lines...)
}

func mustParse(t *testing.T, text string) *kubeadm.Config {
	t.Helper()

	config, err := kubeadm.Parse("k.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}

	return config
}

// checkError checks that err starts with want and has a hint. An empty want stands for no error.
func checkError(t *testing.T, err error, want string) {
	t.Helper()

	switch {
	case err == nil && want == "":
	case err == nil || want == "" || !strings.HasPrefix(err.Error(), want):
		t.Errorf("got the error %v, want %q", err, want)
	case len(hint.Of(err)) == 0:
		t.Errorf("%v has no hint", err)
	}
}

// settings returns the settings of a config that are set, by the names of their fields.
func settings(c *kubeadm.Config) map[string]string {
	values := map[string]string{
		"KubernetesVersion": c.KubernetesVersion.Text(),
		"ImageRepository":   c.ImageRepository.Text(),
		"CoreDNSGate":       c.CoreDNSGate.Text(),
		"UnifiedImage":      c.UnifiedImage.Text(),
		"EtcdImage":         c.EtcdImage.Text(),
		"DNS.Repository":    c.DNS.Repository.Text(),
		"DNS.Tag":           c.DNS.Tag.Text(),
		"Etcd.Repository":   c.Etcd.Repository.Text(),
		"Etcd.Tag":          c.Etcd.Tag.Text(),
		"DNSType":           c.DNSType.Text(),
		"CRISocket":         c.CRISocket.Text(),
		"PullPolicy":        c.PullPolicy.Text(),
		"SkipPhases":        strings.Join(c.SkipPhases, ","),
	}
	maps.DeleteFunc(values, func(_, value string) bool { return value == "" })

	switches := map[string]bool{
		"ExternalEtcd": c.ExternalEtcd, "Hyperkube": c.Hyperkube, "NoDNS": c.NoDNS, "NoProxy": c.NoProxy,
	}
	for name, on := range switches {
		if on {
			values[name] = "true"
		}
	}

	return values
}

func TestParseReadsTheFieldsOfEachAPI(t *testing.T) {
	everyClusterField := []string{
		"unifiedControlPlaneImage: unified",
		"useHyperKubeImage: yes",
		"dns: {imageRepository: dns-repo, imageTag: dns-tag, type: kube-dns, disabled: true}",
		"proxy: {disabled: true}",
		"etcd: {image: flat, local: {image: whole, imageRepository: etcd-repo, imageTag: etcd-tag}}",
	}
	everyNodeField := []string{
		"criSocket: /flat.sock",
		"imagePullPolicy: Always",
		"nodeRegistration: {criSocket: /nested.sock, imagePullPolicy: Never}",
		"skipPhases: [preflight, addon]",
	}

	tests := []struct {
		name string
		text string
		want map[string]string
	}{{
		name: "fields of every API",
		text: cluster("v1beta3", "kubernetesVersion: v1.30.3", "imageRepository: repo", "featureGates: {CoreDNS: no}"),
		want: map[string]string{"KubernetesVersion": "v1.30.3", "ImageRepository": "repo", "CoreDNSGate": "no"},
	}, {
		name: "v1alpha1",
		text: document("v1alpha1", "MasterConfiguration", slices.Concat(everyClusterField, everyNodeField)...),
		want: map[string]string{
			"UnifiedImage": "unified", "EtcdImage": "flat", "CRISocket": "/flat.sock", "PullPolicy": "Always",
		},
	}, {
		name: "v1alpha2",
		text: document("v1alpha2", "MasterConfiguration", slices.Concat(everyClusterField, everyNodeField)...),
		want: map[string]string{"UnifiedImage": "unified", "EtcdImage": "whole", "CRISocket": "/nested.sock"},
	}, {
		name: "v1beta2",
		text: cluster("v1beta2", everyClusterField...),
		want: map[string]string{
			"DNS.Repository": "dns-repo", "DNS.Tag": "dns-tag", "Etcd.Repository": "etcd-repo", "Etcd.Tag": "etcd-tag",
			"DNSType": "kube-dns", "Hyperkube": "true",
		},
	}, {
		name: "v1beta3",
		text: cluster("v1beta3", everyClusterField...) + "---\n" + initConfig("v1beta3", everyNodeField...),
		want: map[string]string{
			"DNS.Repository": "dns-repo", "DNS.Tag": "dns-tag", "Etcd.Repository": "etcd-repo", "Etcd.Tag": "etcd-tag",
			"CRISocket": "/nested.sock", "PullPolicy": "Never", "SkipPhases": "preflight,addon",
		},
	}, {
		name: "v1beta4",
		text: cluster("v1beta4", everyClusterField...),
		want: map[string]string{
			"DNS.Repository": "dns-repo", "DNS.Tag": "dns-tag", "Etcd.Repository": "etcd-repo", "Etcd.Tag": "etcd-tag",
			"NoDNS": "true", "NoProxy": "true",
		},
	}, {
		name: "external etcd",
		text: cluster("v1beta4", "etcd: {external: {endpoints: [a]}}"),
		want: map[string]string{"ExternalEtcd": "true"},
	}, {
		name: "external etcd in v1alpha1",
		text: document("v1alpha1", "MasterConfiguration", "etcd: {endpoints: [a]}"),
		want: map[string]string{"ExternalEtcd": "true"},
	}, {
		name: "the InitConfiguration counts before the JoinConfiguration",
		text: initConfig("v1beta4", "skipPhases: [init]") + "---\n" +
			document("v1beta4", "JoinConfiguration", "skipPhases: [join]"),
		want: map[string]string{"SkipPhases": "init"},
	}, {
		name: "a JoinConfiguration alone",
		text: document("v1beta4", "JoinConfiguration", "skipPhases: [join]"),
		want: map[string]string{"SkipPhases": "join"},
	}, {
		name: "kind and apiVersion in any letter case",
		text: "APIVERSION: kubeadm.k8s.io/v1beta4\nKind: ClusterConfiguration\nimageRepository: repo\n",
		want: map[string]string{"ImageRepository": "repo"},
	}}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			if got := settings(mustParse(t, test.text)); !maps.Equal(got, test.want) {
				t.Errorf("got  %v\nwant %v", got, test.want)
			}
		})
	}
}

func TestAnEmptyStringIsAbsent(t *testing.T) {
	if mustParse(t, cluster("v1beta4", `imageRepository: ""`)).ImageRepository.Exists() {
		t.Error("an empty imageRepository counts as set")
	}
}

func TestBothParsersRefuse(t *testing.T) {
	kubeletArgs := func(api, args string) string {
		return initConfig(api, "nodeRegistration: {kubeletExtraArgs: "+args+"}")
	}

	// Each key is the start of the error for its file.
	tests := map[string]string{
		"k.yaml is larger than the limit":              strings.Repeat("#", input.MaxSettings+1),
		"k.yaml:1: not valid YAML":                     "a: [",
		"k.yaml contains no ClusterConfiguration":      "apiVersion: example.com/v1\nkind: ClusterConfiguration\n",
		"k.yaml:1: this document has no kind":          "apiVersion: kubeadm.k8s.io/v1beta4\n",
		"k.yaml:1: unknown config API":                 cluster("v2"),
		"k.yaml:4: a second ClusterConfiguration":      cluster("v1beta4") + "---\n" + cluster("v1beta3"),
		"k.yaml:3: dns must be a mapping":              cluster("v1beta4", "dns: CoreDNS"),
		"k.yaml:3: dns.imageTag must be a string":      cluster("v1beta4", "dns: {imageTag: 1.8}"),
		"k.yaml:3: proxy.disabled must be true or":     cluster("v1beta4", `proxy: {disabled: "true"}`),
		"k.yaml:3: etcd is both local and external":    cluster("v1beta4", "etcd: {local: {}, external: {}}"),
		"k.yaml:4: kubernetesVersion must be a string": cluster("v1beta4", "dns: 1", "kubernetesVersion: 1.30"),
		"k.yaml:3: kubeletExtraArgs must be a list":    kubeletArgs("v1beta4", "{v: '2'}"),
		"k.yaml:3: kubeletExtraArgs must be a mapping": kubeletArgs("v1beta3", "[{name: v, value: '2'}]"),
		"k.yaml:3: value must be a string":             kubeletArgs("v1beta4", "[{name: v, value: 2}]"),
		"k.yaml:3: max-pods must be a string":          kubeletArgs("v1beta3", "{max-pods: 2}"),
	}

	for want, text := range tests {
		t.Run(want, func(t *testing.T) {
			_, err := kubeadm.Parse("k.yaml", []byte(text))
			checkError(t, err, want)

			_, err = kubeadm.ParseAs(release.Rules{}, "k.yaml", []byte(text))
			checkError(t, err, want)
		})
	}
}

func TestParseAsIsAsStrictAsTheRelease(t *testing.T) {
	const configMap = "apiVersion: v1\nkind: ConfigMap\n"

	first := cluster("v1beta3")
	second := initConfig("v1beta3")
	recent := release.Rules{RefusesCoreGroup: true, CommentAfterSeparator: true}

	tests := []struct {
		name          string
		rules         release.Rules
		text          string
		wantDocuments int
		wantErr       string
	}{
		{name: "a separator at each end", text: "---\n" + first + "---\n" + second + "---", wantDocuments: 2},
		{name: "CRLF", text: strings.ReplaceAll(first+"---\n"+second, "\n", "\r\n"), wantDocuments: 2},
		{name: "a comment after ---", rules: recent, text: first + "--- # next\n" + second, wantDocuments: 2},
		{name: "an old release reads only up to that comment", text: first + "--- # next\n" + second, wantDocuments: 1},
		{name: "an old release skips a ConfigMap", text: first + "---\n" + configMap, wantDocuments: 2},
		{
			name:    "a ConfigMap",
			rules:   recent,
			text:    first + "---\n" + configMap,
			wantErr: "k.yaml:4: kubeadm refuses a ConfigMap",
		},
		{
			name:    "text after ---",
			rules:   recent,
			text:    first + "--- {apiVersion: a/b, kind: C}\n",
			wantErr: "k.yaml:3: kubeadm refuses text after ---",
		},
		{
			name:    "a comment alone",
			text:    first + "---\n# nothing\n---\n" + second,
			wantErr: "k.yaml:4: kubeadm refuses a document without kind",
		},
		{
			name:    "a JoinConfiguration alone",
			text:    document("v1beta3", "JoinConfiguration"),
			wantErr: "k.yaml:1: kubeadm lists no images",
		},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			mustParse(t, test.text) // Parse takes them all.

			config, err := kubeadm.ParseAs(test.rules, "k.yaml", []byte(test.text))
			checkError(t, err, test.wantErr)

			if err == nil && len(config.Documents) != test.wantDocuments {
				t.Errorf("got %d documents, want %d", len(config.Documents), test.wantDocuments)
			}
		})
	}
}

func TestNotesNameTheIgnoredKeys(t *testing.T) {
	clusterDoc := cluster("v1beta4",
		"kubernetesversion: v1.34.3",
		"imageReposit: a",
		"dns: {imgTag: a, imageRepository: a}",
		"etcd: {local: {image: a, imagetag: a}}",
		"clusterName: a",
	)
	want := []string{
		"k.yaml:3: kubeadm ignores the key kubernetesversion; it may be meant as kubernetesVersion",
		"k.yaml:4: kubeadm ignores the key imageReposit; it may be meant as imageRepository",
		"k.yaml:5: kubeadm ignores the key imgTag; it may be meant as imageTag",
		"k.yaml:6: kubeadm ignores the key imagetag; it may be meant as imageTag",
		"k.yaml:11: kubeadm ignores imageRepository here; it belongs in the ClusterConfiguration",
	}

	got := mustParse(t, clusterDoc+"---\n"+initConfig("v1beta4", "imageRepository: a")).Notes
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
