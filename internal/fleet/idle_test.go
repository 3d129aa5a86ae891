package fleet

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/ref"
)

func TestIdleWaitsOnEveryArchitecture(t *testing.T) {
	emulators := map[string]string{"amd64": "x86_64", "arm64": "aarch64", "arm": "arm", "ppc64le": "ppc64le", "s390x": "s390x"}
	for _, arch := range ref.Arches {
		t.Run(arch, func(t *testing.T) {
			t.Parallel()
			program, known := Idle(arch)
			if !known {
				t.Fatal("there is no program")
			}
			d := lab.Start(t, exec.CommandContext(t.Context(), lab.Tool(t, "qemu-"+emulators[arch]), "-strace", lab.Write(t, t.TempDir()+"/idle", string(program))))
			d.Await(t, func() bool { return strings.Contains(lab.Read(t, d.Log), "(") })
			select {
			case <-d.Ended:
			case <-time.After(200 * time.Millisecond):
			}
			// One call, that has not returned.
			if calls := lab.Read(t, d.Log); strings.Count(calls, " pause(")+strings.Count(calls, " ppoll(") != 1 || strings.Contains(calls, "\n") {
				t.Errorf("%.300s", calls)
			}
		})
	}
}
