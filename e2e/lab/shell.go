package lab

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// deadURL refuses every connection.
const deadURL = "http://127.0.0.1:1"

// deadProxy makes every request for another host fail on loopback. Requests for loopback bypass a proxy.
func deadProxy() []string {
	return []string{"HTTPS_PROXY=" + deadURL, "HTTP_PROXY=" + deadURL}
}

// Shell runs programs in an empty directory, with a home and a cache of its own. Until it is given
// others, its runtime socket and its mirrors lead nowhere, so that no test reaches the host's runtime
// or the internet.
type Shell struct {
	T       T
	Dir     string
	Env     []string
	imgprep string
}

// NewShell takes the path of an imgprep binary.
func NewShell(t T, imgprep string) *Shell {
	path := os.Getenv("PATH")
	if tools := os.Getenv("IMGPREP_TOOLS"); tools != "" {
		path = filepath.Join(tools, "bin") + ":" + path
	}

	home := Dir(t)
	noSocket := filepath.Join(home, "none.sock")
	env := []string{
		"PATH=" + filepath.Dir(imgprep) + ":" + path,
		"HOME=" + home,
		"IMGPREP_CACHE_DIR=" + filepath.Join(home, "cache"),
		"IMGPREP_STATE_DIR=" + filepath.Join(home, "state"),
		"IMGPREP_SOCKET=" + noSocket,
		"CONTAINERD_ADDRESS=" + noSocket,
		"IMGPREP_KUBEADM_URL=" + deadURL,
		"IMGPREP_MIRROR=" + Mirrors(deadURL),
	}

	return &Shell{T: t, Dir: Dir(t), Env: append(env, deadProxy()...), imgprep: imgprep}
}

// In returns a copy for a subtest. It shares the directory, and has its own variables.
func (s *Shell) In(t T) *Shell {
	return &Shell{T: t, Dir: s.Dir, Env: slices.Clone(s.Env), imgprep: s.imgprep}
}

// Set sets a variable.
func (s *Shell) Set(name, value string) *Shell {
	s.Env = append(s.Env, name+"="+value) // The last value counts.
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

// PrependPath has the programs in a directory found before any others.
func (s *Shell) PrependPath(dir string) *Shell {
	return s.Set("PATH", dir+":"+s.Get("PATH"))
}

// Mirror sends the fetches from every public registry to one address.
func (s *Shell) Mirror(url string) *Shell {
	return s.Set("IMGPREP_MIRROR", Mirrors(url))
}

// On makes a containerd the runtime of imgprep and of ctr.
func (s *Shell) On(c *Containerd) *Shell {
	s.Set("IMGPREP_SOCKET", c.Socket)
	s.Set("CONTAINERD_ADDRESS", c.Socket)
	return s.Set("CONTAINERD_NAMESPACE", "k8s.io")
}

// Path returns the path of a file in the shell's directory.
func (s *Shell) Path(name string) string {
	return filepath.Join(s.Dir, name)
}

// Command prepares imgprep, or a program that Tool finds, to run in the shell.
func (s *Shell) Command(program string, args ...string) *exec.Cmd {
	s.T.Helper()

	path := s.imgprep
	if program != "imgprep" {
		path = Tool(s.T, program)
	}

	cmd := exec.CommandContext(s.T.Context(), path, args...)
	cmd.Dir = s.Dir
	cmd.Env = s.Env
	return cmd
}

// Run runs a program to its end, whatever its exit code.
func (s *Shell) Run(program string, args ...string) Result {
	s.T.Helper()

	var stdout, stderr bytes.Buffer
	cmd := s.Command(program, args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	cmd.SysProcAttr = dieWithParent()

	begun := time.Now()
	err := cmd.Run()
	took := time.Since(begun)
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		Check(s.T, err)
	}

	return Result{
		t:       s.T,
		command: program + " " + strings.Join(args, " "),
		Code:    cmd.ProcessState.ExitCode(),
		Out:     stdout.String(),
		Err:     stderr.String(),
		Took:    took,
	}
}

// Do runs a bash script, which stops at its first failure, and requires the given exit code.
func (s *Shell) Do(code int, format string, args ...any) Result {
	s.T.Helper()

	script := fmt.Sprintf(format, args...)
	return s.Run("bash", "-o", "pipefail", "-ec", script).Exits(code)
}
