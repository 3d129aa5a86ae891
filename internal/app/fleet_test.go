package app

import (
	"bytes"
	"context"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/publish"
)

func TestPushAndItsDaemonSetAgreeOnTheNames(t *testing.T) {
	w := newWorld(t)
	agent := w.upstream.Add(t, ocitest.Spec{Name: "example.com/team/agent:1"})
	byDigest := "image: '" + agent.Ref.At(agent.Top.Digest.String()) + "'"
	w.pack(PackOptions{PlanOptions: w.request(kubernetes, byDigest, "image-arch: 'example.com/*=amd64'")})
	w.wantOnConsole("warning: after `imgprep push`: the bundle has only some platforms of example.com/team/agent@")
	inside := registrytest.Start(t)
	site := project.Site{Registry: inside.URL + "/k8s"}

	published, err := w.app.Push(t.Context(), PushOptions{
		Bundles:  []string{bundle.DefaultName},
		Site:     site,
		Registry: w.options("").Registry,
	})
	w.check(err)
	if _, found := inside.Get("k8s/coredns", "manifests/v1.12.1"); !found || len(published.Images) != 9 {
		t.Errorf("pushed %+v", published.Images)
	}
	w.wantOnConsole("warning: the bundle has only some platforms of example.com/team/agent@")

	objects, err := w.app.DaemonSet(t.Context(), DaemonSetOptions{Bundle: "bundle.tar", Site: site})
	w.check(err)
	for _, img := range published.Images {
		if !bytes.Contains(objects, []byte(img.As)) {
			t.Errorf("the DaemonSet lacks %s", img.As)
		}
	}

	objects, err = w.app.DaemonSet(t.Context(), DaemonSetOptions{Bundle: "bundle.tar"})
	if err != nil || !bytes.Contains(objects, []byte(apiServer)) {
		t.Errorf("without a registry, the images should keep their names: %v", err)
	}
}

func TestPushSendsNothingOfABadBundle(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	w.pipe(w.read(bundle.DefaultName))
	w.damage(bundle.DefaultName)
	inside := registrytest.Start(t)
	push := func(path, to string) error {
		options := PushOptions{Bundles: []string{path}, Registry: w.options("").Registry}
		options.Site.Registry = to
		_, err := w.app.Push(t.Context(), options)
		return err
	}

	w.wantFailedCheck(push(bundle.DefaultName, inside.URL), "does not match its digest")
	w.wantError(push("-", inside.URL), "push must read standard input more than once")
	w.wantError(push("absent.tar", "myregistry"), "a user name on Docker Hub")
	if requests := inside.Requests(); len(requests) > 0 {
		t.Errorf("the registry got %q", requests)
	}
}

func TestABundleCanBePackedAgainFromServe(t *testing.T) {
	w := newWorld(t)
	w.pack(PackOptions{PlanOptions: w.request(kubernetes)})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()

	listening := make(chan publish.Published, 1)
	ended := make(chan error, 1)
	go func() {
		ended <- w.app.Serve(ctx, ServeOptions{
			Bundles: []string{bundle.DefaultName},
			Listen:  "127.0.0.1:0",
			Listening: func(mirror publish.Published) error {
				listening <- mirror
				return nil
			},
		})
		close(listening)
	}()

	mirror, isListening := <-listening
	if !isListening {
		t.Fatal(<-ended)
	}
	again := PackOptions{PlanOptions: w.request(kubernetes), Output: "again.tar"}
	again.Registry.CacheDir = "empty-cache"
	again.Registry.Mirrors = []string{"registry.k8s.io=" + mirror.Registry}
	w.pack(again)

	stop()
	w.check(<-ended)
	if w.read("again.tar") != w.read(bundle.DefaultName) {
		t.Error("the bundles differ")
	}
}
