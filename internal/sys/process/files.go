package process

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// This file tells whether this process can write files in a daemon's place. Each answer is false if it is not known.

// HasOpen reports whether the process has open the file that this process finds at a path.
func (p Process) HasOpen(path string) bool {
	descriptors := filepath.Join(hostProcesses.dir(p.PID), "fd")
	entries, _ := os.ReadDir(descriptors)

	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		// The name is compared first, since a look at a file on a dead network mount would hang.
		link := filepath.Join(descriptors, entry.Name())
		target, _ := os.Readlink(link)
		return filepath.Base(target) == filepath.Base(path) && isSameFile(link, path)
	})
}

// Sees reports whether an absolute path leads to the same file for the process as for this one, even though it may
// have other mounts.
func (p Process) Sees(path string) bool {
	// The kernel would follow an absolute link from this process's root, and not from the other's.
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && isSameFile(resolved, filepath.Join(hostProcesses.dir(p.PID), "root", resolved))
}

// IsRootLikeSelf reports whether the process and this one are both the host's root, outside any user namespace, with
// the same group, capabilities and security label. A file that either makes is then the same.
func (p Process) IsRootLikeSelf() bool { return hostProcesses.isRootLikeSelf(p.PID) }

func (fs procFS) isRootLikeSelf(pid int) bool {
	own := identityOf(filepath.Join(string(fs), "self"))
	return own.users == "0 0 0 0" && own.userMap == "0 0 4294967295" && own == identityOf(fs.dir(pid))
}

// identity is all of a process that decides how the kernel treats its writes.
type identity struct {
	users, groups, userMap, capabilities string
	// label is SELinux's or AppArmor's, or empty.
	label string
}

func identityOf(dir string) identity {
	words := func(file string) string {
		data, _ := os.ReadFile(filepath.Join(dir, file))
		return strings.Join(strings.Fields(string(data)), " ")
	}

	status := readStatus(dir)
	return identity{
		users:        strings.Join(status["Uid"], " "),
		groups:       strings.Join(status["Gid"], " "),
		userMap:      words("uid_map"),
		capabilities: strings.Join(status["CapEff"], " "),
		label:        words("attr/current"),
	}
}

func isSameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
