package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// heldUnpack has containerd decompress layers through a script, which holds each until a file appears.
const heldUnpack = `[stream_processors.held]
	accepts = ["application/vnd.docker.image.rootfs.diff.tar.gzip"]
	returns = "application/vnd.oci.image.layer.v1.tar"
	path = "sh"
	args = ["-c", "cd %s; touch begun; until [ -e go ] || [ ! -e begun ]; do sleep 0.2; done; gunzip"]`

// heldLoad is a load whose containerd is in the middle of unpacking.
type heldLoad struct {
	*lab.Daemon
	sh         *lab.Shell
	containerd *lab.Containerd
	dir        string
}

func holdLoad(t *testing.T, sh *lab.Shell, binary string) heldLoad {
	t.Helper()

	h := heldLoad{sh: sh.In(t), dir: lab.Dir(t)}
	// With overlayfs, load would unpack the layers itself.
	options := lab.ContainerdOptions{Binary: binary, Snapshotter: "native", Extra: fmt.Sprintf(heldUnpack, h.dir)}
	h.containerd = start(h.sh, options)
	h.Daemon = lab.Start(t, h.sh.Command("imgprep", "load"))
	h.Await(t, func() bool {
		_, err := os.Stat(filepath.Join(h.dir, "begun"))
		return err == nil
	})
	return h
}

// All the daemons run at once, so that the test sits out the silence only once. The slow loads begin
// first, and so have waited longer than the silence when the others give up.
func TestContainerdStopsAnswering(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)

	var slow, stopped []heldLoad
	for _, binary := range containerds {
		slow = append(slow, holdLoad(t, sh, binary))
	}
	for _, binary := range containerds {
		load := holdLoad(t, sh, binary)
		lab.Check(t, load.containerd.Process.Signal(syscall.SIGSTOP))
		stopped = append(stopped, load)
	}

	for _, load := range stopped {
		load.Await(t, func() bool { return strings.Contains(lab.Read(t, load.Log), "has not answered for 30s") })
		if code := load.Wait(); code != 2 || !errorWithHint.MatchString(lab.Read(t, load.Log)) {
			t.Errorf("exit %d:\n%s", code, lab.Read(t, load.Log))
		}

		lab.Write(t, filepath.Join(load.dir, "go"), "")
		lab.Check(t, load.containerd.Process.Signal(syscall.SIGCONT))
		load.sh.Do(0, "imgprep load").Says("ready:")
	}

	for _, load := range slow {
		lab.Write(t, filepath.Join(load.dir, "go"), "")
		if code := load.Wait(); code != 0 {
			t.Errorf("a slow load ended with exit %d:\n%s", code, lab.Read(t, load.Log))
		}
	}
}
