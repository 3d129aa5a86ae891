package crio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// The fake podman is this test binary, under that name on PATH. Its store is a dockertest.Engine in the
// test's own process, which it reaches through the socket in the directory that --root names.
const storeSocket = "docker.sock"

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != podmanProgram {
		os.Exit(m.Run())
	}

	if err := runFakePodman(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(125)
	}
}

// installFakePodman leaves nothing else on PATH, so that no test can reach a real podman.
func installFakePodman(t *testing.T) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)

	dir := t.TempDir()
	must(t, os.Symlink(self, filepath.Join(dir, podmanProgram)))
	t.Setenv("PATH", dir)
	t.Setenv("GORACE", "atexit_sleep_ms=0") // Under -race, each run would otherwise wait a second at its end.
}

func runFakePodman(args []string) error {
	if len(args) != 6 || args[0] != "--root" || !slices.Equal(args[2:4], []string{"--storage-driver", "overlay"}) {
		return fmt.Errorf("unexpected arguments %q", args)
	}

	root, command, operand := args[1], args[4], args[5]
	switch {
	case command == "load" && operand == "--quiet":
		return callStore(root, http.MethodPost, "/images/load", os.Stdin)
	case command == "rmi":
		return callStore(root, http.MethodDelete, "/images/"+operand, nil)
	default:
		return fmt.Errorf("unexpected command %q", args[4:])
	}
}

func callStore(root, method, path string, body io.Reader) error {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(root, storeSocket))
	}
	client := &http.Client{Transport: &http.Transport{DialContext: dial}}

	req, err := http.NewRequestWithContext(context.Background(), method, "http://store"+path, body)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()

	answer, err := io.ReadAll(resp.Body)
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK || bytes.Contains(answer, []byte("errorDetail")) {
		return errors.New(string(answer))
	}
	return nil
}
