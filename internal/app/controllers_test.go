package app

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/embedded/embeddedtest"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const (
	widgetOperator = "example.com/acme/operator:1.0"
	widgetAgent    = "example.com/acme/agent:1.0"
	widgetCache    = "docker.io/library/redis:7.2"
	widgetAbsent   = "example.com/acme/absent:1.0"
)

// widgetWorld has a project with an unknown controller, whose image names two images and one that does not exist.
type widgetWorld struct{ *world }

func newWidgetWorld(t *testing.T) widgetWorld {
	w := widgetWorld{newWorld(t)}
	w.upstream.Add(w, ocitest.Spec{Name: widgetAgent})
	w.upstream.Add(w, ocitest.Spec{Name: widgetCache})
	w.release(widgetOperator, widgetAgent, "redis:7.2", widgetAbsent)
	w.project()
	return w
}

// release publishes a controller that names the images, and puts it in the manifest.
func (w widgetWorld) release(image string, names ...string) {
	pods := embeddedtest.File{Name: "pods.yaml", Content: "image: " + strings.Join(names, "\nimage: ")}
	w.upstream.Add(w, ocitest.Spec{
		Name: image, Archives: func(string) [][]byte { return [][]byte{embeddedtest.Layer(w, pods)} },
	})
	w.write("operator.yaml", `
apiVersion: apps/v1
kind: Deployment
metadata: {name: operator, namespace: acme}
spec: {template: {spec: {serviceAccountName: operator, containers: [{name: main, image: "`+image+`"}]}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operator}
roleRef: {kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: operator, namespace: acme}]
`)
}

func (w widgetWorld) project(more ...string) {
	w.write("imgprep.yaml", "addons-only: true\narch: [amd64, arm64]\nmanifests: [operator.yaml]\n"+
		strings.Join(more, "\n"))
}

func (w widgetWorld) relock(keep bool) *lock.Lock {
	w.Helper()
	_, err := w.app.Lock(w.Context(), LockOptions{PlanOptions: w.options(""), Keep: keep})
	w.check(err)
	l, err := lock.Read(w.app.Files, lock.FileName)
	w.check(err)
	return l
}

func (w widgetWorld) wantImages(l *lock.Lock, want ...string) {
	w.Helper()
	var got []string
	for _, entry := range l.Images {
		got = append(got, entry.Name)
	}
	if !slices.Equal(got, want) {
		w.Errorf("got %q, want %q\n%s", got, want, w.stderr.String())
	}
}

func (w widgetWorld) requestsFor(part string) int {
	return len(slices.DeleteFunc(w.upstream.Requests(), func(r string) bool { return !strings.Contains(r, part) }))
}

func TestControllersImagesAreLocked(t *testing.T) {
	w := newWidgetWorld(t)
	l := w.relock(false)
	w.wantImages(l, widgetCache, widgetAgent, widgetOperator)

	found := []lock.Found{{Name: widgetAgent, Where: "/pods.yaml"}, {Name: "redis:7.2", Where: "/pods.yaml"}}
	if !slices.Equal(l.Controllers[0].Found, found) || l.Images[0].Required || l.Images[0].Spellings[0] != "redis:7.2" {
		t.Errorf("got %+v, %+v", l.Controllers, l.Images[0])
	}
	if len(l.Doubts) != 1 || l.Doubts[0].Subject != widgetOperator {
		t.Errorf("want only the controller's doubt, got %+v", l.Doubts)
	}
	if said := w.stderr.String() + w.read(lock.FileName); strings.Contains(said, "absent") {
		t.Errorf("a wrong guess shows:\n%s", said)
	}

	blobs := w.requestsFor("operator/blobs")
	_, err := w.app.CheckLock(w.Context(), w.options(""))
	w.check(err)
	w.wantImages(w.pack(PackOptions{PlanOptions: w.options("")}).Lock, widgetCache, widgetAgent, widgetOperator)
	listed, err := w.app.List(w.Context(), w.options(""))
	w.check(err)
	if len(listed.Images) != 3 || w.requestsFor("operator/blobs") != blobs || w.requestsFor("absent") != 1 {
		t.Errorf("listed %v, after %q", listed.Images, w.upstream.Requests())
	}
	if strings.Contains(w.stderr.String(), "lock --keep") {
		t.Errorf("the lock looks behind:\n%s", w.stderr.String())
	}
}

func TestControllersImagesAreKeptWithoutReading(t *testing.T) {
	w := newWidgetWorld(t)
	w.relock(false)
	before := w.read(lock.FileName)

	w.check(os.RemoveAll("cache"))
	w.release(widgetOperator, widgetAgent)
	if w.relock(true); w.read(lock.FileName) != before || w.requestsFor("absent") != 1 {
		t.Errorf("the lock changed to:\n%s", w.read(lock.FileName))
	}
	w.wantImages(w.relock(false), widgetAgent, widgetOperator)
}

