package lab

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Build compiles imgprep into a folder, as it is released: static.
func Build(ctx context.Context, dir string) (string, error) {
	path := filepath.Join(dir, "imgprep")
	cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", path, "github.com/imgprep/imgprep/cmd/imgprep")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
}

// Shell runs programs in an empty folder, with a home and a cache of its own. Until it is given
// others, its runtime socket and its mirrors lead nowhere, so that no test reaches the host's or the
// internet's.
type Shell struct {
	T       T
	Dir     string
	Env     []string
	imgprep string
}

// deadProxy ends on loopback every request that is for another host, as loopback bypasses a proxy.
var deadProxy = []string{"HTTPS_PROXY=http://127.0.0.1:1", "HTTP_PROXY=http://127.0.0.1:1"}

// NewShell takes the path of an imgprep binary.
func NewShell(t T, imgprep string) *Shell {
	s := &Shell{T: t, Dir: Dir(t), imgprep: imgprep}
	home, path := Dir(t), os.Getenv("PATH")
	if tools := os.Getenv("IMGPREP_TOOLS"); tools != "" {
		path = filepath.Join(tools, "bin") + ":" + path
	}
	s.Env = []string{
		"PATH=" + filepath.Dir(imgprep) + ":" + path, "CONTAINERD_ADDRESS=" + filepath.Join(home, "none.sock"), "HOME=" + home, "IMGPREP_CACHE_DIR=" + filepath.Join(home, "cache"),
		"IMGPREP_SOCKET=" + filepath.Join(home, "none.sock"), "IMGPREP_STATE_DIR=" + filepath.Join(home, "state"), "IMGPREP_KUBEADM_URL=http://127.0.0.1:1",
	}
	s.Env = append(s.Env, deadProxy...)
	return s.Mirror("http://127.0.0.1:1")
}

// In returns a copy for a subtest. It shares the folder, and has its own variables.
func (s *Shell) In(t T) *Shell {
	return &Shell{T: t, Dir: s.Dir, Env: slices.Clone(s.Env), imgprep: s.imgprep}
}

// Set adds a variable.
func (s *Shell) Set(name, value string) *Shell {
	s.Env = append(s.Env, name+"="+value)
	return s
}

// Get returns a variable.
func (s *Shell) Get(name string) string {
	for _, pair := range slices.Backward(s.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Mirror sends the fetches from every public registry to one address.
func (s *Shell) Mirror(url string) *Shell { return s.Set("IMGPREP_MIRROR", Mirrors(url)) }

// Mirrors is the value of --mirror for a Registry, which holds other hosts' images under their host.
func Mirrors(url string) string {
	mirrors := []string{"registry.k8s.io=" + url}
	for _, host := range []string{"docker.io", "gcr.io", "ghcr.io", "quay.io"} {
		mirrors = append(mirrors, host+"="+url+"/"+host)
	}
	return strings.Join(mirrors, ",")
}

// On makes a containerd the shell's runtime.
func (s *Shell) On(c *Containerd) *Shell {
	return s.Set("IMGPREP_SOCKET", c.Socket).Set("CONTAINERD_ADDRESS", c.Socket).Set("CONTAINERD_NAMESPACE", "k8s.io")
}

// Path is a file of the shell's folder.
func (s *Shell) Path(name string) string { return filepath.Join(s.Dir, name) }

// Command prepares a program to run in the shell.
func (s *Shell) Command(program string, args ...string) *exec.Cmd {
	if s.T.Helper(); program == "imgprep" {
		program = s.imgprep
	} else {
		program = Tool(s.T, program)
	}
	cmd := exec.CommandContext(s.T.Context(), program, args...)
	cmd.Dir, cmd.Env = s.Dir, s.Env
	return cmd
}

// Result is how a program ended.
type Result struct {
	t        T
	command  string
	Code     int
	Out, Err string
	Took     time.Duration
}

// Run runs a program to its end.
func (s *Shell) Run(program string, args ...string) Result {
	s.T.Helper()
	var stdout, stderr bytes.Buffer
	cmd := s.Command(program, args...)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &stdout, &stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	start := time.Now()
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		Check(s.T, err)
	}
	return Result{s.T, program + " " + strings.Join(args, " "), cmd.ProcessState.ExitCode(), stdout.String(), stderr.String(), time.Since(start)}
}

// Do runs a line of bash, and requires the given exit code.
func (s *Shell) Do(code int, format string, args ...any) Result {
	s.T.Helper()
	return s.Run("bash", "-o", "pipefail", "-ec", fmt.Sprintf(format, args...)).Exits(code)
}

// Exits requires an exit code.
func (r Result) Exits(code int) Result {
	if r.t.Helper(); r.Code != code {
		r.t.Fatalf("want exit %d from %s", code, r)
	}
	return r
}

// Says requires each text on standard output.
func (r Result) Says(texts ...string) Result {
	r.t.Helper()
	return r.require("standard output", r.Out, texts)
}

// Warns requires each text on standard error, where notes, warnings and errors go.
func (r Result) Warns(texts ...string) Result {
	r.t.Helper()
	return r.require("standard error", r.Err, texts)
}

func (r Result) require(stream, output string, texts []string) Result {
	r.t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			r.t.Fatalf("want %q on the %s of %s", text, stream, r)
		}
	}
	return r
}

// Omits requires each text to be absent from both streams.
func (r Result) Omits(texts ...string) Result {
	for _, text := range texts {
		if r.t.Helper(); strings.Contains(r.Out+r.Err, text) {
			r.t.Fatalf("do not want %q from %s", text, r)
		}
	}
	return r
}

// Refuses requires an error with the texts, and a hint, on standard error.
func (r Result) Refuses(texts ...string) Result {
	r.t.Helper()
	return r.Warns("imgprep: error: ", "imgprep: hint: ").Warns(texts...)
}

// Line is standard output without its line end.
func (r Result) Line() string { return strings.TrimSpace(r.Out) }

func (r Result) String() string {
	return fmt.Sprintf("%s\nexit %d\n--- stdout\n%.2500s--- stderr\n%.2500s", r.command, r.Code, r.Out, r.Err)
}
