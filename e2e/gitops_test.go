package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/publish"
)

const listAddOns = "imgprep list --addons-only --k8s v1.34.3"

// unpackTree writes a case of testdata/gitops beside the chart, and returns the KEY: VALUE lines above its files.
func unpackTree(sh *lab.Shell, path string) map[string][]string {
	archive, err := txtar.ParseFile(path)
	lab.Check(sh.T, err)
	lab.Check(sh.T, os.CopyFS(sh.Path("charts/web"), os.DirFS("../testdata/gitops/chart")))
	for _, file := range archive.Files {
		lab.Write(sh.T, sh.Path(file.Name), string(file.Data))
	}

	want := map[string][]string{}
	for line := range strings.Lines(string(archive.Comment)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		want[key] = append(want[key], value)
	}
	return want
}

func sortedLines(text string) []string { return slices.Sorted(slices.Values(strings.Fields(text))) }

func TestGitOpsTrees(t *testing.T) {
	t.Parallel()

	const everyFile = "find . -type f -not -path '*/.cache/*' -exec sha256sum {} + | sort"

	paths, _ := filepath.Glob("../testdata/gitops/*.txtar")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()

			sh := lab.NewShell(t, imgprep)
			want := unpackTree(sh, path)
			for _, command := range want["before"] {
				sh.Do(0, "%s", command)
			}
			if len(want["error"]) > 0 {
				sh.Do(2, "%s %s", listAddOns, want["run"][0]).Refuses(want["error"]...)
				return
			}

			before := sh.Do(0, "%s", everyFile).Out
			got := sh.Do(0, "%s %s", listAddOns, want["run"][0]).Warns(want["doubt"]...).Omits(want["omits"]...)
			if !slices.Equal(sortedLines(got.Out), slices.Sorted(slices.Values(want["image"]))) {
				t.Errorf("want just the images %v\n%s", want["image"], got)
			}
			if strings.Count(got.Err, "plan-incomplete") != len(want["doubt"]) {
				t.Errorf("want just %d doubts\n%s", len(want["doubt"]), got)
			}
			if after := sh.Do(0, "%s", everyFile).Out; after != before {
				t.Errorf("the tree was written:\n%s\n%s", before, after)
			}
		})
	}
}

func TestKustomizationsGiveTheImagesOfFluxBuild(t *testing.T) {
	t.Parallel()
	lab.Tool(t, "flux")

	sh := lab.NewShell(t, imgprep)
	unpackTree(sh, "../testdata/gitops/flux-kustomization.txtar")
	for _, name := range []string{"apps", "bare"} {
		const build = "flux build kustomization %s --path %[1]s --kustomization-file entry/all.yaml --dry-run"
		sh.Do(0, build+" >%[1]s.out", name)
	}

	want := sh.Do(0, "%s --manifests apps.out --manifests bare.out", listAddOns).Out
	if got := sh.Do(0, "%s --manifests entry", listAddOns).Out; !slices.Equal(sortedLines(got), sortedLines(want)) {
		t.Errorf("imgprep gives\n%s\nand flux\n%s", got, want)
	}
}

const threeReleases = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: http}
spec: {url: 'https://charts.test/stable'}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: oci}
spec: {url: 'oci://ghcr.io/team/charts', type: oci}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: direct}
spec: {url: 'oci://quay.io/team/web', ref: {semver: 1.x}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: a}
spec:
  chart: {spec: {chart: web, version: '>=1.0.0', sourceRef: {kind: HelmRepository, name: http}}}
  values: {name: a, tag: '{{ .Chart.Version }}'}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: b}
spec:
  chart: {spec: {chart: web, version: ~1.0, sourceRef: {kind: HelmRepository, name: oci}}}
  values: {name: b, tag: '{{ .Chart.Version }}'}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: c}
spec:
  chartRef: {kind: OCIRepository, name: direct}
  values: {name: c, tag: '{{ .Chart.Version }}'}
