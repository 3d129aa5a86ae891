package process

import (
	"context"
	"fmt"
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
	var peer *unix.Ucred
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { peer, _ = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	}
	if peer == nil || peer.Pid <= 1 { // in another PID namespace, or systemd on the daemon's behalf
		return Process{}, false
	}
	return read(int(peer.Pid))
}

func trusted(pid int) bool {
	// The folder has its process's owner. The files in it are root's once the process asks for that.
	var dir unix.Stat_t
	return unix.Stat(fmt.Sprintf("/proc/%d", pid), &dir) == nil && (dir.Uid == 0 || int(dir.Uid) == os.Geteuid())
}