func TestControllersImagesGoWithIt(t *testing.T) {
	const next = "example.com/acme/operator:2.0"
	w := newWidgetWorld(t)
	w.relock(false)
	w.release(next, "redis:7.2")

	_, err := w.app.Pack(w.Context(), PackOptions{PlanOptions: w.options(""), Output: bundle.DefaultName})
	w.wantFailedCheck(err, "no longer matches")
	w.wantImages(w.relock(true), widgetCache, next)
}

func TestControllersImagesPackTheSameOffline(t *testing.T) {
	w := newWidgetWorld(t)
	w.pack(PackOptions{PlanOptions: w.options("")})
	offline := w.options("")
	offline.Registry.Offline = true
	w.wantImages(w.pack(PackOptions{PlanOptions: offline, Output: "offline.tar"}).Lock,
		widgetCache, widgetAgent, widgetOperator)
	if w.read("offline.tar") != w.read(bundle.DefaultName) {
		t.Error("the bundles differ")
	}
}

func TestControllersImagesAreDemanded(t *testing.T) {
	w := newWidgetWorld(t)
	w.project("accept: [Deployment/operator]")
	w.relock(false)
	w.pack(PackOptions{PlanOptions: w.options("")})

	for _, o := range []VerdictOptions{{PlanOptions: w.options("")}, {Bundles: []string{bundle.DefaultName}}} {
		verdict := w.verdict(CheckOptions{VerdictOptions: o})
		lacksAgent := func(f finding.Finding) bool { return strings.Contains(f.Message, widgetAgent) }
		if !slices.ContainsFunc(verdict.Findings, lacksAgent) || verdict.OK {
			t.Errorf("with the bundle %q: got %+v", o.Bundles, verdict)
		}
	}
}

func TestControllersImagesObeyTheRequest(t *testing.T) {
	w := newWidgetWorld(t)
	w.project("exclude: [redis]", "image-arch: ['*/agent=arm64']")
	l := w.relock(false)
	w.wantImages(l, widgetAgent, widgetOperator)
	callsPatternUnused := strings.Contains(w.stderr.String(), "matches no")
	if len(l.Images[0].Platforms) != 1 || w.requestsFor("redis") > 0 || callsPatternUnused {
		t.Errorf("got %+v\n%s", l.Images[0], w.stderr.String())
	}

	w.project()
	w.wantImages(w.relock(true), widgetCache, widgetAgent, widgetOperator)

	w.project("no-cover: true")
	w.wantImages(w.relock(true), widgetOperator)
	w.wantOnConsole("--no-cover leaves out what the add-ons may start: " + widgetAgent)
}

func TestUnreadableControllerKeepsItsImages(t *testing.T) {
	w := newWidgetWorld(t)
	w.relock(false)
	layer := w.upstream.Add(w, ocitest.Spec{Name: widgetOperator, Layers: []string{"moved"}}).Variants[0].Layers[0]
	w.upstream.SetFault(registrytest.Refusing(layer.Digest.Hex, http.StatusNotFound))

	l := w.relock(false)
	w.wantOnConsole("cannot read all of " + widgetOperator)
	w.wantImages(l, widgetCache, widgetAgent, widgetOperator)
	if !l.Controllers[0].Partial || len(l.Doubts) != 1 {
		t.Errorf("got %+v, %+v", l.Controllers, l.Doubts)
	}

	w.upstream.SetFault(nil)
	w.pack(PackOptions{PlanOptions: w.options("")})
	w.wantOnConsole("`imgprep lock --keep` scans it")
	w.wantImages(w.relock(true), widgetOperator)
}

func TestUnansweredNameInControllerIsAskedAgain(t *testing.T) {
	w := newWidgetWorld(t)
	w.project("accept: [Deployment/operator]")
	w.upstream.SetFault(registrytest.Refusing("agent", http.StatusTeapot))
	if l := w.relock(false); len(l.Doubts) != 1 || l.Doubts[0].Subject != widgetAgent {
		t.Errorf("got %+v", l.Doubts)
	}

	w.upstream.SetFault(nil)
	w.wantImages(w.pack(PackOptions{PlanOptions: w.options("")}).Lock, widgetCache, widgetAgent, widgetOperator)
}

func TestControllerCannotNameAnotherHost(t *testing.T) {
	w := newWidgetWorld(t)
	other := registrytest.Start(t)
	w.release(widgetOperator, other.Host+"/secret:1.0")
	w.wantImages(w.relock(false), widgetOperator)
	w.wantOnConsole(other.Host + "/secret:1.0, whose registry is not contacted")
	if requests := other.Requests(); len(requests) > 0 {
		t.Errorf("it got %q", requests)
	}
}
