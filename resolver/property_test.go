package resolver_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/kubeadmbin"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/resolver"
)

// generator makes requests for one kubeadm. Most are sound, and some are what it refuses.
type generator struct {
	*rand.Rand
	kubeadm release.Version
}

func (g generator) one(choices ...string) string { return choices[g.IntN(len(choices))] }

// maybe returns a line one time in every few.
func (g generator) maybe(few int, format string, choices ...string) string {
	if g.IntN(few) > 0 {
		return ""
	}
	return strings.ReplaceAll(format, "%s", g.one(append(choices, choices[0])...)) + "\n"
}

func (g generator) version() string {
	minor := int(g.kubeadm.Minor()) + []int{0, 0, 0, 0, -1, -1, 1, 2, -2}[g.IntN(9)]
	return fmt.Sprintf("%s1.%d.%d%s", g.one("v", "v", "v", "", "ci/v"), minor, g.IntN(12), g.one("", "", "", "", "-rc.1", "+vendor.2", "-eks-1-2"))
}

func (g generator) repository() string {
	return g.one("example.com", "example.com:5000/a/b", "registry.k8s.io", "k8s.gcr.io", "localhost/k8s", "example.com/", "http://example.com", "Example.com/A")
}

func (g generator) config() string {
	apis := release.RulesFor(g.kubeadm).ConfigAPIs
	api := g.one(slices.Concat(apis, apis, apis, apis, []string{g.one(kubeadm.APIs[3:]...)})...)
	head := "apiVersion: kubeadm.k8s.io/" + api + "\nkind: "
	section := func(name, indent string, lines ...string) (out string) {
		for line := range strings.Lines(strings.Join(lines, "")) {
			out += indent + line
		}
		if out != "" {
			out = name + ":\n" + out
		}
		return out
	}
	docs := []string{head + "ClusterConfiguration\nkubernetesVersion: " + g.version() + "\n" +
		g.maybe(2, "imageRepository: %s", g.repository()) + g.maybe(5, "useHyperKubeImage: %s", "true", "false") + g.maybe(6, "proxy: {disabled: %s}", "true", "no") +
		section("dns", "  ", g.maybe(4, "imageRepository: %s", g.repository()), g.maybe(4, "imageTag: %s", "v9.9", "'1.8'", "1.8"),
			g.maybe(6, "type: %s", "kube-dns", "CoreDNS"), g.maybe(6, "disabled: %s", "true", "false")) +
		section("etcd", "  ", g.maybe(5, "external: {endpoints: ['%s']}", "http://192.0.2.1:2379"),
			section("local", "  ", g.maybe(4, "imageRepository: %s", g.repository()), g.maybe(4, "imageTag: %s", "3.9.9-0", "v3.5.1"))),
	}
	for _, doc := range []string{
		g.maybe(2, head+"InitConfiguration\nlocalAPIEndpoint: {advertiseAddress: 192.0.2.1}\n%s", "", "skipPhases: [addon/kube-proxy]", "skipPhases: [addon]"),
		g.maybe(4, "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration%s", ""),
		g.maybe(12, "%s", "# a comment alone", "apiVersion: v1\nkind: ConfigMap"),
	} {
		if doc != "" {
			docs = append(docs, doc)
		}
	}
	g.Shuffle(len(docs), func(i, j int) { docs[i], docs[j] = docs[j], docs[i] })
	return strings.ReplaceAll(g.one("", "", "---\n", "\ufeff")+strings.Join(docs, g.one("---\n", "---\n", "--- # next\n")), "\n", g.one("\n", "\n", "\r\n"))
}

// IMGPREP_KUBEADMS names further versions, whose binaries are on PATH as kubeadm-VERSION.
func TestAgreesWithRealKubeadms(t *testing.T) {
	for _, version := range append([]string{"1.18.8", "1.21.0", "1.25.3", "1.30.3", "1.34.3"}, strings.Fields(os.Getenv("IMGPREP_KUBEADMS"))...) {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			v, err := release.ParseVersion(version)
			lab.Check(t, err)
			dir, lists := lab.Kubeadm(t, version), 0
			trials := lab.Trials(60)
			for seed := range uint64(trials) {
				if compare(t, generator{rand.New(rand.NewPCG(seed, v.Minor()*100+v.Patch())), v}, dir) {
					lists++
				}
			}
			if t.Logf("%d lists and %d refusals", lists, trials-lists); lists < trials/4 || lists == trials {
				t.Error("the requests do not try both outcomes")
			}
		})
	}
}

func compare(t *testing.T, g generator, dir string) (listed bool) {
	req := resolver.Request{Kubeadm: g.kubeadm.String(), AsKubeadm: true, Arch: []string{"amd64"}}
	args := []string{"config", "images", "list"}
	if g.IntN(4) == 0 {
		req.Kubernetes, req.ImageRepository = []string{g.version()}, g.one("", g.repository())
		if args = append(args, "--kubernetes-version", req.Kubernetes[0]); req.ImageRepository != "" {
			args = append(args, "--image-repository", req.ImageRepository)
		}
	} else {
		req.Config = []byte(g.config())
		args = append(args, "--config", lab.Write(t, filepath.Join(dir, "config.yaml"), string(req.Config)))
	}
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), filepath.Join(dir, "kubeadm"), args...)
	cmd.Env, cmd.Stderr = []string{"PATH="}, &stderr
	out, refusal := cmd.Output()
	plan, err := resolver.Resolve(req)
	if (err == nil) != (refusal == nil) || err == nil && !slices.Equal(names(plan), kubeadmbin.Images(string(out))) {
		t.Errorf("%q\n%s\nkubeadm: %s%.600s\nimgprep: %v %v", args[3:], req.Config, out, stderr.String(), plan, err)
	}
	return refusal == nil
}
