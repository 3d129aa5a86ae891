package process

import (
	"net"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

// fakeProcFS has a process for each directory name, with the given command line.
func fakeProcFS(t *testing.T, cmdlines map[string]string) procFS {
	t.Helper()
	root := t.TempDir()
	for name, cmdline := range cmdlines {
		if err := os.Mkdir(filepath.Join(root, name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(root, name, "cmdline"), []byte(cmdline), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return procFS(root)
}

func TestNamed(t *testing.T) {
	processes := fakeProcFS(t, map[string]string{
		"10":   "", // a kernel thread
		"11":   "journalctl\x00-u\x00kubelet\x00",
		"12":   "/usr/bin/kubelet\x00--v\x002\x00",
		"self": "crio\x00",
	})

	got, ok := processes.named("kubelet")
	want := Process{PID: 12, Args: []string{"/usr/bin/kubelet", "--v", "2"}}
	if !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %t, want %+v", got, ok, want)
	}

	for _, absent := range []string{"crio", "kube", "."} {
		if got, ok := processes.named(absent); ok {
			t.Errorf("found %+v for %q", got, absent)
		}
	}
}

func TestOnlyRootAndThisUserAreTrusted(t *testing.T) {
	cases := []struct {
		name        string
		owner, self int
		want        bool
	}{
		{name: "root's", owner: 0, self: 1000, want: true},
		{name: "this user's", owner: 1000, self: 1000, want: true},
		{name: "another user's", owner: 1001, self: 1000},
		{name: "a user's, seen by root", owner: 1000, self: 0},
	}
	for _, c := range cases {
		if got := isTrusted(c.owner, c.self); got != c.want {
			t.Errorf("%s: got %t, want %t", c.name, got, c.want)
		}
	}
}

func TestBehind(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	if got, ok := Behind(t.Context(), socket); ok {
		t.Fatalf("found %+v behind no socket", got)
	}

	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()

	got, ok := Behind(t.Context(), socket)
	want := Process{PID: os.Getpid(), Args: os.Args}
	if !ok || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v and %t, want %+v", got, ok, want)
	}
}
