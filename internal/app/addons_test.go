package app

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

const (
	operator = "example.com/operator:1"
	helper   = "example.com/helper:1"
)

// withOperator is a request for an operator that names images in its arguments.
func (w *world) withOperator(images []string, more ...string) PlanOptions {
	w.upstream.Add(w, ocitest.Spec{Name: operator})
	w.write("operator.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: op}, spec: {containers: [{image: '"+operator+
		"', args: ['--image="+strings.Join(images, "', '--image=")+"']}]}}")
	return w.request(kubernetes, append(more, "manifests: operator.yaml")...)
}

func (w *world) loadBundle() {
	w.Helper()
	_, err := w.app.Load(w.Context(), LoadOptions{Paths: []string{bundle.DefaultName}})
	w.check(err)
}

// doubtsOf checks the host, and returns the messages that keep it from being proved.
func (w *world) doubtsOf(o VerdictOptions) string {
	w.Helper()
	verdict, err := w.app.Check(w.Context(), CheckOptions{VerdictOptions: o})
	w.check(err)

	var messages []string
	for _, f := range verdict.Findings {
		if f.Unproven || f.Severity == finding.Error {
			messages = append(messages, f.Message)
		}
	}
	return strings.Join(messages, "\n")
}

func (w *world) wantDoubt(o VerdictOptions, want string) {
	w.Helper()
	if got := w.doubtsOf(o); !strings.Contains(got, want) || (want == "" && got != "") {
		w.Errorf("the check says %q, want %q", got, want)
	}
}

var ofBundle = VerdictOptions{Bundles: []string{bundle.DefaultName}}

func TestCoverIsPackedPinnedAndChecked(t *testing.T) {
	w := newWorld(t)
	w.upstream.Add(w, ocitest.Spec{Name: helper})

	w.pack(PackOptions{PlanOptions: w.withOperator([]string{helper}, "exclude: '*helper*'")})
	w.loadBundle()
	w.wantDoubt(ofBundle, "")

	request := w.withOperator([]string{helper, "example.com/absent:1"}, "accept: example.com/absent")
	packed := w.pack(PackOptions{PlanOptions: request})
	absent := lock.LeftOut{Name: "example.com/absent:1", Why: "not found"}
	if !slices.Equal(packed.Lock.LeftOut, []lock.LeftOut{absent}) {
		t.Errorf("left out %v", packed.Lock.LeftOut)
	}
	w.wantDoubt(ofBundle, "does not show these optional images: "+helper)
	w.wantDoubt(VerdictOptions{Bundles: []string{bundle.DefaultName},
		PlanOptions: w.options("exclude: example.com/h*")}, "")

	w.loadBundle()
	w.wantDoubt(ofBundle, "")
	stored, err := w.runtime.Lookup(t.Context(), helper)
	if err != nil || stored.Pin != node.Pinned {
		t.Errorf("got %+v, %v", stored, err)
	}
}

func TestPreflightWantsTheCoverOfTheFilesBesideABundle(t *testing.T) {
	w := newWorld(t)
	w.withOperator([]string{helper})
	w.pack(PackOptions{PlanOptions: w.request(kubernetes, "image: '"+operator+"'")})
	w.loadBundle()

	options := PreflightOptions{VerdictOptions: ofBundle, Paths: []string{"operator.yaml"}}
	verdict, err := w.app.Preflight(t.Context(), options)
	w.check(err)

	isAboutHelper := func(f finding.Finding) bool { return f.Unproven && strings.Contains(f.Message, helper) }
	if !slices.ContainsFunc(verdict.Findings, isAboutHelper) {
		t.Errorf("got %+v", verdict.Findings)
	}
}

func TestAHostThatGivesNoAnswerIsADoubtAndIsAskedAgain(t *testing.T) {
	const quiet = "quiet.test/helper:1"

	for name, handler := range map[string]http.HandlerFunc{
		"silent": func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() },
		"silent after its greeting": func(_ http.ResponseWriter, req *http.Request) {
			if req.URL.Path != "/v2/" {
				<-req.Context().Done()
			}
		},
		"broken":      func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) },
		"no registry": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("<html>")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			server := httptest.NewServer(handler)
			defer server.Close()

			request := w.withOperator([]string{quiet})
			request.Registry.Stall = 2 * time.Second
			request.Registry.Mirrors = append(request.Registry.Mirrors, "quiet.test="+server.URL)
			_, err := w.app.Lock(t.Context(), LockOptions{PlanOptions: request})
			w.check(err)

			w.pack(PackOptions{PlanOptions: request})
			w.loadBundle()
			w.wantDoubt(ofBundle, quiet+" ("+lock.NoAnswer+")")

			w.upstream.Add(w, ocitest.Spec{Name: quiet})
			request.Registry.Mirrors = append(request.Registry.Mirrors, "quiet.test="+w.upstream.URL)
			w.pack(PackOptions{PlanOptions: request})
			w.loadBundle()
			w.wantDoubt(ofBundle, "")
		})
	}
}

