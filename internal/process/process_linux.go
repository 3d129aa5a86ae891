package process

import (
	"context"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// Behind returns the process that listens on a socket.
func Behind(ctx context.Context, socket string) (Process, bool) {
	conn, err := new(net.Dialer).DialUnix(ctx, "unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return Process{}, false
	}
	defer conn.Close()

	// A process in another PID namespace shows as 0, and 1 is systemd, listening on the daemon's behalf.
	pid := peerPID(conn)
	if pid <= 1 {
		return Process{}, false
	}
	return hostProcesses.read(pid)
}

// peerPID returns 0 if the kernel does not tell who is at the other end.
func peerPID(conn *net.UnixConn) int {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0
	}

	var pid int
	_ = raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err == nil {
			pid = int(peer.Pid)
		}
	})
	return pid
}

// hasTrustedOwner looks at a process's directory, which has the process's owner. The files in it do
// not tell: they are root's once the process asks for that.
func hasTrustedOwner(dir string) bool {
	var stat unix.Stat_t
	if err := unix.Stat(dir, &stat); err != nil {
		return false
	}
	return isTrusted(int(stat.Uid), os.Geteuid())
}

func isTrusted(owner, self int) bool { return owner == 0 || owner == self }
