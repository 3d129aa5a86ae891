// Package process finds a daemon's command line, where no API tells its settings.
package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Process is a running program.
type Process struct {
	PID  int
	Args []string
}

// Exe is the process's binary, even if the file has since been replaced.
func (p Process) Exe() string { return fmt.Sprintf("/proc/%d/exe", p.PID) }

// Flag returns the last value of --name or -name.
func (p Process) Flag(name string) (value string) {
	for i, arg := range p.Args {
		key, inline, joined := strings.Cut(arg, "=")
		if key != "--"+name && key != "-"+name {
			continue
		}
		if value = inline; !joined && i+1 < len(p.Args) {
			value = p.Args[i+1]
		}
	}
	return value
}

// read returns a process of root's or of this user's. Another user's is not to be believed, and its
// binary is not to be run.
func read(pid int) (Process, bool) {
	cmdline, err := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
	if err != nil || len(cmdline) == 0 || !trusted(pid) {
		return Process{}, false
	}
	return Process{pid, strings.Split(strings.TrimSuffix(string(cmdline), "\x00"), "\x00")}, true
}

// Named returns a running process of the program.
func Named(program string) (Process, bool) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, ok := read(pid); ok && filepath.Base(p.Args[0]) == program {
				return p, true
			}
		}
	}
	return Process{}, false
}