func TestAPrivateCoverImageIsADoubt(t *testing.T) {
	const private = "private.test/helper:1"

	w := newWorld(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Basic realm="private"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()

	request := w.withOperator([]string{private, "just-a-word"})
	request.Registry.Mirrors = append(request.Registry.Mirrors, "private.test="+server.URL, "docker.io="+server.URL)
	if doubts := w.pack(PackOptions{PlanOptions: request}).Lock.Doubts; len(doubts) != 1 {
		t.Errorf("got the doubts %+v", doubts)
	}

	w.loadBundle()
	w.wantDoubt(ofBundle, private+" ("+lock.Refused+")")
}

func TestAStatedNameThatItsRegistryLacksIsADoubt(t *testing.T) {
	const stated, guessed = "example.com/engine:1", "example.com/untagged"

	w := newWorld(t)
	packed := w.pack(PackOptions{PlanOptions: w.withOperator([]string{stated, guessed})}).Lock
	if len(packed.LeftOut) != 2 || len(packed.Doubts) != 1 || packed.Doubts[0].Subject != stated {
		t.Errorf("left out %v, with the doubts %+v", packed.LeftOut, packed.Doubts)
	}
	w.wantOnConsole("give --accept " + stated)

	w.loadBundle()
	w.wantDoubt(ofBundle, stated+" (not found)")
}

func TestDoubtsCrossTheGap(t *testing.T) {
	const (
		known   = "example.com/rabbitmq/cluster-operator:2.12.0"
		unknown = "example.com/rabbitmq/cluster-operator:9.9.9"
		broker  = "example.com/rabbitmq:9"
	)

	for _, test := range []struct{ name, operator, more, want string }{
		{"an unknown release", unknown, "role: worker", "op.yaml: rabbitmq-cluster-operator 9.9.9 starts images"},
		{"its list is given", unknown, "image: '" + broker + "'", ""},
		{"a compiled-in image that the registry lacks", known, "role: worker", "management (not found)"},
		{"no cover", known, "no-cover: true", "--no-cover leaves out"},
		{"excluded", known, "exclude: rabbitmq", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			w := newWorld(t)
			w.upstream.Add(w, ocitest.Spec{Name: test.operator})
			w.upstream.Add(w, ocitest.Spec{Name: broker})
			w.write("op.yaml", "{apiVersion: v1, kind: Pod, spec: {containers: [{image: '"+test.operator+"'}]}}")

			w.pack(PackOptions{PlanOptions: w.request(kubernetes, "manifests: op.yaml", test.more)})
			w.loadBundle()
			w.wantDoubt(ofBundle, test.want)
			w.wantOnConsole(strings.TrimPrefix(test.want, "op.yaml: "))
		})
	}
}

func TestAnImageForOneArchitecture(t *testing.T) {
	const gpu = "example.com/gpu:1"
	w := newWorld(t)
	w.upstream.Add(w, ocitest.Spec{Name: gpu, Arches: []string{"arm64"}})
	request := func(more string) PackOptions {
		keys := "k8s: v1.34.3, arch: [amd64, arm64], sandbox-image: '" + sandbox + "', image: '" + gpu + "'" + more
		return PackOptions{PlanOptions: w.options(keys), Output: bundle.DefaultName}
	}

	_, err := w.app.Pack(t.Context(), request(""))
	if hints := strings.Join(hint.Of(err), "\n"); !strings.Contains(hints, "--image-arch 'example.com/gpu=arm64'") {
		t.Errorf("got %v, with the hints %q", err, hints)
	}

	w.pack(request(", image-arch: 'example.com/gpu=arm64'"))
	w.loadBundle()
	w.wantDoubt(ofBundle, "")
}

func TestImageArchNeverExcusesKubernetesOwnImages(t *testing.T) {
	w := newWorld(t)
	keys := "k8s: v1.34.3, arch: [amd64, arm64], sandbox-image: '" + sandbox + "', image-arch: '*=arm64'"
	w.pack(PackOptions{PlanOptions: w.options(keys)})

	_, err := w.app.Load(t.Context(), LoadOptions{Paths: []string{bundle.DefaultName}})
	if !hint.IsNo(err) {
		t.Errorf("the load gave %v", err)
	}
	w.wantDoubt(ofBundle, apiServer+" is missing")
}

func TestFromUpstreamKeepsTheInsideNames(t *testing.T) {
	w := newWorld(t)
	inside := registrytest.Start(t)
	request := func(more ...string) PlanOptions {
		o := w.request(kubernetes, append(more, "image-repository: inside.test/k8s")...)
		o.Registry.Mirrors = append(o.Registry.Mirrors, "inside.test="+inside.URL)
		return o
	}

	_, err := w.app.Lock(t.Context(), LockOptions{PlanOptions: request()})
	if hints := strings.Join(hint.Of(err), "\n"); !strings.Contains(hints, "--from-upstream") {
		t.Errorf("got %v, with the hints %q", err, hints)
	}
	asked := len(inside.Requests())

	_, err = w.app.Lock(t.Context(), LockOptions{PlanOptions: request("from-upstream: true")})
	w.check(err)

	// The lock alone, with an empty cache, knows where to go.
	fromLock := PlanOptions{Registry: request().Registry}
	fromLock.Registry.CacheDir = "empty"
	packed := w.pack(PackOptions{PlanOptions: fromLock})
	_, err = w.app.CheckLock(t.Context(), fromLock)
	w.check(err)

	if _, found := packed.Lock.Find("inside.test/k8s/coredns:v1.12.1"); !found || len(inside.Requests()) > asked {
		t.Errorf("got %+v, and the requests %q", packed.Lock.Images, inside.Requests()[asked:])
	}
}

func TestTheProjectsMirrorIsUsedAndNotLocked(t *testing.T) {
	w := newWorld(t)
	w.write("imgprep.yaml", "k8s: v1.34.3\nsandbox-image: "+sandbox+"\nmirror: {registry.k8s.io: '"+w.upstream.URL+"'}")

	options := w.options("")
	options.Registry.Mirrors = nil
	_, err := w.app.Lock(t.Context(), LockOptions{PlanOptions: options})
	w.check(err)

	if text := w.read("imgprep.lock"); strings.Contains(text, w.upstream.Host) || !strings.Contains(text, apiServer) {
		t.Errorf("the lock is\n%s", text)
	}
}
