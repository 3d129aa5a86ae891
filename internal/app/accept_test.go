package app

import (
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const helmRelease = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}}"

func TestAnAcceptedDoubtIsKeptAndJudgesNothing(t *testing.T) {
	w := newWorld(t)
	w.write("web.yaml", helmRelease)

	request := w.request(kubernetes, "manifests: web.yaml", "accept: [HelmRelease/w*, Job/none]")
	l := w.pack(PackOptions{PlanOptions: request}).Lock
	if len(l.Doubts) > 0 || len(l.Accepted) != 1 || l.Accepted[0].Subject != "HelmRelease/web" {
		t.Errorf("got the doubts %+v, and accepted %+v", l.Doubts, l.Accepted)
	}
	w.wantOnConsole("--accept Job/none matches no warning")

	w.loadBundle()
	w.wantDoubt(ofBundle, "")

	again := VerdictOptions{Bundles: []string{bundle.DefaultName}, PlanOptions: w.options("manifests: web.yaml")}
	verdict, err := w.app.Preflight(t.Context(), PreflightOptions{VerdictOptions: again})
	w.check(err)
	if slices.ContainsFunc(verdict.Findings, func(f finding.Finding) bool { return f.Code == finding.PlanIncomplete }) {
		t.Errorf("preflight found it again: %+v", verdict.Findings)
	}
}

func TestADoubtCanBeAcceptedBehindTheGap(t *testing.T) {
	w := newWorld(t)
	w.write("web.yaml", helmRelease)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes, "manifests: web.yaml")})
	w.wantOnConsole("give --accept HelmRelease/web")

	load := LoadOptions{Paths: []string{bundle.DefaultName}, Strict: true}
	if _, err := w.app.Load(t.Context(), load); !hint.IsNo(err) {
		t.Errorf("the load gave %v", err)
	}
	load.Accept = []string{"HelmRelease/web"}
	_, err := w.app.Load(t.Context(), load)
	w.check(err)

	accepting := func(pattern string) VerdictOptions {
		return VerdictOptions{Bundles: []string{bundle.DefaultName}, PlanOptions: w.options("accept: " + pattern)}
	}
	w.wantDoubt(accepting("HelmRelease/other"), "HelmRelease/web")
	w.wantDoubt(accepting("HelmRelease/web"), "")
}

func TestAnErrorShowsTheDoubtsThatExplainIt(t *testing.T) {
	w := newWorld(t)
	w.write("web.yaml", helmRelease)

	_, err := w.app.List(t.Context(), w.options("addons-only: true, manifests: web.yaml"))
	if hints := strings.Join(hint.Of(err), "\n"); !strings.Contains(hints, "web.yaml: HelmRelease/web") {
		t.Errorf("got %v, with the hints %q", err, hints)
	}
}
