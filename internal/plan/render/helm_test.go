//go:build tools && unix

package render

import (
	"bytes"
	"compress/flate"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// workshop is a directory of charts, and a real helm whose runs are counted.
type workshop struct {
	*testing.T
	helm Helm
	log  string
}

func newWorkshop(t *testing.T, tool string) *workshop {
	bin := t.TempDir()
	w := &workshop{T: t, log: filepath.Join(bin, "log")}
	script := fmt.Sprintf("#!/bin/sh\necho \"$1\" >>%q\nexec %q \"$@\"\n", w.log, lab.Tool(t, tool))
	lab.Check(t, os.WriteFile(filepath.Join(bin, "helm"), []byte(script), 0o700))
	t.Setenv("PATH", bin)
	t.Chdir(t.TempDir())
	return w
}

func eachHelm(t *testing.T, test func(w *workshop)) {
	for _, tool := range []string{"helm", "helm-3"} {
		t.Run(tool, func(t *testing.T) { test(newWorkshop(t, tool)) })
	}
}

// chart writes one that has a pod, with more fields for its Chart.yaml.
func (w *workshop) chart(dir, image, fields string) {
	lab.Write(w, dir+"/Chart.yaml", "apiVersion: v2\nversion: 1.0.0\nname: "+filepath.Base(dir)+"\n"+fields)
	lab.Write(w, dir+"/templates/pod.yaml",
		"apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  containers:\n"+
			"  - name: c\n    image: a.io/"+image+"\n")
}

// render returns the images, with ? before an optional one and ! before a doubt, and how often helm rendered.
func (w *workshop) render(request project.Chart) (images string, runs int) {
	w.Helper()
	lab.Write(w, w.log, "")
	result, err := w.helm.Render(w.Context(), request, Kept{})
	lab.Check(w, err)

	var scan addon.Scan
	lab.Check(w, result.AddTo(&scan))
	var names []string
	for mark, uses := range map[string][]addon.Use{"": scan.Uses, "?": scan.Cover} {
		for _, use := range uses {
			names = append(names, mark+strings.TrimPrefix(use.Name, "a.io/"))
		}
	}
	for _, doubt := range scan.Doubts {
		names = append(names, "!"+doubt.Subject)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " "), strings.Count(lab.Read(w, w.log), "template")
}

func (w *workshop) require(request project.Chart, wantImages string, wantRuns int) {
	w.Helper()
	if images, runs := w.render(request); images != wantImages || runs != wantRuns {
		w.Errorf("got %q in %d runs, want %q in %d", images, runs, wantImages, wantRuns)
	}
}

func TestHelmRunsOnlyWhereItsOutputMayDiffer(t *testing.T) {
	w := newWorkshop(t, "helm")
	web := project.Chart{Chart: "web"}

	w.chart("web", "web:{{ .Release.Name }}", "")
	w.require(web, "web:release-name", 1)
	w.chart("web", "web:{{ .Release.IsUpgrade }}", "")
	w.require(web, "?web:true web:false", 2)
	w.chart("web", "web:1 # {{ randAlpha 9 }}", "")
	w.require(web, "web:1", 2)

	w.chart("web", "web:{{ tpl .Values.tag . }}", "")
	web.InlineValues = []string{`tag: '{{ get .Release (print "Is" "Upgrade") }}'`}
	w.require(web, "?web:true web:false", 2)
}

func TestTheCacheKeepsTheOutputSealed(t *testing.T) {
	w := newWorkshop(t, "helm")
	w.helm.OpenCache = func(ctx context.Context) (*cache.Cache, error) { return cache.Open(ctx, "cache") }
	w.chart("web", `web:{{ .Values.tag }}{{ if .Release.IsUpgrade }}{{ fail "no" }}{{ end }}`, "")
	web := project.Chart{Chart: "web", InlineValues: []string{"tag: hunter2"}}

	w.require(web, "!Chart/web web:hunter2", 2)
	w.require(web, "!Chart/web web:hunter2", 0)
	stored, _ := filepath.Glob("cache/*/*/*")
	tags, _ := filepath.Glob("cache/*/*")
	for _, path := range slices.Concat(stored, tags) {
		data, _ := os.ReadFile(path)
		unpacked, _ := io.ReadAll(flate.NewReader(bytes.NewReader(data)))
		if bytes.Contains(append(data, unpacked...), []byte("hunter2")) {
			t.Errorf("%s shows a value", path)
		}
	}

	w.chart("web", "web:{{ .Values.tag }}-{{ .Release.Namespace }}", "")
	w.require(web, "web:hunter2-default", 1)
	web.InlineValues = []string{"tag: b"}
	w.require(web, "web:b-default", 1)
	web.Namespace = "n"
	w.require(web, "web:b-n", 1)
	web.HelmFlags = []string{"--set=tag=c"}
	w.require(web, "web:c-n", 1)
	lab.Write(t, filepath.Join(filepath.Dir(w.log), "helm"), lab.Read(t, filepath.Dir(w.log)+"/helm")+"# newer\n")
	w.require(web, "web:c-n", 1)

	web.HelmFlags = []string{"--set-file=tag=file"}
	for _, tag := range []string{"d", "e"} {
		lab.Write(t, "file", tag)
		w.require(web, "web:"+tag+"-n", 2)
	}
}

func TestADirectoryHasTheFilesThatHelmLoads(t *testing.T) {
	eachHelm(t, func(w *workshop) {
		w.chart("web", "web:1", "")
		for _, name := range strings.Fields("a.bak d/a.bak top d/top d/ci e/ci/f d/x.y e/d/x.y templates/.swp .dot") {
			lab.Write(w, "web/"+name, "")
		}
		lab.Write(w, "shared/file", "")
		lab.Check(w, os.Symlink("../shared", "web/link"))

		for _, rules := range []string{"# top\n *.bak \r\n/top\nci/\nd/*.y\n", "!*.yaml\n"} {
			lab.Write(w, "web/.helmignore", rules)
			own, err := new(dirReader).read("web")
			helms, errHelm := (&Chart{Dirs: []string{"web"}}).Files(w.Context())
			lab.Check(w, errors.Join(err, errHelm))
			if !slices.Equal(namesOf(own), namesOf(helms)) {
				w.Errorf("%q: got %q, helm has %q", rules, namesOf(own), namesOf(helms))
			}
		}
	})
}

func namesOf(files []input.File) (names []string) {
	for _, file := range files {
		names = append(names, file.Name)
	}
	return slices.Sorted(slices.Values(names))
}

func TestMissingDependenciesAreAdded(t *testing.T) {
	eachHelm(t, func(w *workshop) {
		w.chart("web", "web:1", `dependencies:
- {name: near, version: 1.x, repository: file://../near}
- {name: near, version: 1.x, repository: file://../near, alias: twin}
- {name: near, version: 1.x, repository: file://../near, alias: unused, condition: unused.enabled}
- {name: vendored, version: 1.0.0, repository: "@private"}`)
		lab.Write(w, "web/values.yaml", "unused: {enabled: false}")
		w.chart("web/charts/vendored", "vendored:1", "")
		w.chart("near", "{{ .Chart.Name }}:1", "")
		lab.Write(w, "near/requirements.yaml", "dependencies: [{name: far, version: ^1, repository: 'oci://a.io/c/'}]")
		lab.Write(w, "near/requirements.lock",
			"dependencies: [{name: far, version: 1.0.0, repository: 'oci://a.io/c/'}]")
		w.chart("far", "far:1", "")

		w.helm.FetchFound = func(_ context.Context, want chart.Origin) ([]byte, error) {
			if want != (chart.Origin{Chart: "oci://a.io/c/far", Version: "1.0.0"}) {
				return nil, fmt.Errorf("%+v is asked for", want)
			}
			files, _ := new(dirReader).read("far")
			return archiveOfFiles(files)
		}
		w.require(project.Chart{Chart: "web"}, "far:1 near:1 twin:1 vendored:1 web:1", 1)

		if dirs, err := DependencyDirs(w.Context(), "web"); err != nil || !slices.Equal(dirs, []string{"near"}) {
			w.Errorf("got %q, %v", dirs, err)
		}
		if written, _ := filepath.Glob("*/charts/*"); len(written) != 1 {
			w.Errorf("the tree has %q", written)
		}
	})
}

func TestBadDependenciesAreRefused(t *testing.T) {
	w := newWorkshop(t, "helm")
	w.helm.Within = "tree"
	w.helm.FetchFound = func(context.Context, chart.Origin) ([]byte, error) { return nil, io.EOF }
	needs := func(name, repository string) string {
		return fmt.Sprintf("dependencies: [{name: %s, version: 1.0.0, repository: %q}]", name, repository)
	}

	w.chart("outside", "a:1", "")
	w.chart("tree/up", "a:1", needs("outside", "file://../../outside"))
	w.chart("tree/linked", "a:1", "")
	lab.Check(t, os.Symlink("../../outside/Chart.yaml", "tree/linked/link"))
	w.chart("tree/circle", "a:1", "")
	lab.Check(t, os.Symlink(".", "tree/circle/link"))
	w.chart("tree/alias", "a:1", needs("a", "@stable"))
	w.chart("tree/misnamed", "a:1", needs("a", "file://../alias"))
	w.chart("tree/ping", "a:1", needs("pong", "file://../pong"))
	w.chart("tree/pong", "a:1", needs("ping", "file://../ping"))
	for i := range maxDepth + 1 {
		w.chart(fmt.Sprint("tree/c", i), "a:1", needs(fmt.Sprint("c", i+1), fmt.Sprint("file://../c", i+1)))
	}

	for dir, want := range map[string]string{
		"outside": ErrOutside.Error(), "tree/up": ErrOutside.Error(), "tree/linked": ErrOutside.Error(),
		"tree/circle": "symbolic links", "tree/alias": "is an alias", "tree/misnamed": "alias-1.0.0",
		"tree/ping": "depends on itself", "tree/c0": "over 10 levels",
	} {
		_, err := w.helm.Render(t.Context(), project.Chart{Chart: dir}, Kept{})
		if !strings.Contains(fmt.Sprint(err), want) || errors.Is(err, ErrOutside) != (want == ErrOutside.Error()) {
			t.Errorf("%s: got %v, want %q", dir, err, want)
		}
	}
}

func TestTheAnnotationGivesOptionalImages(t *testing.T) {
	eachHelm(t, func(w *workshop) {
		const annotation = "annotations:\n  helm.sh/images: |\n"
		w.chart("web", "web:{{ .Values.tag }}", "dependencies: [{name: db, version: 1.0.0, condition: db.enabled}]")
		w.chart("web/charts/db", "db:2", annotation+`
    - {name: new, image: "a.io/db:2"}
    - {name: old, image: "a.io/db:1"}
    - {name: backup, image: "a.io/backup:1", condition: "absent, backup.enabled"}`)
		lab.Write(w, "web/charts/db/values.yaml", "backup: {enabled: false}")
		web := project.Chart{Chart: "web", InlineValues: []string{"tag: own"}}
		w.require(web, "?db:1 db:2 web:own", 1)

		lab.Write(w, "web/Chart.yaml", lab.Read(w, "web/Chart.yaml")+"\n"+annotation+`
    - {name: web, image: "a.io/web:1"}
    - {name: worker, image: "a.io/worker:1", condition: unset}`)
		web.HelmFlags = []string{"--set=db.backup.enabled=true"}
		w.require(web, "?backup:1 ?db:1 ?worker:1 db:2 web:own", 1)

		lab.Write(w, "web/Chart.yaml", lab.Read(w, "web/Chart.yaml")+"\n    - {image: '${IMAGE}'}")
		web.HelmFlags = []string{"--set=db.enabled=false"}
		w.require(web, "!Chart/web ?worker:1 web:own", 1)
	})
}
