package e2e_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/lock"
)

// The images of testdata/rendered/chart.
const (
	chartApp     = "quay.io/lab/app:1.0.0"
	chartHook    = "quay.io/lab/install-hook:1"
	chartUpgrade = "quay.io/lab/migration:1"
	chartTest    = "quay.io/lab/test:1"
	chartTimer   = "quay.io/lab/timer:1"
	chartOption  = "quay.io/lab/option:1"
)

// withTools leaves the shell only these programs beside the system's, under the names that imgprep looks for.
func withTools(sh *lab.Shell, tools map[string]string) *lab.Shell {
	dir := lab.Dir(sh.T)
	lab.Check(sh.T, os.Symlink(imgprep, filepath.Join(dir, "imgprep")))
	for name, tool := range tools {
		lab.Check(sh.T, os.Symlink(lab.Tool(sh.T, tool), filepath.Join(dir, name)))
	}

	lab.Check(sh.T, os.CopyFS(sh.Dir, os.DirFS("../testdata/rendered")))
	return sh.Set("PATH", dir+":/usr/bin:/bin")
}

func eachHelm(t *testing.T, test func(t *testing.T, tools map[string]string)) {
	for _, helm := range []string{"helm", "helm-3"} {
		t.Run(helm, func(t *testing.T) {
			t.Parallel()
			test(t, map[string]string{"helm": helm})
		})
	}
}

func TestAChartIsRenderedForTheKubernetesVersion(t *testing.T) {
	t.Parallel()

	eachHelm(t, func(t *testing.T, tools map[string]string) {
		sh := withTools(lab.NewShell(t, imgprep), tools)

		sh.Do(0, "imgprep list --k8s v1.34.3 --manifests chart --explain").
			Says(chartApp+" (required)", chartHook+" (required)", chartUpgrade+" (optional)", chartTest+" (optional)").
			Says("quay.io/lab/kubectl:v1.34.3 (required)", "demo/templates/pods.yaml (rendered):").
			Says(chartTimer + " (required)").Omits(chartOption)

		sh.Do(0, "helm package chart")
		sh.Do(0, "imgprep list --k8s v1.33.4 --k8s v1.34.3 --manifests demo-1.0.0.tgz").
			Says(chartApp, "quay.io/lab/kubectl:v1.33.4", "quay.io/lab/kubectl:v1.34.3")

		sh.Do(2, "imgprep list --k8s v1.25.3 --manifests chart").Refuses("the chart chart", "kubeVersion")
	})
}

func TestAChartsValues(t *testing.T) {
	t.Parallel()

	eachHelm(t, func(t *testing.T, tools map[string]string) {
		sh := withTools(lab.NewShell(t, imgprep), tools)
		lab.Write(t, sh.Path("site/values.yaml"), "\ufefftag: from-file\r\noption: true\r\n")
		lab.Write(t, sh.Path("site/imgprep.yaml"), `
k8s: v1.34.3
charts:
- {chart: ../chart, values: values.yaml}
- chart: ../chart
  values: [values.yaml, {tag: inline}]
`)

		sh.Do(0, "imgprep list --project site/imgprep.yaml").
			Says("quay.io/lab/app:from-file", "quay.io/lab/app:inline", chartOption).Omits(chartApp)

		lab.Write(t, sh.Path("site/values.yaml"), "tag: [")
		sh.Do(2, "imgprep list --project site/imgprep.yaml").Refuses("site/values.yaml:1")
	})
}

// chartWorld has the chart's images in its registry.
func chartWorld(t *testing.T, tools map[string]string) (*lab.Shell, *lab.Registry) {
	registry := lab.StartRegistry(t)
	registry.Fill("v1.34.3", lab.Synthetic(t, 100))
	names := []string{chartApp, "quay.io/lab/app:1.1.0", chartHook, chartTimer, "quay.io/lab/kubectl:v1.34.3"}
	for _, name := range names {
		registry.Put(name, noiseImage(t, "amd64", name))
	}
	return withTools(lab.NewShell(t, imgprep).Mirror(registry.URL), tools), registry
}

