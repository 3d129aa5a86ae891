package e2e_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

const (
	guidePage     = "../docs/guide.md"
	guideRegistry = "registry.example.com"
	networkPlugin = "ghcr.io/flannel-io/flannel:v0.27.4"
)

var (
	yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")
	// imgprepLine is a line of a recipe that runs imgprep.
	imgprepLine = regexp.MustCompile(`(?m)^imgprep .*`)
)

// story is one section of the guide. A test must tell all of it.
type story struct {
	t     *testing.T
	text  string
	steps []step
}

func readStory(t *testing.T, title string, oldNew ...string) *story {
	_, rest, isThere := strings.Cut(lab.Read(t, guidePage), "\n## "+title+"\n")
	if !isThere {
		t.Fatalf("the guide has no story %q", title)
	}
	text, _, _ := strings.Cut(rest, "\n## ")

	s := &story{t: t, text: text, steps: stepsIn(strings.NewReplacer(oldNew...).Replace(text))}
	t.Cleanup(func() {
		if len(s.steps) > 0 && !t.Failed() && !t.Skipped() {
			t.Errorf("no test runs %s", s.steps[0].command)
		}
	})
	return s
}

// tell runs the next steps, up to the first command that starts with last.
func (s *story) tell(sh *lab.Shell, last string) {
	s.t.Helper()
	for isDone := false; !isDone; {
		next := s.take()
		next.run(s.t, sh)
		isDone = strings.HasPrefix(next.command, last)
	}
}

func (s *story) take() step {
	next := s.steps[0]
	s.steps = s.steps[1:]
	return next
}

// flannelProject is a directory with the first story's files.
func flannelProject(t *testing.T) (*lab.Shell, *lab.Registry) {
	sh, registry := world(t, small)
	registry.Put(networkPlugin, noiseImage(t, "amd64", "cni"))

	lab.Write(t, sh.Path("kubeadm.yaml"), clusterConfig)
	lab.Write(t, sh.Path("cni/flannel.yaml"), podRunning(networkPlugin))
	return sh, registry
}

// behindTheGap returns a shell that reaches no registry, and has only the given files.
func behindTheGap(connected *lab.Shell, files string) *lab.Shell {
	sh := lab.NewShell(connected.T, imgprep)
	connected.Do(0, "cp %s %s", files, sh.Dir)
	return sh
}

func TestGuidePreloadedNodesAndTheirUpgrade(t *testing.T) {
	t.Parallel()

	connected, registry := flannelProject(t)
	install := readStory(t, "Preloaded nodes")
	install.tell(connected, "imgprep pack")

	node := behindTheGap(connected, "bundle.tar kubeadm.yaml")
	containerd := start(node, lab.ContainerdOptions{Binary: lab.Containerd1})
	install.tell(node, "imgprep load")
	preflight := install.take()
	preflight.requireShown(t, onAHostOfItsOwn(node.In(t), preflight.command))

	registry.Fill("v1.35.0", lab.Synthetic(t, small))
	connected.Do(0, "ssh-keygen -q -t ed25519 -N '' -C reviewer -f reviewer")
	upgrade := readStory(t, "The monthly upgrade")
	upgrade.tell(connected, "imgprep sign")
	connected.Do(0, "cp delta.tar delta.tar.sig reviewer.pub %s", node.Dir)
	upgrade.tell(node, "imgprep verify")

	// kubeadm and the kubelet may run only in the guest, where TestOfflineUpgrade runs the whole recipe.
	recipe := lab.Recipe(t, guidePage, "kubeadm upgrade apply")
	node.Do(0, "%s", strings.Join(imgprepLine.FindAllString(recipe, -1), "\n"))
	upgrade.tell(node, "imgprep status")

	const nextAPIServer = "registry.k8s.io/kube-apiserver:v1.35.0"
	for name, want := range map[string]bool{apiServer: false, nextAPIServer: true, networkPlugin: true} {
		if isThere := containerd.Status(name) != nil; isThere != want {
			t.Errorf("the node has %s: %t, want %t", name, isThere, want)
		}
	}
}

// onAHostOfItsOwn returns what a command prints. A kubelet may run only in the guest, so scripts give the versions.
func onAHostOfItsOwn(sh *lab.Shell, command string) string {
	lab.Write(sh.T, sh.Path("bin/kubelet"), "#!/bin/sh\necho Kubernetes v1.34.3\n")
	lab.Write(sh.T, sh.Path("bin/kubeadm"), "#!/bin/sh\necho v1.34.3\n")
	lab.Write(sh.T, sh.Path("bin/systemctl"), "#!/bin/sh\necho inactive\n")
	lab.Write(sh.T, sh.Path("hosts"), "127.0.0.1 localhost\n127.0.1.1 node1\n")
	lab.Write(sh.T, sh.Path("resolv.conf"), "nameserver 192.0.2.53\n")

	script := strings.Join([]string{"PATH=$PWD/bin:$PATH", twoInterfaces, routeByNAT, "exec 2>&1", command}, "\n")
	return sh.Run("unshare", "--net", "--mount", "--uts", "bash", "-ec", script).Exits(0).Out
}

const productionCluster = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}
`

const podinfoRelease = `apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: podinfo}
spec: {type: oci, url: 'oci://ghcr.io/stefanprodan/charts'}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: podinfo}
spec:
  chart: {spec: {chart: podinfo, version: 6.x, sourceRef: {kind: HelmRepository, name: podinfo}}}
`

func TestGuideGitAndARegistry(t *testing.T) {
	t.Parallel()
	lab.Tool(t, "helm")

	const podinfo = "ghcr.io/stefanprodan/podinfo:6.9.2"
	connected, upstream := world(t, small)
	upstream.Put(podinfo, noiseImage(t, "amd64", "podinfo"))

	chart := lab.Dir(t)
	lab.Write(t, filepath.Join(chart, "Chart.yaml"), "{apiVersion: v2, name: podinfo, version: 6.9.2}")
	lab.Write(t, filepath.Join(chart, "templates/pod.yaml"), podRunning(podinfo))
	connected.Do(0, "cd %s && helm package . && helm push --plain-http *.tgz oci://%s/ghcr.io/stefanprodan/charts",
		chart, upstream.Host)

	site := lab.StartRegistry(t)
	s := readStory(t, "Git and a registry", guideRegistry, site.Host, "https://", "http://")
	lab.Write(t, connected.Path("clusters/production/apps.yaml"), productionCluster)
	lab.Write(t, connected.Path("apps/podinfo.yaml"), podinfoRelease)
	lab.Write(t, connected.Path("imgprep.yaml"), yamlBlock.FindStringSubmatch(s.text)[1])
	s.tell(connected, "imgprep pack")

	inside := behindTheGap(connected, "bundle.tar")
	upstream.Kill()
	s.tell(inside, "imgprep push")

	containerd := start(inside, lab.ContainerdOptions{Binary: lab.Containerd2})
	files, err := filepath.Glob(inside.Path("nodes/etc/containerd/certs.d/*/hosts.toml"))
	lab.Check(t, err)
	for _, file := range files {
		containerd.Hosts(filepath.Base(filepath.Dir(file)), lab.Read(t, file))
	}
	s.tell(inside, "imgprep load")

	source := fmt.Sprintf("oci://%s/k8s/stefanprodan/charts", site.Host)
	inside.Do(0, "helm template --plain-http %s/podinfo", source).Says(podinfo)
}
