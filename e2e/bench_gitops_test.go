package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// writeReleases writes a Flux tree below a directory, with ten releases in each Kustomization.
func writeReleases(sh *lab.Shell, dir string, count int) {
	const (
		repository = `{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: r},
  spec: {url: 'https://charts.test/stable'}}`
		kustomization = `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: k%d},
  spec: {path: ./%s/apps/%[1]d, sourceRef: {kind: GitRepository, name: flux-system}}}`
		release = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r%d},
  spec: {chart: {spec: {chart: demo, sourceRef: {kind: HelmRepository, name: r}}}, values: {image: {tag: v%[1]d}}}}`
	)

	lab.Write(sh.T, sh.Path(dir+"/entry/repository.yaml"), repository)
	for i := range count {
		lab.Write(sh.T, sh.Path(fmt.Sprintf("%s/entry/k%d.yaml", dir, i/10)), fmt.Sprintf(kustomization, i/10, dir))
		lab.Write(sh.T, sh.Path(fmt.Sprintf("%s/apps/%d/r%d.yaml", dir, i/10, i)), fmt.Sprintf(release, i))
	}
}

// The chart is the one that `helm create` writes.
func BenchmarkGitOps(b *testing.B) {
	sh := lab.NewShell(b, imgprep)
	repo := httptest.NewServer(http.FileServer(http.Dir(sh.Path("repo"))))
	b.Cleanup(repo.Close)
	sh = sh.Set("IMGPREP_MIRROR", "charts.test/stable="+repo.URL)

	sh.Do(0, "helm create demo && helm package demo -d repo && helm repo index repo")
	writeReleases(sh, "usual", 100)
	writeReleases(sh, "large", 1000)

	const list = listAddOns + " --manifests %s/entry --cache-dir %s >out.txt; [ $(grep -c nginx:v out.txt) = %d ]"
	const inTurn = "for i in $(seq 100); do helm template r$i repo/demo-0.1.0.tgz --set image.tag=v$i >out.yaml; done"
	warm, warmLarge := fmt.Sprintf(list, "usual", "warm", 100), fmt.Sprintf(list, "large", "warm", 1000)
	sh.Do(0, "%s && %s", warm, warmLarge)

	b.Run("warm", func(b *testing.B) {
		race(b, sh, 3, rival{name: "imgprep", command: warm}, rival{name: "helm", command: inTurn},
			rival{name: "tenfold", command: warmLarge})
	})
	b.Run("cold", func(b *testing.B) {
		race(b, sh, 1, rival{name: "imgprep", command: fmt.Sprintf(list, "usual", "out-cache", 100)},
			rival{name: "helm", command: inTurn},
			rival{name: "tenfold", command: fmt.Sprintf(list, "large", "out-cache", 1000)})
	})
}