// requireLockedChart compares the bundle's one chart with an archive.
func requireLockedChart(sh *lab.Shell, name, version string) {
	sh.T.Helper()

	archive := lab.Read(sh.T, sh.Path("repo/demo-"+version+".tgz"))
	want := lock.Chart{Chart: name, Version: version, Digest: fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(archive)))}
	if got := lockOf(sh, "bundle.tar").Charts; len(got) != 1 || got[0] != want {
		sh.T.Fatalf("the lock has the charts %+v, want %+v", got, want)
	}
}

func TestARepositorysChartStaysAsLocked(t *testing.T) {
	t.Parallel()

	eachHelm(t, func(t *testing.T, tools map[string]string) {
		sh, _ := chartWorld(t, tools)
		repo := httptest.NewServer(http.FileServer(http.Dir(sh.Path("repo"))))
		defer repo.Close()

		const publish = "helm package chart --version %s -d repo && helm repo index repo"
		lab.Write(t, sh.Path("imgprep.yaml"), fmt.Sprintf(
			"{k8s: v1.34.3, arch: amd64, charts: [{chart: demo, repo: '%s', version: ^1, values: {key: hunter2}}]}",
			repo.URL))

		sh.Do(0, publish, "1.0.0")
		sh.Do(0, "imgprep lock && ! grep hunter2 imgprep.lock")

		sh.Do(0, publish, "1.1.0")
		sh.Do(0, "imgprep pack --cache-dir another-cache")
		requireLockedChart(sh, repo.URL+"/demo", "1.0.0")

		sh.Do(0, "imgprep lock && imgprep pack")
		requireLockedChart(sh, repo.URL+"/demo", "1.1.0")
		imageOf(sh, "bundle.tar", "quay.io/lab/app:1.1.0")

		// The same version is published again, with other content.
		sh.Do(0, "echo '# changed' >>chart/values.yaml && "+publish, "1.1.0")
		sh.Do(1, "imgprep pack --cache-dir third-cache").Refuses("no longer matches", "demo")

		repo.Close()
		sh.Do(0, "imgprep pack --offline -o again.tar && cmp bundle.tar again.tar")
		sh.Do(2, "imgprep pack --offline --cache-dir empty-cache").Refuses("not in the cache")
	})
}

func TestAChartInARegistry(t *testing.T) {
	t.Parallel()

	eachHelm(t, func(t *testing.T, tools map[string]string) {
		sh, registry := chartWorld(t, tools)
		charts := "oci://" + strings.TrimPrefix(registry.URL, "http://") + "/charts"
		sh.Do(0, "helm package chart -d repo && helm push --plain-http repo/demo-1.0.0.tgz %s", charts)

		const project = "{k8s: v1.34.3, arch: amd64, charts: [{chart: '%s/demo', version: %s}]}"
		lab.Write(t, sh.Path("imgprep.yaml"), fmt.Sprintf(project, charts, "1.0.0"))
		sh.Do(0, "imgprep pack")
		requireLockedChart(sh, charts+"/demo", "1.0.0")

		lab.Write(t, sh.Path("imgprep.yaml"), fmt.Sprintf(project, charts, "9.0.0"))
		sh.Do(2, "imgprep list").Refuses("9.0.0")
	})
}

func TestAKustomizationIsBuilt(t *testing.T) {
	t.Parallel()

	for _, tool := range []string{"kustomize", "kubectl"} {
		t.Run(tool, func(t *testing.T) {
			sh := withTools(lab.NewShell(t, imgprep), map[string]string{tool: tool, "helm": "helm-3"})

			sh.Do(0, "imgprep list --k8s v1.34.3 --manifests overlay").
				Says("quay.io/lab/renamed:2").Omits("quay.io/lab/base", "plan-incomplete")

			lab.Write(t, sh.Path("kustomization.yaml"), "{helmGlobals: {chartHome: .}, helmCharts: [{name: chart}]}")
			sh.Do(0, "imgprep list --k8s v1.34.3 --manifests kustomization.yaml").
				Says(chartApp, chartHook, "quay.io/lab/kubectl:v1.34.3")

			sh.Do(2, "rm -r base; imgprep list --k8s v1.34.3 --manifests overlay").Refuses("overlay", "base")
		})
	}
}

const podOf = "{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: a, image: %q}]}}\n"

