// Package e2e_test runs the built imgprep against a real registry, containerd, kubeadm and API server.
package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"regexp"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/lock"
)

const (
	apiServer = "registry.k8s.io/kube-apiserver:v1.34.3"
	etcd      = "registry.k8s.io/etcd:3.6.5-0"
	pause     = "registry.k8s.io/pause:3.10.1"
	small     = 200_000
	large     = 9 << 20 // The cache fetches it in three parts.
)

var (
	scratch     string
	hasHint     = regexp.MustCompile(`(?s)imgprep: error: .*imgprep: hint: `)
	imgprep     = os.Getenv("IMGPREP_BINARY")
	containerds = map[string]string{"containerd 1": lab.Containerd1, "containerd 2": lab.Containerd2}
)

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "imgprep"); err == nil && imgprep == "" {
		imgprep, err = lab.Build(context.Background(), scratch)
	}
	defer os.RemoveAll(scratch)
	if err != nil {
		log.Panic(err)
	}
	m.Run()
}

// world is a registry that holds v1.34.3, and a shell that fetches from it.
func world(t testing.TB, layerSize int64) (*lab.Shell, *lab.Registry) {
	t.Helper()
	registry := lab.StartRegistry(t)
	sh := lab.NewShell(t, imgprep).Mirror(registry.URL)
	// Copying a registry's files is many times faster than pushing again.
	if saved := fmt.Sprint(scratch, "/", layerSize); sh.Run("cp", "-a", saved, registry.Store+"/docker").Code != 0 {
		registry.Fill("v1.34.3", lab.Synthetic(t, layerSize))
		sh.Do(0, "cp -a %s/docker %s", registry.Store, saved)
	}
	return sh, registry
}

// packed is a world with bundle.tar.
func packed(t testing.TB, layerSize int64) (*lab.Shell, *lab.Registry) {
	t.Helper()
	sh, registry := world(t, layerSize)
	sh.Do(0, "imgprep pack --k8s v1.34.3")
	return sh, registry
}

// eachContainerd runs a test once for each major version.
func eachContainerd(t *testing.T, test func(t *testing.T, binary string)) {
	for name, binary := range containerds {
		t.Run(name, func(t *testing.T) { test(t, binary) })
	}
}

func start(sh *lab.Shell, o lab.ContainerdOptions) *lab.Containerd {
	c := lab.StartContainerd(sh.T, o)
	sh.On(c)
	return c
}

func decode[T any](t lab.T, r lab.Result) (out T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Out), &out); err != nil {
		t.Fatalf("%v in %s", err, r)
	}
	return out
}

func lockOf(sh *lab.Shell, bundle string) *lock.Lock {
	return decode[*lock.Lock](sh.T, sh.Do(0, "imgprep inspect %s -o json", bundle))
}

func imageOf(sh *lab.Shell, bundle, name string) lock.Entry {
	img, ok := lockOf(sh, bundle).Find(name)
	if !ok {
		sh.T.Fatalf("%s lacks %s", bundle, name)
	}
	return img
}

// damage flips one bit in a layer, near the end of a bundle.
func damage(t lab.T, path string) {
	data := []byte(lab.Read(t, path))
	data[len(data)-100_000] ^= 1
	lab.Write(t, path, string(data))
}
