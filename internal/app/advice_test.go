package app

import (
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/ui/console"
)

const plainProject = "k8s: v1.34.3\narch: amd64\nsandbox-image: " + sandbox + "\n"

func TestWhatIsTrueOfMostRunsIsNotedOnlyWhenItIsNews(t *testing.T) {
	w := newWorld(t)
	w.write(project.FileName, plainProject)
	list := func() {
		_, err := w.app.List(t.Context(), w.options(""))
		w.check(err)
	}

	list()
	if said := w.stderr.String(); said != "" {
		t.Errorf("list says %s", said)
	}

	w.lock(LockOptions{PlanOptions: w.options("")})
	w.wantOnConsole("no network plugin")

	w.stderr.Reset()
	w.app.Console = console.New(&w.stderr) // The old one would not repeat itself anyway.
	list()
	w.pack(PackOptions{PlanOptions: w.options("")})
	if said := w.stderr.String(); strings.Contains(said, "note:") {
		t.Errorf("with a lock, list and pack say %s", said)
	}
}

func TestWarningsAndFixesKeepTheProjectsList(t *testing.T) {
	w := newWorld(t)
	w.write("pod.yaml", "{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: a}}\n---\n"+
		"{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: b}}")
	w.write(project.FileName, plainProject+"manifests: pod.yaml\naccept: HelmChart/a\n")
	const want = "give --accept HelmChart/a --accept HelmChart/b"

	_, err := w.app.List(t.Context(), w.options(""))
	w.check(err)
	w.wantOnConsole(want)

	var fixes string
	for _, f := range w.verdict(CheckOptions{VerdictOptions: VerdictOptions{PlanOptions: w.options("")}}).Findings {
		fixes += f.Fix + "\n"
	}
	if !strings.Contains(fixes, want) {
		t.Errorf("the fixes are:\n%s", fixes)
	}
}