func TestAChartIsToldTheKindsThatAClusterServes(t *testing.T) {
	t.Parallel()

	sh := lab.NewShell(t, imgprep).Set("KUBECONFIG", lab.StartCluster(t).Kubeconfig)
	sh = withTools(sh, map[string]string{"helm": "helm", "kubectl": "kubectl"})

	// The chart fails for each API that it lacks. helm gives the real list when it has a cluster.
	lab.Write(t, sh.Path("ask/Chart.yaml"), "{apiVersion: v2, name: ask, version: 1.0.0}")
	lab.Write(t, sh.Path("ask/templates/NOTES.txt"), "apis: {{ toJson .Capabilities.APIVersions }}")
	lab.Write(t, sh.Path("chart/templates/needs.yaml"),
		`{{ range .Values.apis }}{{ if not ($.Capabilities.APIVersions.Has .) }}{{ fail . }}{{ end }}{{ end }}`)

	sh.Do(0, "helm install --dry-run=server ask ./ask | grep ^apis: | tee chart/values.yaml").
		Says("networking.k8s.io/v1/Ingress")
	sh.Do(0, "imgprep list --k8s v1.34.3 --manifests chart").Says(chartApp)
	sh.Do(2, "imgprep list --k8s v1.33.4 --manifests chart").Refuses("k8s.io/v1")
}

func TestAPodBehindACustomAPIIsCover(t *testing.T) {
	t.Parallel()

	sh := withTools(lab.NewShell(t, imgprep), map[string]string{"helm": "helm"})
	lab.Write(t, sh.Path("chart/templates/more.yaml"), `{{ if .Capabilities.APIVersions.Has "widgets.io/v1" }}
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: "quay.io/lab/more:1"}]}}
{{ end }}`)

	sh.Do(0, "imgprep list --k8s v1.34.3 --manifests chart").Says("quay.io/lab/more:1")
}

func TestWhatAnUpgradeHidesIsADoubt(t *testing.T) {
	t.Parallel()

	eachHelm(t, func(t *testing.T, tools map[string]string) {
		sh := withTools(lab.NewShell(t, imgprep), tools)
		const list = "imgprep list --k8s v1.34.3 --manifests chart"
		onUpgrade := func(text string) {
			lab.Write(t, sh.Path("chart/templates/more.yaml"), "{{ if .Release.IsUpgrade }}\n"+text+"{{ end }}")
		}

		onUpgrade(`{{ fail "give the password" }}`)
		sh.Do(0, list).Says(chartApp).Warns("--is-upgrade", "give the password", "--accept Chart/demo")

		onUpgrade("{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: later}}")
		sh.Do(0, list).Warns("--accept HelmRelease/later")
	})
}

// randomTemplate has a name, a value and a Secret that differ in each run.
var randomTemplate = fmt.Sprintf(podOf, "job-{{ randAlphaNum 8 | lower }}", chartHook) + "---\n" +
	fmt.Sprintf(podOf, `at-{{ now | date "20060102" }}-{{ now | unixEpoch }}`, chartTimer) + `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: roll}, data: {fixed: kept, roll: "r{{ randAlphaNum 8 }}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: made}, stringData: {a: "hunter2{{ randAlphaNum 8 }}"}}
`

func TestARandomChartGivesTheSameLockAndBundle(t *testing.T) {
	t.Parallel()

	sh, _ := chartWorld(t, map[string]string{"helm": "helm", "kustomize": "kustomize"})
	lab.Write(t, sh.Path("chart/templates/random.yaml"), randomTemplate)
	lab.Write(t, sh.Path("k/kustomization.yaml"), "{helmGlobals: {chartHome: charts}, helmCharts: [{name: chart}]}")
	sh.Do(0, "mkdir k/charts && cp -r chart k/charts")

	for _, path := range []string{"chart", "k"} {
		sh.Do(0, "imgprep lock --k8s v1.34.3 --arch amd64 --manifests %s --carry-inputs && cat imgprep.lock", path).
			Says("name: job\n", "name: at\n")
		sh.Do(0, "cp imgprep.lock first && imgprep lock && cmp first imgprep.lock")
		sh.Do(0, "imgprep pack && imgprep pack -o - | cmp - bundle.tar")
	}
	sh.Do(0, "tar -xOf bundle.tar files/inputs/k/rendered.yaml").Says("fixed: kept").Omits("hunter2", "roll:")
}

