package app

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// pushTo pushes bundle.tar. With no registry in o, it is the project file's.
func (w *world) pushTo(o PushOptions) (*publish.Published, error) {
	o.Bundles, o.Registry = []string{bundle.DefaultName}, w.options("").Registry
	return w.app.Push(w.Context(), o)
}

// startSite names a new registry in the project file.
func (w *world) startSite(moreKeys string) *registrytest.Registry {
	inside := registrytest.Start(w)
	w.write(project.FileName, "{addons-only: true, arch: amd64, registry: '"+inside.URL+"/site', "+moreKeys+"}")
	return inside
}

func (w *world) checkSite() []finding.Finding {
	w.Helper()
	options := VerdictOptions{PlanOptions: w.options(""), Bundles: []string{bundle.DefaultName}}
	v, err := w.app.Check(w.Context(), CheckOptions{VerdictOptions: options, Pushed: true})
	w.check(err)
	return v.Findings
}

func (w *world) wantInRegistry(r *registrytest.Registry, repository, reference string) {
	w.Helper()
	if _, found := r.Get(repository, "manifests/"+reference); !found {
		w.Errorf("%s lacks %s", repository, reference)
	}
}

func TestAnIndexThatIsNamedByDigestIsPushedWholeAndTagged(t *testing.T) {
	w := newWorld(t)
	digest := w.upstream.Add(t, ocitest.Spec{Name: "example.com/team/agent:1"}).Top.Digest
	inside := w.startSite("image: 'example.com/team/agent@" + digest.String() + "'")

	w.pack(PackOptions{PlanOptions: w.options("")})
	w.wantOnConsole("every platform is packed, which adds")
	_, err := w.pushTo(PushOptions{})
	w.check(err)

	w.wantInRegistry(inside, "site/team/agent", digest.String())
	w.wantInRegistry(inside, "site/team/agent", "digest-"+digest.Hex)
	if found := w.checkSite(); len(found) > 0 || strings.Contains(w.stderr.String(), "warning") {
		t.Errorf("got %+v, and %s", found, &w.stderr)
	}
}

func TestAnOptionalSandboxImageIsNeverWhole(t *testing.T) {
	w := newWorld(t)
	l := w.pack(PackOptions{PlanOptions: w.options("k8s: " + kubernetes + ", arch: all")}).Lock

	optional, _ := l.Find(sandbox)
	required, _ := l.Find(proxy)
	if !optional.HasDigest() || optional.WholeIndex || !required.WholeIndex {
		t.Errorf("got %+v and %+v", optional, required)
	}
}

func TestEachUpstreamGoesToItsOwnPath(t *testing.T) {
	w := newWorld(t)
	w.upstream.Add(t, ocitest.Spec{Name: "example.com/team/app:1"})
	w.upstream.Add(t, ocitest.Spec{Name: "docker.io/library/app:1"})
	inside := w.startSite("image: ['example.com/team/app:1', 'app:1'], registry-path: {docker.io: hub}, " +
		"runtime: containerd@2.1")

	w.pack(PackOptions{PlanOptions: w.options("")})
	published, err := w.pushTo(PushOptions{SettingsDir: "nodes"})
	w.check(err)

	w.wantInRegistry(inside, "site/team/app", "1")
	w.wantInRegistry(inside, "site/hub/library/app", "1")
	hosts := w.read("nodes/etc/containerd/certs.d/docker.io/hosts.toml")
	if !strings.Contains(hosts, inside.URL+`/v2/site/hub"`) || len(published.Files) != 3 || len(w.checkSite()) > 0 {
		t.Errorf("got %q, and %s", published.Files, hosts)
	}

	// The project's paths also hold when its registry is typed.
	typed, err := w.pushTo(PushOptions{Site: project.Site{Registry: inside.URL + "/site"}})
	if w.check(err); !slices.Equal(typed.Repositories, published.Repositories) {
		t.Errorf("got %q", typed.Repositories)
	}

	_, err = w.pushTo(PushOptions{Site: project.Site{Registry: inside.URL + "/other"}, SettingsDir: "nodes"})
	w.wantError(err, "points its host at another registry")
	if _, found := inside.Get("other/team/app", "manifests/1"); found {
		t.Error("a refused push wrote")
	}

	w.write(published.Files[0], "the user's own")
	_, err = w.pushTo(PushOptions{SettingsDir: "nodes"})
	w.wantError(err, "imgprep did not write it")
}

