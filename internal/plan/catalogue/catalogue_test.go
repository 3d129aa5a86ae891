package catalogue_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/plan/addon"
)

func operatorPod(image string, args ...string) string {
	const format = "{apiVersion: v1, kind: Pod, spec: {containers: [{image: %q, args: [%s]}]}}"
	return fmt.Sprintf(format, image, strings.Join(args, ", "))
}

func resource(apiVersion, kind, name, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s}, spec: {%s}}", apiVersion, kind, name, spec)
}

func installation(spec string) string {
	return resource("operator.tigera.io/v1", "Installation", "default", spec)
}

// lookUp goes through the scanner, which gathers the facts.
func lookUp(t *testing.T, objects []string) (cover []string, doubts string) {
	var scan addon.Scan
	if err := scan.Read("f", []byte(strings.Join(objects, "\n---\n"))); err != nil {
		t.Fatal(err)
	}
	scan.Conclude()

	for _, use := range scan.Cover {
		cover = append(cover, use.Name)
	}
	for _, doubt := range scan.Doubts {
		doubts += doubt.What + "; " + doubt.Fix + "\n"
	}
	return cover, doubts
}

type lookupCase struct {
	name               string
	objects            []string
	has, lacks, doubts string
}

func runCases(t *testing.T, cases []lookupCase) {
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			cover, doubts := lookUp(t, test.objects)

			if (test.has != "" && !slices.Contains(cover, test.has)) || slices.Contains(cover, test.lacks) {
				t.Errorf("got %q, want %q and not %q", cover, test.has, test.lacks)
			}
			if !strings.Contains(doubts, test.doubts) || (test.doubts == "" && doubts != "") {
				t.Errorf("got the doubts %q, want %q", doubts, test.doubts)
			}
		})
	}
}

