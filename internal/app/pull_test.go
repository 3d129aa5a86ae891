package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/node/runtime/detect"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// pullingRuntime has one mirror.
type pullingRuntime struct {
	*runtimetest.Memory
	mirror *registrytest.Registry
	// proxy leads to the internet.
	proxy string
	// ids has the images that a pull gets, wherever from.
	ids map[string]string
}

func (r *pullingRuntime) PullWith(_ context.Context, spelling string, _ kubelet.Login) error {
	id, isPulled := r.ids[spelling]
	if !isPulled {
		return errors.New("no such host")
	}
	r.AddImage(node.StoredImage{ID: id, Names: []string{spelling}, Arch: "amd64"})
	return nil
}

func (r *pullingRuntime) RouteTo(_ context.Context, name ref.Name) runtime.Route {
	mirror := runtime.Endpoint{URL: r.mirror.URL + "/v2/" + name.Path(), Source: "hosts.toml"}
	return runtime.Route{
		Mirrors: []runtime.Endpoint{mirror}, IsKnown: true, Environment: map[string]string{"HTTP_PROXY": r.proxy},
		Origin: runtime.Endpoint{URL: "http://" + name.Host() + "/v2/" + name.Path()},
	}
}

func (*pullingRuntime) Keep(context.Context, []runtime.Pulled) error { return nil }

func TestOnlyAPullFromInsideProvesAnImage(t *testing.T) {
	const (
		host = "203.0.113.5" // It is asked only through the proxy, on loopback.
		name = host + "/app:1"
		pod  = "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {%scontainers: [{image: '" + name + "'}]}}"
	)

	for title, test := range map[string]struct {
		pulls, isOther, isOnline, isThere bool
		status                            int
		spec, says                        string
		answer                            verdict.Answer
	}{
		"sound":          {pulls: true, answer: verdict.Ready},
		"online":         {pulls: true, isOnline: true, says: "may have come from", answer: verdict.NotProved},
		"online, again":  {pulls: true, isOnline: true, isThere: true, says: "may have", answer: verdict.NotProved},
		"other content":  {pulls: true, isOther: true, says: "other content", answer: verdict.NotReady},
		"is not swapped": {pulls: true, isOther: true, isThere: true, says: "than the node", answer: verdict.NotProved},
		"never pushed":   {status: http.StatusNotFound, says: "does not have the image", answer: verdict.NotReady},
		"no login":       {status: http.StatusForbidden, says: "requires a login", answer: verdict.NotReady},
		"a pod's secret": {
			status: http.StatusForbidden, spec: "imagePullSecrets: [{name: s}], ",
			says: "own secret", answer: verdict.NotProved,
		},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			w.packAndLoad()

			id := w.upstream.Add(t, ocitest.Spec{Name: name}).Variants[0].Config.Digest.Hex
			w.write("pod.yaml", fmt.Sprintf(pod, test.spec))
			request := w.request(kubernetes, "manifests: pod.yaml")
			request.Registry.Mirrors = append(request.Registry.Mirrors, host+"="+w.upstream.URL)
			w.pack(PackOptions{PlanOptions: request})

			rt := &pullingRuntime{Memory: w.runtime, mirror: registrytest.Start(t), ids: map[string]string{}}
			rt.proxy = registrytest.Serve(t, func(http.ResponseWriter, *http.Request) {
				if !test.isOnline {
					panic(http.ErrAbortHandler)
				}
			}).URL
			if test.isThere {
				rt.AddImage(node.StoredImage{ID: id, Names: []string{name}, Arch: "amd64"})
			}

			mirrored := ocitest.Spec{Name: name}
			if test.isOther {
				mirrored.Layers = []string{"other"}
			}
			if pulled := rt.mirror.Add(t, mirrored); test.pulls {
				rt.ids[name] = pulled.Variants[0].Config.Digest.Hex
			} else {
				rt.mirror.SetFault(registrytest.Refusing("/manifests/", test.status))
			}
			w.app.OpenRuntime = func(context.Context, detect.Options) (runtime.Runtime, error) { return rt, nil }

			v, err := w.app.Preflight(t.Context(), PreflightOptions{OnDemand: true})
			w.check(err)
			says := func(f finding.Finding) bool { return strings.Contains(f.Message, test.says) }
			if v.Answer != test.answer || !slices.ContainsFunc(v.Findings, says) {
				t.Errorf("got %s, with %+v", v.Answer, v.Findings)
			}
		})
	}
}
