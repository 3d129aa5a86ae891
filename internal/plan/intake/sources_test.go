package intake

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/sys/input"
)

const (
	pod         = "apiVersion: v1\nkind: Pod\nspec: {containers: [{image: 'quay.io/a/b:1'}]}\n"
	podTemplate = "{% if on %}\n" + pod + "{% endif %}\n"
	service     = "apiVersion: v1\nkind: Service\n{% if on %}\nspec: {}\n{% endif %}\n"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enterDirectory changes to a new directory with the given files. A content of "-> PATH" makes a link.
func enterDirectory(t *testing.T, files map[string]string) {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			tree[name] = &fstest.MapFile{Data: []byte(target), Mode: os.ModeSymlink}
		}
	}

	t.Chdir(t.TempDir())
	must(t, os.CopyFS(".", tree))
}

func tgzOf(t *testing.T, names ...string) string {
	var data bytes.Buffer
	zipped := gzip.NewWriter(&data)
	archive := tar.NewWriter(zipped)
	for _, name := range names {
		must(t, archive.WriteHeader(&tar.Header{Name: name}))
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	return data.String()
}

func zipOf(t *testing.T, name string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	_, err := archive.Create(name)
	must(t, errors.Join(err, archive.Close()))
	return data.String()
}

// outcomes returns the final form of each path below site.
func outcomes(t *testing.T) map[string]Form {
	t.Helper()
	sources, err := Sources("site")
	must(t, err)

	forms := map[string]Form{}
	for _, source := range sources {
		if source.Form == Plain {
			file, err := input.ReadFile(source.Path, input.MaxInput)
			must(t, err)
			source, err = Read(&addon.Scan{}, source.Path, file, false)
			must(t, err)
		}
		if (source.Form == Unread && source.Fix == "") || (source.Form <= Irrelevant && source.Why == "") {
			t.Errorf("no reason is given for %+v", source)
		}

		below, _ := filepath.Rel("site", source.Path)
		forms[below] = source.Form
	}
	return forms
}

func TestWhatBecomesOfEachFile(t *testing.T) {
	byForm := map[Form]map[string]string{
		Plain: {
			"a.yaml": pod, "b.YML": "", "deep.yml/c.json": "{}", "values.yaml": "replicas: 2", "readme.yaml": pod,
			"no-extension": pod, "pod.txt": pod, "license-server": pod, "pod.yaml.in": pod, "alone.yaml.bak": pod,
			"envsubst.yaml.tpl": pod,
			"utf-16":            "\xff\xfe" + strings.Join(strings.Split(pod, ""), "\x00") + "\x00",
			"imgprep.yaml":      "charts:\n- chart: web",
			"rules.yaml":        pod + "text: 'job: {{ $labels.job }}'",
		},
		Chart: {"web.tgz": tgzOf(t, "web/Chart.yaml")},
		Unread: {
			"pod.yaml.j2": podTemplate, "pod.j2": podTemplate, "go.yaml": podTemplate, "_pods.tpl": podTemplate,
			"all.gotmpl":         "{{ toYaml .objects }}",
			"valid.yaml.j2":      "apiVersion: v1\nkind: Pod\nspec: {{ spec }}",
			"valid.yaml":         "apiVersion: v1\nkind: Pod\nspec: {{ spec }}",
			"role.yaml.j2":       strings.Replace(service, "Service", "ClusterRole", 1),
			"includes.yaml.j2":   service + "{% include 'more' %}",
			"ytt.yaml":           "#@ load('@ytt:data', 'data')\n" + pod,
			"main.jsonnet":       "import 'library/main.libsonnet'",
			"main.cue":           "package kube",
			"helmfile.yaml":      "bases: [a.yaml]",
			"helmfile.d/10.yaml": "{{ range }}",
			"prod.yaml":          "releases:\n- name: a\n  chart: b/c",
			"play.yaml":          "- tasks:\n  - command: helm upgrade --install a b/c",
			"main.tf":            "resource \"helm_release\" \"a\" {\n  chart = \"b\"\n}",
			"run.sh":             "kubectl run a --image busybox:1", "json.tar.zst": tgzOf(t, "pod.json"),
			"heredoc.sh": "kubectl apply -f - <<END\n" + pod + "END",
			"remote.sh":  "kubectl apply -f \\\n  https://example.com/a.yaml",
			"images.txt": "quay.io/a/b:1",
			"gone.yaml":  "-> absent", "gone": "-> absent", "self": "-> self",
			"pod.yaml.gz": "\x1f\x8b\x00", "more.tgz": tgzOf(t, "a.yaml"), "more.zip": zipOf(t, "a.yaml"),
			".pod.yaml": pod, ".k8s/pod.yaml.j2": podTemplate, ".helm/Chart.yaml": "",
			"large.log": strings.Repeat("a", input.MaxSettings+1),
		},
		Irrelevant: {
			"README.md": pod, "LICENSE": "", "Dockerfile": "FROM quay.io/a/b:1", "a.yaml.sha256": "", "empty": "",
			"a.yaml.bak": pod, "a.yaml~": pod, "logo.png": "\x89PNG\x00", "OWNERS": "approvers: [a]",
			"apply.sh": "kubectl apply -f .", "nginx.conf.j2": "listen {{ port }};",
			"go.sum":          "github.com/a/b v1 h1:a=",
			"links.txt":       "https://example.com/a:1 git@github.com:a/b.git",
			"service.yaml.j2": service, "service.yaml": service,
			"tools.tgz": tgzOf(t, "bin/a"), "bundle.tar.gz": tgzOf(t, "imgprep.lock", "files/a.yaml"),
			"prod.lock":      "# Written by imgprep.\n- name: quay.io/a/b:1",
			".gitlab-ci.yml": "image: quay.io/a/b:1", ".#a.yaml": "-> editor", "loop": "-> .", ".git": "",
		},
	}

	files := map[string]string{}
	for _, ofForm := range byForm {
		for name, content := range ofForm {
			files["site/"+name] = content
		}
	}
	enterDirectory(t, files)

	got := outcomes(t)
	for want, ofForm := range byForm {
		for name := range ofForm {
			if form, isListed := got[name]; !isListed || form != want {
				t.Errorf("%s: got the form %d (listed: %v), want %d", name, form, isListed, want)
			}
		}
	}
}

func TestOnlyWhatABuildUsesIsLeftToIt(t *testing.T) {
	enterDirectory(t, map[string]string{
		"site/kustomization.yaml": `{namespace: prod, resources: [linked],
			secretGenerator: [{type: tls, files: [k=key]}],
			helmCharts: [{name: a, repo: "http://r", version: "2", valuesFile: v.yaml}, {name: b}]}`,
		"site/v.yaml": "", "site/key": pod,
		"site/charts/a-1/a/Chart.yaml": "", "site/charts/b/Chart.yaml": "", "site/charts/b/values-x.yaml": "",
		"site/charts/other/Chart.yaml": "",
		"site/linked":                  "-> base",
		"site/base/kustomization.yaml": "{resources: [pod.yaml], patches: [{path: patch.yaml}]}",
		"site/base/pod.yaml":           "", "site/base/patch.yaml": "", "site/base/unlisted.yaml": "",
		"site/prod/Kustomization":        "resources: [../base]",
		"site/tls/kustomization.yaml":    "",
		"site/spare/kustomization.yaml":  "{kind: Component, images: [{name: a, newTag: b}]}",
		"site/labels/kustomization.yaml": "{kind: Component, namePrefix: a}",
		"site/x/kustomization.yaml":      "resources: [../y]", "site/y/kustomization.yaml": "resources: [../x]",
		"site/cni": "-> ../elsewhere", "elsewhere/cni.yaml": "",
		"site/lib/Chart.yaml": "type: library",
		"site/web/Chart.yaml": "", "site/web/values.yaml": "", "site/web/values-prod.yaml": "",
		"site/web/templates/pod.yaml": podTemplate, "site/web/examples/pod.yaml": pod,
		"site/web/extra/pod.yaml": pod, "site/web/files/dashboard.json": "{}",
	})

	got := outcomes(t)
	maps.DeleteFunc(got, func(_ string, form Form) bool { return form == Irrelevant })
	want := map[string]Form{
		".": Kustomization, "prod": Kustomization, "tls": Kustomization, "x": Kustomization,
		"charts/other": Chart, "web": Chart, "base/unlisted.yaml": Plain, "cni/cni.yaml": Plain,
		"spare/kustomization.yaml": Unread, "web/values-prod.yaml": Unread, "web/extra/pod.yaml": Unread,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestAPathThatIsNamed(t *testing.T) {
	enterDirectory(t, map[string]string{
		"base/kustomization.yaml": "kind: Component", "web/Chart.yaml": "", ".site/a.yaml": "", "README.md": "",
		"helmfile.yaml.gotmpl": "", "-/a.yaml": "",
	})

	for path, want := range map[string]Source{
		"base":                    {Form: Kustomization, Path: "base"},
		"base/kustomization.yaml": {Form: Kustomization, Path: "base"},
		"web/Chart.yaml":          {Form: Chart, Path: "web"},
		"web-1.0.0.tgz":           {Form: Chart, Path: "web-1.0.0.tgz"},
		".site":                   {Form: Plain, Path: ".site/a.yaml"},
		"README.md":               {Form: Plain, Path: "README.md"},
		"helmfile.yaml.gotmpl":    {Form: Unread, Path: "helmfile.yaml.gotmpl"},
		"-":                       {Form: Plain, Path: "-"},
	} {
		got, err := Sources(path)
		if err != nil || len(got) != 1 || got[0].Form != want.Form || got[0].Path != want.Path {
			t.Errorf("%s: got %v, %v; want %v", path, got, err, want)
		}
	}
}

func TestATemplateThatIsNamedIsAnError(t *testing.T) {
	_, err := Read(&addon.Scan{}, "pod.yaml", input.File{Name: "pod.yaml", Data: []byte(podTemplate)}, true)
	if err == nil || !strings.Contains(err.Error(), "not valid YAML") {
		t.Errorf("got %v", err)
	}
}

func TestFilesRendersNothing(t *testing.T) {
	enterDirectory(t, map[string]string{
		"site/kustomization.yaml": "resources: [a.yaml]", "site/a.yaml": "", "site/sub/b.yaml.j2": podTemplate,
		"docs/README.md": "",
	})

	files, doubts, err := Files("site")
	must(t, err)
	if !slices.Equal(files, []string{"site/a.yaml", "site/kustomization.yaml"}) {
		t.Errorf("got the files %q", files)
	}
	if len(doubts) != 1 || doubts[0].Subject != "sub/b.yaml.j2" {
		t.Errorf("got the doubts %+v", doubts)
	}

	if _, _, err := Files("docs"); err == nil || err.Error() != "docs contains no .yaml, .yml or .json file" {
		t.Errorf("got %v", err)
	}
}

func FuzzAFileWithAPodIsNeverIrrelevant(f *testing.F) {
	f.Add("{% if a %}", "{% endif %}")
	f.Add("cat <<END", "END")

	f.Fuzz(func(t *testing.T, before, after string) {
		text := []byte(before + "\n" + pod + after)
		for _, source := range []Source{sourceOfText("f", text), sourceOfTemplate("f", text)} {
			if source.Form != Unread {
				t.Errorf("got %+v", source)
			}
		}
	})
}