func TestLookup(t *testing.T) {
	const (
		digest     = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
		node       = "quay.io/calico/node:v3.31.7"
		prometheus = "quay.io/prometheus-operator/prometheus-operator:"
	)
	tigera := operatorPod("quay.io/tigera/operator:v1.40.15")
	imageSet := resource("operator.tigera.io/v1", "ImageSet", "calico-v3.31.7",
		"images: [{image: calico/node, digest: '"+digest+"'}]")

	runCases(t, []lookupCase{
		{name: "an operator alone", objects: []string{tigera}, has: "quay.io/calico/whisker:v3.31.7"},
		{
			name: "only what the resources call for", objects: []string{tigera, installation("")},
			has: node, lacks: "quay.io/calico/whisker:v3.31.7",
		},
		{
			name: "other resources than the main one", has: node,
			objects: []string{tigera, resource("operator.tigera.io/v1", "APIServer", "default", "")},
		},
		{
			name: "a field that is not followed", doubts: "tag of Prometheus/p",
			objects: []string{
				operatorPod(prometheus + "v0.80.0"),
				resource("monitoring.coreos.com/v1", "Prometheus", "p", "tag: v2.50.0"),
			},
		},
		{
			name: "a catalog that is not given", doubts: "Cluster/c takes its image from a catalog",
			objects: []string{
				resource("postgresql.cnpg.io/v1", "Cluster", "c", "imageCatalogRef: {kind: ImageCatalog, name: own}"),
			},
		},
		{
			name: "a set that Cluster API installs", doubts: "ClusterResourceSet/cni installs manifests from",
			objects: []string{resource("addons.cluster.x-k8s.io/v1beta1", "ClusterResourceSet", "cni", "")},
		},
		{
			name: "the operator in a mirror", has: node,
			objects: []string{operatorPod("inside.test/quay/tigera/operator:v1.40.15")},
		},
		{
			name:    "a registry in the resource",
			objects: []string{tigera, installation("registry: inside.test/, imagePath: net, imagePrefix: c-")},
			has:     "inside.test/net/c-node:v3.31.7", lacks: node,
		},
		{
			name: "digests in an ImageSet", objects: []string{tigera, installation(""), imageSet},
			has: "quay.io/calico/node@" + digest, lacks: node,
		},
		{
			name: "another variant", objects: []string{tigera, installation("variant: TigeraSecureEnterprise")},
			lacks: node, doubts: "the variant TigeraSecureEnterprise",
		},
		{
			name: "an unknown release", objects: []string{operatorPod("quay.io/tigera/operator:v1.40.99")},
			lacks: node, doubts: "--print-images",
		},
		{name: "a resource without its operator", objects: []string{installation("")}, doubts: "manifest is not given"},
		{
			name: "Rook", objects: []string{operatorPod("rook/ceph:v1.19.10")},
			has: "registry.k8s.io/sig-storage/csi-attacher:v4.11.0",
		},
		{
			name: "a version in the resource", has: "quay.io/prometheus/prometheus:v2.55.0",
			objects: []string{
				operatorPod(prometheus + "v0.80.0"),
				resource("monitoring.coreos.com/v1", "Prometheus", "p", "version: 2.55.0"),
			},
		},
		{
			name:    "a repository in a flag",
			objects: []string{operatorPod(prometheus+"v0.80.0", "--prometheus-default-base-image=quay.io/own/p")},
			has:     "quay.io/own/p:v3.1.0", lacks: "quay.io/own/p:latest",
		},
		{
			name: "an unknown release that has every image written out", has: "quay.io/own/reloader:1",
			objects: []string{
				operatorPod(prometheus+"v9.0.0", "--prometheus-config-reloader=quay.io/own/reloader:1"),
				resource("monitoring.coreos.com/v1", "Prometheus", "p", "image: 'quay.io/own/p:1'"),
			},
		},
		{
			name: "a version that only the resource has", has: "inside.test/kibana/kibana:9.1.0",
			objects: []string{
				operatorPod("docker.elastic.co/eck/eck-operator:3.0.0", "--container-registry=inside.test"),
				resource("kibana.k8s.elastic.co/v1", "Kibana", "k", "version: 9.1.0"),
			},
		},
		{
			name: "a tag without its v",
			objects: []string{
				operatorPod("ghcr.io/open-telemetry/opentelemetry-operator/opentelemetry-operator:0.141.0"),
			},
			has: "ghcr.io/open-telemetry/opentelemetry-collector-releases/opentelemetry-collector:0.141.0",
		},
		{
			name: "a tag that depends on the node", lacks: "nvcr.io/nvidia/driver:580.1",
			objects: []string{
				resource("nvidia.com/v1", "ClusterPolicy", "c",
					"driver: {repository: nvcr.io/nvidia, image: driver, version: '580.1'}"),
			},
			doubts: "--image nvcr.io/nvidia/driver:580.1-ubuntu22.04",
		},
		{
			name: "a chart that Flux installs", doubts: "HelmRelease/web installs manifests from another source",
			objects: []string{resource("helm.toolkit.fluxcd.io/v2", "HelmRelease", "web", "")},
		},
	})
}

func TestOnlyAWholeListSettlesADoubt(t *testing.T) {
	const tigera, postgres = "quay.io/tigera/operator:v1.30.4", "ghcr.io/cloudnative-pg/cloudnative-pg:1.24.1"

	for _, test := range []struct {
		operator, given string
		doubts          int
	}{
		{tigera, "quay.io/calico/typha:v3", 1},
		{tigera, "a.io/node:v3 a.io/cni:v3 a.io/typha:v3 a.io/kube-controllers:v3", 0},
		{postgres, "docker.io/library/postgres:16 quay.io/a/postgres-exporter:v1", 1},
		{postgres, "ghcr.io/cloudnative-pg/postgresql:17", 0},
	} {
		var scan addon.Scan
		if err := scan.Read("f", []byte(operatorPod(test.operator))); err != nil {
			t.Fatal(err)
		}
		scan.Conclude()

		scan.Settle(strings.Fields(test.given))
		if len(scan.Doubts) != test.doubts {
			t.Errorf("%s with %s has the doubts %+v", test.operator, test.given, scan.Doubts)
		}
	}
}
