package containerd

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestOnlyAStoreThatIsOutOfSightIsNotSynced(t *testing.T) {
	loop := filepath.Join(t.TempDir(), "loop")
	if err := syncDisk(loop); err != nil {
		t.Errorf("a missing directory: got %v", err)
	}

	if err := os.Symlink(loop, loop); err != nil {
		t.Fatal(err)
	}
	if err := syncDisk(loop); !errors.Is(err, syscall.ELOOP) {
		t.Errorf("a directory that cannot be opened: got %v", err)
	}
}
