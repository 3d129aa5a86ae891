package lab

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

const (
	pollInterval = 5 * time.Millisecond
	// awaitLimit only ends a test that has failed already, so it allows for a very busy machine.
	awaitLimit = 3 * time.Minute
)

// Daemon is a program that runs in the background.
type Daemon struct {
	*exec.Cmd
	// Log is the file that gets both standard output and standard error.
	Log string
	// Ended is closed once the program has exited.
	Ended chan struct{}
}

// Start runs a command until the test ends.
func Start(t T, cmd *exec.Cmd) *Daemon {
	t.Helper()

	log, err := os.Create(filepath.Join(Dir(t), "log"))
	Check(t, err)
	defer log.Close()

	cmd.Stdout = log
	cmd.Stderr = log
	cmd.SysProcAttr = dieWithParent()
	Check(t, cmd.Start())

	d := &Daemon{Cmd: cmd, Log: log.Name(), Ended: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended.
		close(d.Ended)
	}()
	t.Cleanup(d.Kill)
	return d
}

// Stop sends a signal, waits for the end, and returns the exit code.
func (d *Daemon) Stop(signal syscall.Signal) int {
	_ = d.Process.Signal(signal) // It may have ended.
	return d.Wait()
}

// Kill ends the daemon at once.
func (d *Daemon) Kill() { d.Stop(syscall.SIGKILL) }

// Wait returns the exit code, which is -1 after a fatal signal.
func (d *Daemon) Wait() int {
	<-d.Ended
	return d.ProcessState.ExitCode()
}

// Await polls until ready, and fails with the log if the daemon ends or takes too long.
func (d *Daemon) Await(t T, ready func() bool) {
	t.Helper()

	deadline := time.After(awaitLimit)
	for !ready() {
		select {
		case <-time.After(pollInterval):
		case <-deadline:
			t.Fatalf("%s was not ready after %s:\n%s", d.Path, awaitLimit, Read(t, d.Log))
		case <-d.Ended:
			if ready() { // It got there after the last poll.
				return
			}
			t.Fatalf("%s ended before it was ready:\n%s", d.Path, Read(t, d.Log))
		}
	}
}

// Listening returns a condition for Await: that an address accepts connections.
func Listening(network, address string) func() bool {
	return func() bool {
		conn, err := new(net.Dialer).DialContext(context.Background(), network, address)
		if err != nil {
			return false
		}

		_ = conn.Close()
		return true
	}
}
