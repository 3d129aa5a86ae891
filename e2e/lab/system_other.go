//go:build !linux

package lab

import (
	"net"
	"syscall"
)

// FreeAddress returns a loopback address that nothing listens on. Only Linux keeps it reserved.
func FreeAddress(t T) string {
	t.Helper()

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// SmallDisk skips the test, which needs a tmpfs.
func SmallDisk(t T, _ string) string {
	t.Helper()
	Missing(t, "Linux")
	return ""
}

func dieWithParent() *syscall.SysProcAttr { return nil }

func supportsOverlay(string) bool { return false }
