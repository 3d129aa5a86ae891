package lab

import (
	"net"
	"strings"
	"syscall"
	"testing"
)

func startScript(t T, script string) *Daemon {
	return Start(t, scriptShell(t, script).Command("imgprep"))
}

func TestAwaitAndStop(t *testing.T) {
	d := startScript(t, "echo ready; exec sleep 600")

	d.Await(t, func() bool { return strings.Contains(Read(t, d.Log), "ready") })
	if code := d.Stop(syscall.SIGTERM); code != -1 {
		t.Errorf("exit %d after a signal", code)
	}
}

func TestAwaitFailsWithTheLogOfADaemonThatEnded(t *testing.T) {
	record(t, func(t T) {
		startScript(t, "echo bad config >&2").Await(t, func() bool { return false })
	}).wantFailure("ended before it was ready:\nbad config")
}

func TestAwaitLooksAgainAfterTheEnd(t *testing.T) {
	d := startScript(t, "exit 4")
	if code := d.Wait(); code != 4 {
		t.Errorf("exit %d", code)
	}

	polls := 0
	d.Await(t, func() bool {
		polls++
		return polls > 1
	})
}

func TestFreeAddressRefusesUntilAServerTakesIt(t *testing.T) {
	address := FreeAddress(t)
	listening := Listening("tcp", address)
	if listening() {
		t.Fatalf("something listens on %s", address)
	}

	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	Check(t, err)
	defer listener.Close()

	if !listening() {
		t.Errorf("the server on %s is not found", address)
	}
}
