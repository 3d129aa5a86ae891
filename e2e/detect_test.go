package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/runtime/detect"
)

// The usual sockets are looked for under a folder of the test's, and never on the host.
func TestFindsTheRuntimeWithoutFlags(t *testing.T) {
	root := lab.Dir(t)
	link := func(c *lab.Containerd, path string) {
		lab.Check(t, os.MkdirAll(filepath.Dir(root+path), 0o755))
		lab.Check(t, os.Symlink(c.Socket, root+path))
	}
	expect := func(want string) {
		t.Helper()
		var got string
		if rt, err := detect.Open(t.Context(), detect.Options{Root: root}); err != nil {
			got = err.Error() + "; " + hint.Of(err)[0]
		} else {
			got = rt.Info().Describe()
			lab.Check(t, rt.Close())
		}
		if !strings.Contains(strings.ReplaceAll(got, root, ""), want) {
			t.Errorf("want %q in %q", want, got)
		}
	}
	expect("no container runtime is running")
	one, two := lab.StartContainerd(t, lab.ContainerdOptions{Binary: lab.Containerd1}), lab.StartContainerd(t, lab.ContainerdOptions{Binary: lab.Containerd2})
	link(one, "/run/containerd/containerd.sock")
	expect("containerd 1.")
	link(two, "/opt/other.sock")
	lab.Write(t, root+"/etc/crictl.yaml", "runtime-endpoint: unix:///opt/other.sock\n")
	expect("containerd at /run/containerd/containerd.sock, and containerd at /opt/other.sock; give --socket")
	one.Kill()
	expect("containerd 2.")
	two.Kill()
	expect("the daemon is stopped")
}
