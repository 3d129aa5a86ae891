package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/image/ref"
)

func TestLockHoldsAMovedTag(t *testing.T) {
	t.Parallel()
	sh, registry := world(t, small)
	lab.Write(t, sh.Path("imgprep.yaml"), "k8s: v1.34.3\nruntime: containerd@1.6.20\n")
	sh.Do(1, "imgprep lock --check").Refuses("there is no imgprep.lock")

	sh.Do(0, "imgprep lock && cp imgprep.lock first.lock")
	sh.Do(0, "imgprep lock --check")
	sh.Do(0, "imgprep pack -o before.tar")
	sh.Do(0, "imgprep lock && cmp imgprep.lock first.lock")
	sh.Do(0, "tar -xOf before.tar imgprep.lock | cmp - first.lock")

	moved := registry.Put(etcd, lab.Synthetic(t, 1000)(ref.Split(etcd)))
	sh.Do(1, "imgprep lock --check").Refuses("1 tag moved").Says(moved)
	sh.Do(0, "imgprep lock --check --offline")

	// These keep to the locked digest.
	sh.Do(0, "imgprep pack -o after.tar --cache-dir fresh && cmp before.tar after.tar")
	sh.Do(0, "imgprep lock --keep && cmp imgprep.lock first.lock")
	sh.Do(0, "imgprep pack --arch amd64,arm64 -o wider.tar").Omits("~ " + etcd)
	sh.Do(0, "imgprep diff before.tar wider.tar").Says("~ arch").Omits("~ " + etcd)

	// This follows the tag.
	sh.Do(0, "imgprep lock").Says("~ "+etcd, moved)
	sh.Do(0, "imgprep diff before.tar imgprep.lock").Says("~ "+etcd, moved)
}

func TestStaleLock(t *testing.T) {
	t.Parallel()
	const flannel = "ghcr.io/flannel-io/flannel:v1"

	sh, registry := world(t, small)
	registry.Put(flannel, lab.Synthetic(t, small)(ref.Split(flannel)))
	lab.Write(t, sh.Path("site/imgprep.yaml"), "k8s: v1.34.3\nimages-from: more.txt\n")
	lab.Write(t, sh.Path("site/more.txt"), pause+"\n")
	sh.Do(0, "imgprep lock --project site/imgprep.yaml")

	sh.Do(0, "echo %s >>site/more.txt", flannel)
	sh.Do(1, "cd site && imgprep lock --check --offline").Refuses("+ " + flannel)
	sh.Do(1, "cd site && imgprep pack").Refuses("no longer matches")

	// The lock alone is a whole request.
	sh.Do(0, "cd site && imgprep lock && cp imgprep.lock ..")
	sh.Do(0, "imgprep pack").Warns("the settings are from imgprep.lock")
	sh.Do(0, "imgprep inspect").Says(flannel)

	// A lock with a merge conflict is refused, and can be written again.
	sh.Do(0, "echo '<<<<<<< HEAD' >>imgprep.lock")
	sh.Do(2, "imgprep pack").Refuses("imgprep.lock:")
	sh.Do(0, "imgprep lock --k8s v1.34.3")
}

func TestBehindTheGapALockStandsInForChartsThatAreUnchanged(t *testing.T) {
	t.Parallel()
	sh, _ := chartWorld(t, map[string]string{"helm": "helm"})
	repo := httptest.NewServer(http.FileServer(http.Dir(sh.Path("repo"))))
	defer repo.Close()

	const project = "{k8s: v1.34.3, arch: amd64, charts: [{chart: demo, repo: '%s', values: site.yaml}]}"
	lab.Write(t, sh.Path("imgprep.yaml"), fmt.Sprintf(project, repo.URL))
	sh.Do(0, "echo '{}' >site.yaml && helm package chart --version 1.0.0 -d repo && helm repo index repo")
	sh.Do(0, "imgprep lock && imgprep list >node.txt")
	repo.Close()

	const check = "imgprep check --from node.txt --cache-dir empty"
	sh.Do(0, check)
	sh.Do(0, check+" --role worker --lock imgprep.lock")

	sh.Do(0, "echo '# changed' >>site.yaml")
	sh.Do(2, check).Refuses("the chart demo", "--bundle imgprep.lock")
	sh.Do(1, check+" --lock imgprep.lock --strict").Says("plan-incomplete", "the chart demo")
	sh.Do(0, check+" --bundle imgprep.lock")
}

func TestALockWithoutAProjectGoesStaleWithItsChartsValues(t *testing.T) {
	t.Parallel()
	sh, _ := chartWorld(t, map[string]string{"helm": "helm"})
	lab.Write(t, sh.Path("imgprep.yaml"), "{k8s: v1.34.3, arch: amd64, charts: [{chart: chart, values: site.yaml}]}")
	sh.Do(0, "echo '{}' >site.yaml && imgprep lock && rm imgprep.yaml && imgprep pack")

	sh.Do(0, "echo 'option: true' >site.yaml")
	sh.Do(1, "imgprep pack").Refuses("no longer matches", chartOption)
}

func TestTheDigestOfTheInputsHasAllThatHelmReads(t *testing.T) {
	t.Parallel()
	for name, edit := range map[string]string{
		"a hidden file":      "echo hooks.yaml >chart/.helmignore",
		"a linked directory": "sed -i s/install-hook/other/ elsewhere/*",
		"an inline value":    "sed -i s/false/true/ imgprep.yaml",
	} {
		t.Run(name, func(t *testing.T) {
			sh, _ := chartWorld(t, map[string]string{"helm": "helm"})
			const project = "{k8s: v1.34.3, arch: amd64, charts: [{chart: chart, values: {option: false}}]}"
			lab.Write(t, sh.Path("imgprep.yaml"), project)
			sh.Do(0, "mv chart/templates elsewhere && ln -s ../elsewhere chart/templates")
			sh.Do(0, "imgprep lock && imgprep list >node.txt")

			const withoutHelm = "PATH= $(command -v imgprep) check --from node.txt"
			sh.Do(0, withoutHelm)
			sh.Do(2, "%s && %s", edit, withoutHelm).Refuses("helm")
		})
	}
}
