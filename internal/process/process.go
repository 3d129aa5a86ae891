// Package process finds a daemon's command line, where no API tells its settings.
package process

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// procFS is a directory with one subdirectory for each process.
type procFS string

const hostProcesses procFS = "/proc"

// Process is a running program.
type Process struct {
	PID  int
	Args []string
}

// Exe is the process's binary, even if the file has since been replaced.
func (p Process) Exe() string { return filepath.Join(hostProcesses.dir(p.PID), "exe") }

// WorkDir is the directory that the process's relative paths start from.
func (p Process) WorkDir() string { return filepath.Join(hostProcesses.dir(p.PID), "cwd") }

// Path returns a path from the process's command line in a form that this process can open.
func (p Process) Path(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	// Join would take ".." from the link's name, and not from the directory that it leads to.
	return p.WorkDir() + string(filepath.Separator) + path
}

// Flag returns the last value of --name or -name, which follows "=" or is the next argument.
func (p Process) Flag(name string) string {
	var value string
	for i, arg := range p.Args {
		key, inline, hasInline := strings.Cut(arg, "=")
		if key != "--"+name && key != "-"+name {
			continue
		}

		value = inline
		if !hasInline && i+1 < len(p.Args) {
			value = p.Args[i+1]
		}
	}
	return value
}

// Named returns a running process of the program.
func Named(program string) (Process, bool) { return hostProcesses.named(program) }

func (fs procFS) named(program string) (Process, bool) {
	entries, _ := os.ReadDir(string(fs)) // Without /proc, no process is found.
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}

		p, ok := fs.read(pid)
		if ok && filepath.Base(p.Args[0]) == program {
			return p, true
		}
	}
	return Process{}, false
}

// read returns a process of root's or of this user's. Another user's is not to be believed, and its
// binary is not to be run.
func (fs procFS) read(pid int) (Process, bool) {
	dir := fs.dir(pid)
	cmdline, err := os.ReadFile(filepath.Join(dir, "cmdline"))
	if err != nil || len(cmdline) == 0 || !hasTrustedOwner(dir) {
		return Process{}, false
	}

	args := strings.Split(strings.TrimSuffix(string(cmdline), "\x00"), "\x00")
	return Process{PID: pid, Args: args}, true
}

func (fs procFS) dir(pid int) string { return filepath.Join(string(fs), strconv.Itoa(pid)) }
