package crio

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/runtime"
	"github.com/imgprep/imgprep/internal/runtime/cri"
	"github.com/imgprep/imgprep/internal/runtime/cri/critest"
	"github.com/imgprep/imgprep/internal/runtime/docker/dockertest"
	"github.com/imgprep/imgprep/internal/runtime/runtimetest"
	"github.com/imgprep/imgprep/resolver"
)

const (
	app     = "example.com/app:1"
	sandbox = "example.com/pause:9"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// host is a CRI-O and a podman that share a store.
type host struct {
	rt       *Runtime
	cri      *critest.Server
	store    *dockertest.Engine
	stateDir string
}

func startHost(t *testing.T) host {
	t.Helper()
	installFakePodman(t)

	root := critest.SocketDir(t)
	store := dockertest.Start(t, dockertest.Config{Socket: filepath.Join(root, storeSocket)})
	listImages := func() []critest.Image {
		var images []critest.Image
		for _, img := range store.Images() {
			images = append(images, critest.Image{ID: img.ID, Names: img.Names, Arch: img.Arch})
		}
		return images
	}

	server := critest.Start(t, critest.Config{
		Name:       "cri-o",
		Version:    "1.34.0",
		StatusInfo: critest.SandboxInfo(sandbox),
		Store:      filepath.Join(root, "overlay-images"),
		Images:     listImages,
	})

	stateDir := t.TempDir()
	rt, err := New(t.Context(), dial(t, server), stateDir)
	must(t, err)
	return host{rt: rt, cri: server, store: store, stateDir: stateDir}
}

func dial(t *testing.T, server *critest.Server) *cri.Client {
	t.Helper()
	client, err := cri.Dial(t.Context(), server.Socket)
	must(t, err)

	t.Cleanup(func() { _ = client.Close() })
	return client
}

// addContainer gives the container the ID of the image that it names.
func (h host) addContainer(c critest.Container) error {
	for _, img := range h.store.Images() {
		if slices.Contains(img.Names, c.Image) {
			c.ImageID = img.ID
			h.cri.AddContainer(c)
			return nil
		}
	}
	return errors.New("no such image: " + c.Image)
}

func (h host) loadApp(t *testing.T) error {
	t.Helper()
	members := []bundletest.MemberSpec{bundletest.Member(app, resolver.Extra)}
	work, err := h.rt.Prepare(t.Context(), runtimetest.Job(t, bundletest.Spec{Members: members}))
	if err != nil {
		return err
	}
	return work.Run(t.Context())
}

func TestConforms(t *testing.T) {
	empty := func(t *testing.T) (runtime.Runtime, runtimetest.Tool) {
		h := startHost(t)
		run := func(image string) error {
			return h.addContainer(critest.Container{Name: "agent", Namespace: "kube-system", Image: image})
		}
		return h.rt, runtimetest.Tool{Names: h.store.Names, Tag: h.store.Tag, MakeContainer: run}
	}
	runtimetest.Conform(t, runtimetest.Subject{Empty: empty, RunsContainers: true})
}

func TestLoadedNameIsOwnedUntilAContainerUsesIt(t *testing.T) {
	h := startHost(t)
	must(t, h.loadApp(t))

	if _, err := os.Stat(filepath.Join(h.stateDir, "cri-o.json")); err != nil {
		t.Errorf("the ledger is not under its released name: %v", err)
	}
	owned, err := h.rt.Owned(t.Context())
	if err != nil || len(owned) != 1 || owned[0].Name != app {
		t.Fatalf("got %+v and %v, want %s", owned, err, app)
	}

	must(t, h.addContainer(critest.Container{Name: "ended", Image: app, Exited: true}))
	owned, err = h.rt.Owned(t.Context())
	if err != nil || len(owned) > 0 {
		t.Errorf("with a stopped container, got %+v and %v, want no name", owned, err)
	}
}

func TestPodmanIsNeededOnlyForAMissingImage(t *testing.T) {
	loaded, empty := startHost(t), startHost(t)
	must(t, loaded.loadApp(t))
	t.Setenv("PATH", t.TempDir())

	must(t, loaded.loadApp(t))
	wantError(t, empty.loadApp(t), "podman is not on PATH", "install podman")
}

func TestPodmansOwnWordsAreInItsFailure(t *testing.T) {
	h := startHost(t)
	h.store.Answer("POST /images/load", http.StatusInternalServerError, "no space left on device")

	err := h.loadApp(t)
	wantError(t, err, "load --quiet: exit status 125: Error: no space left on device", "overlay-images")
}

func TestNewFailsWithCRI(t *testing.T) {
	for _, method := range []string{"ImageService/ImageFsInfo", "RuntimeService/Status"} {
		server := critest.Start(t, critest.Config{Name: "cri-o", Version: "1.34.0"})
		server.Fail(method, errors.New("out of order"))

		_, err := New(t.Context(), dial(t, server), t.TempDir())
		wantError(t, err, "out of order", "the runtime's log")
	}
}

func TestStoreFlags(t *testing.T) {
	cases := []struct {
		name, store string
		want        []string
	}{
		{name: "the default store", store: "/var/lib/containers/storage/overlay-images"},
		{
			name: "another store", store: "/data/crio/btrfs-images",
			want: []string{"--root", "/data/crio", "--storage-driver", "btrfs"},
		},
		{name: "a path that names no driver", store: "/data/crio"},
	}
	for _, c := range cases {
		if got := (podman{store: c.store}).storeFlags(); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func wantError(t *testing.T, err error, text, wantHint string) {
	t.Helper()
	hints := strings.Join(hint.Of(err), "\n")
	if err == nil || !strings.Contains(err.Error(), text) || !strings.Contains(hints, wantHint) {
		t.Errorf("got %v with the hints %q, want %q with %q", err, hints, text, wantHint)
	}
}
