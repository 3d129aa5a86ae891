package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// helmfileTools keeps the real helmfile from asking for a newer one.
func helmfileTools(t *testing.T) *lab.Shell {
	sh := withTools(lab.NewShell(t, imgprep), map[string]string{"helm": "helm", "helmfile": "helmfile"})
	return sh.Set("HELMFILE_UPGRADE_NOTICE_DISABLED", "1")
}

func TestAHelmfileGivesWhatHelmfileRenders(t *testing.T) {
	t.Parallel()

	sh := helmfileTools(t)
	lab.Write(t, sh.Path("site/own/Chart.yaml"), "{apiVersion: v2, name: own, version: 1.0.0}")
	lab.Write(t, sh.Path("site/own/templates/pod.yaml"), fmt.Sprintf(podOf, "p",
		"quay.io/lab/{{ .Release.Name }}-{{ .Release.Namespace }}:"+
			"{{ required `` .Values.a }}-{{ toJson .Values | sha1sum }}"))
	lab.Write(t, sh.Path("site/v.yaml"), "{a: file, b: no, chart: x}")
	lab.Write(t, sh.Path("site/helmfile.yaml"), `
environments: {default: {}, prod: {}}
---
helmDefaults: {wait: true}
templates: {base: &base {chart: ./own, namespace: ns, missingFileHandler: Debug}}
releases:
- {<<: *base, name: first, values: [{a: inline, c: no, d: 1.10}, v.yaml, absent.yaml]}
- <<: *base
  name: second
  values: [v.yaml, {a: inline}]
  set: [{name: list, values: [1, "a,b"]}, {name: e.f, value: "{g}"}, {name: b, value: ""}]
  setString: [{name: h, value: 1}]
- {<<: *base, name: gone, installed: false}
`)

	const list = "imgprep list --k8s v1.34.3 --manifests"
	sh.Do(0, "helmfile -q -f site/helmfile.yaml template --skip-deps >real.yaml && %s real.yaml 2>&1 | tee want", list).
		Says("first-ns:file-", "second-ns:inline-")
	sh.Do(0, "%s site 2>&1 | diff want -", list)

	// What helmfile has to evaluate is one doubt, and its way out gives the same images.
	sh.Do(0, "mv site/v.yaml site/v.yaml.gotmpl && sed -i 's/v.yaml/v.yaml.gotmpl/' site/helmfile.yaml")
	sh.Do(0, "sed -i 's/b: no/b: {{ eq 1 2 }}/' site/v.yaml.gotmpl")
	sh.Do(0, "%s site/helmfile.yaml", list).Warns("has templates", "helmfile build --embed-values")
	sh.Do(0, "helmfile -q -f site/helmfile.yaml build --embed-values >prod.helmfile.yaml")
	sh.Do(0, "%s prod.helmfile.yaml 2>&1 | diff want -", list)
}

func TestAHelmfilesChartsAreLockedAndNothingIsRun(t *testing.T) {
	t.Parallel()

	sh, _ := chartWorld(t, map[string]string{"helm": "helm-3"})
	repo := httptest.NewServer(http.FileServer(http.Dir(sh.Path("repo"))))
	defer repo.Close()
	sh.Do(0, "helm package chart -d repo && helm repo index repo")

	lab.Write(t, sh.Path("imgprep.yaml"), "{k8s: v1.34.3, arch: amd64, manifests: site, carry-inputs: true}")
	lab.Write(t, sh.Path("site/v.yaml"), "key: hunter2")
	lab.Write(t, sh.Path("site/wrap/Chart.yaml"),
		"{apiVersion: v2, name: wrap, version: 1.0.0, "+
			"dependencies: [{name: near, version: 1.0.0, repository: 'file://../../near'}]}")
	lab.Write(t, sh.Path("near/Chart.yaml"), fmt.Sprintf(
		"{apiVersion: v2, name: near, version: 1.0.0, "+
			"dependencies: [{name: demo, version: 1.x, repository: %q}]}", repo.URL))
	lab.Write(t, sh.Path("site/helmfile.yaml"), fmt.Sprintf(`
repositories: [{name: lab, url: %q, password: hunter2}]
releases:
- {name: good, chart: lab/demo, version: ^1, values: [v.yaml]}
- {name: wrap, chart: ./wrap}
- {name: broken, chart: lab/absent}
- {name: unknown, chart: other/demo}
- name: hooked
  chart: lab/demo
  values: [{key: "ref+echo://hunter2"}]
  hooks: [{events: [prepare], command: touch, args: [ran]}]
`, repo.URL))

	sh.Do(0, "find site near >before && imgprep lock && find site near | cmp - before && cat imgprep.lock").
		Warns("--accept Release/broken", "--accept Release/unknown", "ref+ back-end, hooks").
		Says(chartApp, "chart: "+repo.URL+"/demo", "wanted: ^1", "wanted: 1.x", "inputs: sha256:").
		Omits("hunter2", "Release/good", "Release/wrap")
	sh.Do(0, "imgprep pack && tar -tf bundle.tar").
		Says("inputs/site/v.yaml", "inputs/site/wrap/charts/near-1.0.0/charts/demo-1.0.0.tgz")

	repo.Close()
	sh.Do(0, "imgprep pack --offline -o - | cmp - bundle.tar")
	for _, path := range []string{"site/v.yaml", "near/Chart.yaml"} {
		sh.Do(0, "grep inputs: imgprep.lock >old && printf '\\n#\\n' >>%s && imgprep lock --keep --offline", path)
		sh.Do(1, "grep inputs: imgprep.lock | cmp - old")
	}
}