func TestAKustomizationsChartsAreLocked(t *testing.T) {
	t.Parallel()

	for tool, helm := range map[string]string{"kustomize": "helm", "kubectl": "helm-3"} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			sh, _ := chartWorld(t, map[string]string{tool: tool, "helm": helm})
			repo := httptest.NewServer(http.FileServer(http.Dir(sh.Path("repo"))))
			defer repo.Close()

			const publish = "helm package chart --version %s -d repo && helm repo index repo"
			lab.Write(t, sh.Path("site/real/kustomization.yaml"),
				fmt.Sprintf("helmCharts: [{name: demo, repo: '%s', valuesFile: v.yaml}]", repo.URL))
			lab.Write(t, sh.Path("site/real/v.yaml"), "option: false")
			lab.Write(t, sh.Path("site/prod/kustomization.yaml"), "resources: [../base]")
			lab.Write(t, sh.Path("imgprep.yaml"), "{k8s: v1.34.3, arch: amd64, manifests: site/prod}")
			sh.Do(0, "ln -s real site/base && find site >before && "+publish, "1.0.0")

			sh.Do(0, "imgprep list").Says(chartApp, chartTimer)
			sh.Do(0, "imgprep lock && find site | cmp - before && cat imgprep.lock").
				Says("chart: "+repo.URL+"/demo", "version: 1.0.0", "inputs: sha256:")

			const checkWithoutTools = "PATH= %s check --from node"
			sh.Do(0, "imgprep list >node && "+checkWithoutTools, imgprep)

			// The lock holds when kustomize itself downloads the chart, and when a later one is published.
			sh.Do(0, "helm pull --untar --untardir site/real/charts --repo %s demo", repo.URL)
			sh.Do(0, "cp imgprep.lock old && imgprep lock && cmp old imgprep.lock && "+checkWithoutTools, imgprep)
			sh.Do(0, "imgprep pack -o with-copy.tar").Says("1 artifact")
			sh.Do(2, "echo 'tag: x' >>site/real/charts/demo/values.yaml; "+checkWithoutTools, imgprep)
			sh.Do(0, "rm -r site/real/charts && "+publish, "1.1.0")
			sh.Do(0, "imgprep pack --cache-dir another-cache")
			imageOf(sh, "bundle.tar", chartApp)

			repo.Close()
			sh.Do(0, "imgprep pack --cache-dir another-cache --offline -o - | cmp - bundle.tar")
			sh.Do(2, "echo 'option: true' >site/real/v.yaml; "+checkWithoutTools, imgprep)
		})
	}
}

func TestARenderedSecretIsNotCarried(t *testing.T) {
	t.Parallel()

	sh, _ := world(t, small)
	lab.Write(t, sh.Path("k/pod.yaml"), fmt.Sprintf(podOf, "a", pause))
	lab.Write(t, sh.Path("k/kustomization.yaml"),
		"{resources: [pod.yaml], secretGenerator: [{name: tls, files: [key]}]}")

	sh.Do(0, "chmod -R go+rX k && printf hunter2 >k/key && chmod 600 k/key")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --manifests k --carry-inputs").Warns("carried without Secret/tls-")
	sh.Do(0, "imgprep extract -o out && cat out/inputs/k/*").Says(pause).Omits("aHVudGVyMg", "hunter2")
	sh.Do(0, "stat -c %%a bundle.tar out/inputs/k/* | xargs").Says("600 600")
}

func TestAChartsOtherValuesAreADoubtIfTheyGiveOtherImages(t *testing.T) {
	t.Parallel()

	sh := withTools(lab.NewShell(t, imgprep), map[string]string{"helm": "helm"})
	lab.Write(t, sh.Path("chart/values-dev.yaml"), "replicas: 1")
	lab.Write(t, sh.Path("chart/values-prod.yaml"), "option: true")

	sh.Do(0, "imgprep list --k8s v1.34.3 --manifests chart 2>&1").
		Says("--accept values-prod.yaml").Omits("values-dev.yaml")
}
