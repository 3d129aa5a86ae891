package app

import (
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/registry/registrytest"
	"github.com/imgprep/imgprep/resolver"
)

func (w *world) pushAll(to *registrytest.Registry, paths ...string) error {
	o := PushOptions{Bundles: paths, Registry: w.options("").Registry}
	o.Site.Registry = to.URL
	_, err := w.app.Push(w.Context(), o)
	return err
}

// wantPushed requires a tag to lead to each platform of a bundle's first image.
func (w *world) wantPushed(to *registrytest.Registry, repository, path string) {
	w.Helper()
	img := bundletest.Open(w, path).Members[0]
	data, _ := to.Get(repository, "manifests/"+img.Ref.Tag)
	tagged, err := oci.Identify(data)
	w.check(err)
	for _, platform := range img.Platforms {
		if !tagged.LeadsTo(platform.Arch, platform.Manifest) {
			w.Errorf("%s lacks the %s of %s", repository, platform.Arch, path)
		}
	}
}

func appWith(layer string) bundletest.Spec {
	return bundletest.Spec{Members: []bundletest.MemberSpec{bundletest.Member("example.com/app:1", "", "base", layer)}}
}

func TestADeltaReplacesOnlyWhatItsBasePushed(t *testing.T) {
	w := newWorld(t)
	old, next := appWith("old"), appWith("new")
	next.Since, next.Kubernetes = &old, "v1.34.4"
	base, delta, other := bundletest.Write(t, old), bundletest.Write(t, next), bundletest.Write(t, appWith("other"))

	site := registrytest.Start(t)
	w.wantFailedCheck(w.pushAll(site, base, other), base+" and "+other)
	if requests := site.Requests(); len(requests) > 0 {
		t.Errorf("the registry got %q", requests)
	}
	w.check(w.pushAll(site, base))
	w.wantFailedCheck(w.pushAll(site, delta), "would replace")
	w.check(w.pushAll(site, delta, base))
	w.wantPushed(site, "app", delta)

	taken := registrytest.Start(t)
	w.check(w.pushAll(taken, other))
	w.wantFailedCheck(w.pushAll(taken, delta, base), "would replace")
	w.wantPushed(taken, "app", other)
}

func TestPushJoinsArchitectures(t *testing.T) {
	w, site := newWorld(t), registrytest.Start(t)
	spec := appWith("top")
	amd := bundletest.Write(t, spec)
	spec.Arch = []string{"arm64"}
	arm := bundletest.Write(t, spec)

	w.check(w.pushAll(site, arm, amd))
	w.wantPushed(site, "app", amd)
	w.wantPushed(site, "app", arm)
}

func TestEachBundlesKubeadmNamesItsOwnImages(t *testing.T) {
	w, site := newWorld(t), registrytest.Start(t)
	write := func(version, tag string) string {
		coreDNS := bundletest.Member("k8s.gcr.io/coredns/coredns:"+tag, resolver.CoreDNS)
		return bundletest.Write(t, bundletest.Spec{Kubernetes: version, Members: []bundletest.MemberSpec{coreDNS}})
	}
	old, next := write("v1.21.0", "v1.8.0"), write("v1.22.0", "v1.8.4")

	w.check(w.pushAll(site, next, old))
	w.wantPushed(site, "coredns/coredns", old)
	w.wantPushed(site, "coredns", next)
	if strings.Contains(strings.Join(site.Requests(), " "), "coredns/coredns/manifests/v1.8.4") {
		t.Error("the later release's image went where the earlier one looks")
	}
}