`

const fluxEntry = `
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {path: ./apps, sourceRef: {kind: GitRepository, name: flux-system}}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: config}
spec: {url: 'oci://ghcr.io/team/config', ref: {tag: live}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: config}
spec: {sourceRef: {kind: OCIRepository, name: config}}
`

// gitOpsWorld is a project whose tree has a release from each kind of source, and manifests in a registry.
type gitOpsWorld struct {
	*lab.Shell
	upstream *lab.Registry
}

func newGitOpsWorld(t *testing.T) gitOpsWorld {
	lab.Tool(t, "flux")

	w := gitOpsWorld{lab.NewShell(t, imgprep), lab.StartRegistry(t)}
	repo := httptest.NewServer(http.FileServer(http.Dir(w.Path("repo"))))
	t.Cleanup(repo.Close)
	w.Shell = w.Set("IMGPREP_MIRROR", lab.Mirrors(w.upstream.URL)+",charts.test/stable="+repo.URL)

	lab.Check(t, os.CopyFS(w.Path("web"), os.DirFS("../testdata/gitops/chart")))
	w.Do(0, `sed -i 's/required "[^"]*" .Values.tag/tpl .Values.tag ./' web/templates/pod.yaml`)
	lab.Write(t, w.Path("apps/releases.yaml"), threeReleases)
	lab.Write(t, w.Path("entry/flux.yaml"), fluxEntry)
	lab.Write(t, w.Path("imgprep.yaml"), "{addons-only: true, k8s: v1.34.3, arch: amd64, manifests: [entry]}")

	w.publish("1.0.0")
	return w
}

// publish adds a release of the chart to each source, moves the manifests' tag, and adds all their images.
func (w gitOpsWorld) publish(version string) {
	w.Do(0, "helm package web --version %s -d repo && helm repo index repo", version)
	for _, path := range []string{"ghcr.io/team/charts", "quay.io/team"} {
		w.Do(0, "helm push --plain-http repo/web-%s.tgz oci://%s/%s", version, w.upstream.Host, path)
	}

	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: d}, spec: {containers: [{image: 'quay.io/lab/d:%s'}]}}"
	lab.Write(w.T, w.Path("config/pod.yaml"), fmt.Sprintf(pod, version))
	w.Do(0, "flux push artifact oci://%s/ghcr.io/team/config:live --path config --source s --revision r",
		w.upstream.Host)

	for _, name := range []string{"a", "b", "c", "d"} {
		w.upstream.Put("quay.io/lab/"+name+":"+version, lab.Index(w.T, noiseImage(w.T, "amd64", name+version)))
	}
}

func TestFromGitToAPull(t *testing.T) {
	t.Parallel()

	w := newGitOpsWorld(t)
	w.Do(0, "imgprep lock")
	w.Do(0, "imgprep pack").Omits("plan-incomplete", "not carried")

	// The lock holds each range and each tag where it was, from a cold cache too.
	w.publish("1.1.0")
	w.Do(0, "imgprep pack --cache-dir cold -o cold.tar && cmp bundle.tar cold.tar")
	w.Do(0, "imgprep lock -o - | grep 'name: quay.io/lab'").Says("a:1.1.0", "b:1.0.0", "c:1.1.0", "d:1.1.0")

	w.upstream.Stop(syscall.SIGKILL)
	w.Do(0, "imgprep pack --offline -o offline.tar && cmp bundle.tar offline.tar")

	site := lab.StartRegistry(t)
	pushed := decode[publish.Published](t, w.Do(0, "imgprep push -o json bundle.tar %s/in", site.Host))
	moved := map[string]string{}
	for _, source := range pushed.Sources {
		moved[source.From] = source.To
	}
	w.Do(0, "imgprep push bundle.tar %s/in", site.Host).Says("https://charts.test/stable -> oci://" + site.Host)

	c := start(w.Shell, lab.ContainerdOptions{Binary: lab.Containerd1})
	c.Hosts("quay.io", fmt.Sprintf("[host.'%s/v2/in']\noverride_path = true", site.URL))
	for name, chart := range map[string]string{
		"a": moved["https://charts.test/stable"] + "/web", "b": moved["oci://ghcr.io/team/charts"] + "/web",
		"c": moved["oci://quay.io/team/web"],
	} {
		const values = "--set name=%s --set-literal 'tag={{ .Chart.Version }}'"
		image := w.Do(0, "helm template --plain-http %s "+values+" | sed -n 's/ *image: //p'", chart, name).Line()
		lab.Check(t, c.Pull(image, nil))
	}
	w.Do(0, "mkdir got && flux pull artifact %s:live --output got", moved["oci://ghcr.io/team/config"])
	lab.Check(t, c.Pull("quay.io/lab/d:1.0.0", nil))
	w.Do(0, "imgprep check --strict --bundle bundle.tar --registry %s/in", site.Host)
}

// Behind the gap a lock stands in for the charts, but only while no file that was followed has changed.
func TestALockGoesStaleWithAFileThatWasFollowed(t *testing.T) {
	t.Parallel()

	w := newGitOpsWorld(t)
	w.Do(0, "imgprep lock && imgprep list >held.txt && imgprep lock --check")
	w.upstream.Stop(syscall.SIGKILL)

	const check = "imgprep check --strict --from held.txt --cache-dir cold"
	w.Do(0, "echo Read me. >apps/README.md && %s", check)

	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: e}, spec: {containers: [{image: 'quay.io/lab/e:1'}]}}"
	lab.Write(t, w.Path("apps/new.yaml"), pod)
	w.Do(2, "%s", check).Refuses("cannot be read now", "--bundle")
	w.Do(1, "imgprep pack --offline").Refuses("quay.io/lab/e:1")
}
