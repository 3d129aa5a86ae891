package containerd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/runtime/containerd"
	"github.com/imgprep/imgprep/internal/runtime/cri/critest"
)

// dumpVariable holds what `config dump` prints. If it is empty, that command fails.
const dumpVariable = "FAKE_CONTAINERD_CONFIG_DUMP"

// The driver runs the binary of the process behind the socket, and that is the test's own.
func TestMain(m *testing.M) {
	if !slices.Equal(os.Args[1:], []string{"--config", "/etc/containerd/config.toml", "config", "dump"}) {
		os.Exit(m.Run())
	}

	dump := os.Getenv(dumpVariable)
	if dump == "" {
		os.Exit(1)
	}
	fmt.Print(dump)
}

func TestSandboxImageOfContainerd2(t *testing.T) {
	const (
		setting        = "[plugins.'io.containerd.cri.v1.images'.pinned_images]\nsandbox = 'lab/pause:9'\n"
		configured     = "docker.io/lab/pause:9"
		releaseDefault = "registry.k8s.io/pause:3.10"
	)

	dir := t.TempDir()
	importing := func(name string, age time.Duration) string {
		path := filepath.Join(dir, name+".toml")
		must(t, os.WriteFile(path, nil, 0o600))
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		return fmt.Sprintf("imports = ['%s/%s*']\n", dir, name)
	}

	cases := []struct {
		name    string
		dump    string
		sandbox string
		assumed bool
		changed bool
	}{
		{name: "configured", dump: importing("old", time.Hour) + setting, sandbox: configured},
		{
			name:    "changed since the start",
			dump:    importing("new", -time.Hour) + setting,
			sandbox: configured,
			changed: true,
		},
		{name: "not in the dump", dump: "version = 3\n", sandbox: releaseDefault, assumed: true},
		{name: "the dump is not TOML", dump: "usage: containerd", sandbox: releaseDefault, assumed: true},
		{name: "the dump fails", dump: "", sandbox: releaseDefault, assumed: true},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Setenv(dumpVariable, c.dump)
			f := startFake(t, critest.Config{Version: "2.1.4", StatusInfo: map[string]string{"config": "{}"}})

			info := f.connect(t).Info()
			wantEqual(t, "sandbox image", info.Sandbox, c.sandbox)
			wantEqual(t, "assumed", info.SandboxAssumed, c.assumed)
			wantEqual(t, "changed", info.SandboxChanged != "", c.changed)
		})
	}
}

func TestSnapshotterWithADirectoryOfItsOwn(t *testing.T) {
	dumps := map[string]string{
		"containerd 1": "[plugins.'io.containerd.grpc.v1.cri'.containerd]\nsnapshotter = 'overlayfs'\n",
		"containerd 2": "[plugins.'io.containerd.cri.v1.images']\nsnapshotter = 'overlayfs'\n",
	}
	for name, dump := range dumps {
		t.Run(name, func(t *testing.T) {
			t.Setenv(dumpVariable, dump)
			f := fixtureOn(t, startFake(t, critest.Config{Store: filepath.Join(t.TempDir(), "snapshots")}))

			f.load(f.image(app)) // The fake has no other snapshotter.
		})
	}

	t.Run("unknown", func(t *testing.T) {
		t.Setenv(dumpVariable, "")
		f := startFake(t, critest.Config{Store: "/data/snapshots"})

		_, err := containerd.New(t.Context(), f.dial(t))
		wantError(t, err, "cannot tell which snapshotter containerd's CRI uses for /data/snapshots")
	})
}
