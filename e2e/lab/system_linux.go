package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// FreeAddress returns a loopback address that nothing listens on, for a daemon that must be told its port.
//
// The port stays bound until the test ends, so the kernel gives it to no other process. Connections
// to it are refused, until a server that sets SO_REUSEADDR, as Go's do, asks for it by number.
func FreeAddress(t T) string {
	t.Helper()

	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	Check(t, err)
	t.Cleanup(func() { _ = syscall.Close(socket) })

	Check(t, syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1))
	Check(t, syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}))

	bound, err := syscall.Getsockname(socket)
	Check(t, err)
	return fmt.Sprintf("127.0.0.1:%d", bound.(*syscall.SockaddrInet4).Port)
}

// SmallDisk mounts a file system of the given size, such as 4m, until the test ends.
func SmallDisk(t T, size string) string {
	t.Helper()
	NeedRoot(t)

	dir := Dir(t)
	Check(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size))
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	unmountAtExit(t, dir)
	return dir
}

// unmountAtExit serves a test binary that is killed, and runs no cleanup. A child waits for the end of a pipe
// that only this process holds, in a process group that a terminal's interrupt does not reach.
func unmountAtExit(t T, dir string) {
	t.Helper()

	guard := exec.CommandContext(context.Background(), "sh", "-c", `read -r _; umount --lazy "$0"`, dir)
	guard.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := guard.StdinPipe()
	Check(t, err)
	Check(t, guard.Start())

	t.Cleanup(func() {
		_ = pipe.Close()
		_ = guard.Wait() // The test's own cleanup unmounts too.
	})
}

// dieWithParent ends a child even if the test binary is killed, and runs no cleanup.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// supportsOverlay is false where the kernel lacks overlayfs, or dir is on one itself, as in a CI container.
func supportsOverlay(dir string) bool {
	const overlayMagic = 0x794c7630

	known, err := os.ReadFile("/proc/filesystems")
	if err != nil || !strings.Contains(string(known), "overlay") {
		return false
	}

	var fs syscall.Statfs_t
	if err := syscall.Statfs(dir, &fs); err != nil {
		return false
	}
	return fs.Type != overlayMagic
}
