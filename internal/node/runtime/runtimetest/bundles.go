package runtimetest

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/resolver"
)

// The names that the suite uses.
const (
	proxy          = "registry.k8s.io/kube-proxy:v1.34.3"
	oldProxy       = "registry.k8s.io/kube-proxy:v1.34.2"
	cover          = "registry.k8s.io/pause:3.2"
	agent          = "quay.io/lab/agent:1"
	usersName      = "example.com/mine:1"
	defaultSandbox = "registry.k8s.io/pause:3.6"
)

// The content of layers. Layers are not compressed, so the text can be found in a bundle's bytes.
const (
	baseLayer  = "the base that every kube-proxy shares"
	proxyLayer = "the program of kube-proxy v1.34.3"
	coverLayer = "the program of another runtime's sandbox"
)

// layerSize is that of the largest layer, which takes several reads to copy.
const layerSize = 200_000

// release returns a bundle with the given images, the node's sandbox image and one cover image.
func (f *fixture) release(kubernetes string, members ...bundletest.MemberSpec) bundletest.Spec {
	sandboxMember := bundletest.Member(f.sandbox, resolver.Sandbox)
	sandboxMember.Cover = true
	coverMember := bundletest.Member(cover, resolver.Sandbox, coverLayer)
	coverMember.Cover = true

	members = append(members, sandboxMember, coverMember)
	return bundletest.Spec{Kubernetes: kubernetes, Arch: []string{f.arch}, Members: members}
}

// current is the bundle that most cases load.
func (f *fixture) current() bundletest.Spec {
	program := proxyLayer + strings.Repeat(".", layerSize)
	return f.release("v1.34.3", bundletest.Member(proxy, resolver.Proxy, baseLayer, program))
}

// moved is current, after kube-proxy's tag has moved upstream.
func (f *fixture) moved() bundletest.Spec {
	return f.release("v1.34.3", bundletest.Member(proxy, resolver.Proxy, baseLayer, "a rebuilt kube-proxy"))
}

// old is the release before current, with an add-on that current lacks.
func (f *fixture) old() bundletest.Spec {
	return f.release("v1.34.2",
		bundletest.Member(oldProxy, resolver.Proxy, baseLayer, "the program of kube-proxy v1.34.2"),
		bundletest.Member(agent, resolver.Extra))
}

// delta is current without the layers of old.
func (f *fixture) delta() bundletest.Spec {
	spec, base := f.current(), f.old()
	spec.Since = &base
	return spec
}

func (f *fixture) pack(spec bundletest.Spec) []byte {
	f.t.Helper()
	return bundletest.Bytes(f.t, bundletest.Packing(f.t, spec))
}

func (f *fixture) file(spec bundletest.Spec) *bundle.Bundle {
	f.t.Helper()
	return f.fileOf(f.pack(spec))
}

func (f *fixture) fileOf(data []byte) *bundle.Bundle {
	f.t.Helper()
	path := filepath.Join(f.t.TempDir(), bundle.DefaultName)
	f.must(os.WriteFile(path, data, 0o600))
	return bundletest.Open(f.t, path)
}

func (f *fixture) locks(specs ...bundletest.Spec) []*lock.Lock {
	var locks []*lock.Lock
	for _, spec := range specs {
		locks = append(locks, bundletest.Packing(f.t, spec).Lock)
	}
	return locks
}

// Alone is a set of one bundle, which cannot fail.
func Alone(b *bundle.Bundle) *bundle.Set {
	set, _ := bundle.NewSet(b)
	return set
}
