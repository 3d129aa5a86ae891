// Package lab starts the real programs that the tests, the benchmarks and the demo work against:
// on loopback, in private folders, and for no longer than their caller runs.
package lab

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"
)

// T is the part of testing.TB that the lab needs, so that the demo can use it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
	Cleanup(func())
	Context() context.Context
}

// Check ends the test at an error.
func Check(t T, err error) {
	if t.Helper(); err != nil {
		t.Fatalf("%v", err)
	}
}

// Missing skips a test that cannot run here. In CI that is a failure.
func Missing(t T, what string) {
	if t.Helper(); os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s; `make test` installs the tools", what)
}

// Tool returns the path of a program on PATH, or of a file under IMGPREP_TOOLS.
func Tool(t T, name string) string {
	t.Helper()
	if tools := os.Getenv("IMGPREP_TOOLS"); tools != "" {
		for _, path := range []string{filepath.Join(tools, "bin", name), filepath.Join(tools, name)} {
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// NeedRoot is for tests that mount, unpack layers or make namespaces.
func NeedRoot(t T) {
	if t.Helper(); os.Geteuid() != 0 {
		Missing(t, "root")
	}
}

// Dir makes a folder with a short path, since that of a socket may have only some 100 bytes.
func Dir(t T) string {
	dir, err := os.MkdirTemp("", "lab")
	Check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Write makes a file, and its folders, and returns its path.
func Write(t T, path, content string) string {
	t.Helper()
	Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Check(t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

// Read returns a file's content.
func Read(t T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	Check(t, err)
	return string(data)
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Daemon is a program that runs in the background.
type Daemon struct {
	*exec.Cmd
	Log   string
	Ended chan struct{}
}

// Start runs a command until the test ends, with its output in a log.
func Start(t T, cmd *exec.Cmd) *Daemon {
	t.Helper()
	d := &Daemon{Cmd: cmd, Log: filepath.Join(Dir(t), "log"), Ended: make(chan struct{})}
	log, err := os.Create(d.Log)
	Check(t, err)
	defer log.Close()
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	Check(t, cmd.Start())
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
	for deadline := time.After(3 * time.Minute); !ready(); {
		select {
		case <-time.After(5 * time.Millisecond):
			continue
		case <-d.Ended:
		case <-deadline:
		}
		t.Fatalf("%s did not get ready:\n%s", d.Path, Read(t, d.Log))
	}
}

// Listening is for Await.
func Listening(network, address string) func() bool {
	return func() bool {
		conn, err := new(net.Dialer).DialContext(context.Background(), network, address)
		return err == nil && conn.Close() == nil
	}
}

// Trials is how often a seeded test runs: few times, unless IMGPREP_TRIALS says otherwise.
func Trials(few int) int {
	if n, err := strconv.Atoi(os.Getenv("IMGPREP_TRIALS")); err == nil {
		return n
	}
	return few
}

// Kubeadm returns a folder whose one file, kubeadm, runs the real binary of a version with no network.
func Kubeadm(t T, version string) string {
	t.Helper()
	dir := Dir(t)
	Write(t, filepath.Join(dir, "kubeadm"), "#!/bin/sh\nexec "+Tool(t, "unshare")+" -rn "+Tool(t, "kubeadm-"+version)+" \"$@\"\n")
	return dir
}

// SmallDisk mounts a file system of the given size, such as 4m, for the test's length.
func SmallDisk(t T, size string) string {
	NeedRoot(t)
	dir := Dir(t)
	Check(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size="+size))
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	return dir
}