func TestANameThatIsTheSitesIsKept(t *testing.T) {
	to, err := publish.NewDestination("harbor.example/quay", false, nil)
	if got := to.AddOnName(lock.Entry{Name: "harbor.example/quay/team/app:1"}); err != nil ||
		got != "harbor.example/quay/team/app:1" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestLockForeseesNamesThatWouldCollide(t *testing.T) {
	w := newWorld(t)
	w.upstream.Add(t, ocitest.Spec{Name: "example.com/team/a:1"})
	other := registrytest.Start(t)
	other.Add(t, ocitest.Spec{Name: other.Host + "/team/a:1"})

	w.lockAndDiff(LockOptions{PlanOptions: w.addOns("image: ['example.com/team/a:1', '" + other.Host + "/team/a:1']")})
	w.wantOnConsole("`imgprep push` will need --keep-paths")
}

func TestARegistryThatWithholdsOrEmptiesAnImageIsNotOK(t *testing.T) {
	w := newWorld(t)
	layer := w.upstream.Add(t, ocitest.Spec{Name: "example.com/a:1"}).Variants[0].Layers[0].Digest
	inside := w.startSite("image: 'example.com/a:1'")
	w.pack(PackOptions{PlanOptions: w.options("")})

	// Harbor answers so for each manifest that it has, under a policy of scans or signatures.
	inside.SetFault(func(rw http.ResponseWriter, req *http.Request, next http.Handler) {
		answer := httptest.NewRecorder()
		if req.Method != http.MethodPut && strings.Contains(req.URL.Path, "/manifests/") {
			if next.ServeHTTP(answer, req); answer.Code == http.StatusOK {
				rw.WriteHeader(http.StatusPreconditionFailed)
				return
			}
		}
		next.ServeHTTP(rw, req)
	})
	for range 2 {
		_, err := w.pushTo(PushOptions{})
		w.check(err)
	}
	if found := w.checkSite(); len(found) != 1 || !strings.Contains(found[0].Fix, "deployment security") {
		t.Errorf("got %+v", found)
	}

	inside.SetFault(registrytest.Answering(layer.Hex, func(rw http.ResponseWriter, _ *http.Request) {
		rw.Header().Set("Content-Length", "0")
	}))
	if found := w.checkSite(); len(found) != 1 || found[0].Code != finding.ImageMissing {
		t.Errorf("got %+v", found)
	}
	_, err := w.pushTo(PushOptions{})
	w.wantHint(err, "delete the blob "+layer.String())
}

func TestATagWithTwoBundlesArchitecturesIsNoDrift(t *testing.T) {
	w := newWorld(t)
	w.upstream.Add(t, ocitest.Spec{Name: "example.com/a:1"})
	inside := w.startSite("image: 'example.com/a:1'")
	for _, arch := range []string{"arm64", "amd64"} {
		w.pack(PackOptions{PlanOptions: w.options("arch: " + arch)})
		_, err := w.pushTo(PushOptions{})
		w.check(err)
	}

	merged, _ := inside.Get("site/a", "manifests/1")
	for digest, isDrift := range map[v1.Hash]bool{oci.Sum(merged): false, oci.Sum(nil): true} {
		w.write("node.json", `{"kind": "Node", "apiVersion": "v1", "metadata": {"name": "n"}, "status": {`+
			`"nodeInfo": {"architecture": "amd64", "containerRuntimeVersion": "containerd://2.1.4"}, `+
			`"images": [{"names": ["example.com/a@`+digest.String()+`", "example.com/a:1"]}]}}`)
		options := VerdictOptions{PlanOptions: w.options(""), Bundles: []string{bundle.DefaultName}}
		v, err := w.app.Check(t.Context(), CheckOptions{
			VerdictOptions: options, From: []string{"node.json"}, OnDemand: true,
		})
		w.check(err)

		differs := func(f finding.Finding) bool { return f.Code == finding.DigestDiffers }
		if slices.ContainsFunc(v.Findings, differs) != isDrift {
			t.Errorf("%s gives %+v", digest, v.Findings)
		}
	}
}

func TestTwoDigestsOfOneTagArePushed(t *testing.T) {
	w := newWorld(t)
	old := w.upstream.Add(t, ocitest.Spec{Name: "example.com/a:1", Layers: []string{"old"}}).Top.Digest
	w.upstream.Add(t, ocitest.Spec{Name: "example.com/a:1"})
	inside := w.startSite("image: ['example.com/a:1', 'example.com/a:1@" + old.String() + "']")

	w.pack(PackOptions{PlanOptions: w.options("")})
	_, err := w.pushTo(PushOptions{})
	w.check(err)
	w.wantInRegistry(inside, "site/a", old.String())
	if found := w.checkSite(); len(found) > 0 {
		t.Errorf("got %+v", found)
	}
}

func TestAConfigOutranksTheProjectsRegistry(t *testing.T) {
	w := newWorld(t)
	w.write("k.yaml", "{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, kubernetesVersion: v1.34.3}")
	w.write(project.FileName, "{config: k.yaml, arch: amd64, sandbox-image: '"+sandbox+"', registry: site.example/k8s}")
	w.pack(PackOptions{PlanOptions: w.options("")})
	w.wantOnConsole("kubeadm will not ask for its images where")

	loaded, err := w.app.Load(t.Context(), LoadOptions{
		Paths: []string{bundle.DefaultName}, Pull: true, DryRun: true,
	})
	w.check(err)
	if !slices.ContainsFunc(loaded.Images, func(img load.Outcome) bool { return img.Name == apiServer }) {
		t.Errorf("got %+v", loaded.Images)
	}
}

func TestPushFillsTheRepositoryThatItPrints(t *testing.T) {
	w := newWorld(t)
	inside := registrytest.Start(t)
	request := w.options("k8s: v1.34.3, from-upstream: true, image-repository: '" + inside.Host + "/f/k8s'")
	w.pack(PackOptions{PlanOptions: request})

	_, err := w.pushTo(PushOptions{Site: project.Site{Registry: inside.URL + "/f"}})
	w.check(err)
	w.wantInRegistry(inside, "f/kube-proxy", kubernetes)
	w.wantInRegistry(inside, "f/k8s/kube-proxy", kubernetes)
}
