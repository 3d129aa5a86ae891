package containerd

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// syncDisk syncs the file system that holds a folder, if this process can see the folder.
func syncDisk(dir string) error {
	f, _ := os.Open(dir)
	if f == nil {
		return nil
	}
	defer f.Close()
	if err := unix.Syncfs(int(f.Fd())); err != nil {
		return fmt.Errorf("cannot sync %s: %w", dir, err)
	}
	return nil
}
