// Package planning works out what the user asks for, from the flags, the project file, the lock and
// the kubeadm on PATH, and reads the files that they name for the resolver.
package planning

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/project"
)

// Options are the flags of a command that resolves.
type Options struct {
	Files *input.Reader
	Flags project.Settings
	// Given names the flags that were set, since false may override true.
	Given []string
	// Project and Lock are the files' paths, or empty for the usual ones, which need not exist.
	Project, Lock string
	// Writing: the lock is about to be written or checked. It need not exist, and its own request is
	// resolved again. IgnoreLock lets a damaged one be replaced.
	Writing, IgnoreLock bool
	// Fetch is nil unless kubeadm may be downloaded.
	Fetch Fetch
	Note  func(format string, args ...any)
}

// Origin is where a request came from.
type Origin int

// Flags override each of the others.
const (
	Nowhere Origin = iota
	FromFlags
	FromProject
	FromLock
)

// Inputs is the user's request, before it is resolved.
type Inputs struct {
	Options
	Origin Origin
	// Settings has paths that can be opened as they stand.
	Settings project.Settings
	// LockFile is nil if there is none at LockPath.
	LockFile *lock.Lock
	LockPath string
}

// Gather lays the flags over the project file, or if they name no version, over the lock's request.
func Gather(o Options) (*Inputs, error) {
	projectPath := cmp.Or(o.Project, project.FileName)
	r := &Inputs{Options: o, LockPath: cmp.Or(o.Lock, filepath.Join(filepath.Dir(projectPath), lock.FileName))}
	var err error
	if o.Lock != "" && !o.Writing || input.Exists(r.LockPath) {
		if r.LockFile, err = lock.Read(o.Files, r.LockPath); err != nil && (!o.IgnoreLock || isNewer(err)) {
			return nil, err
		}
	}
	lockAlone := o.Lock != "" && o.Project == "" && !o.Writing
	switch {
	case o.Project != "" || input.Exists(projectPath) && !lockAlone:
		file, err := o.Files.Read(projectPath, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		if r.Settings, err = project.Parse(projectPath, file.Data); err != nil {
			return nil, err
		}
		r.Origin, r.Settings = FromProject, r.Settings.MapPaths(under(filepath.Dir(projectPath)))
		r.Project = projectPath
	case r.LockFile != nil && !namesVersion(o.Flags):
		r.Origin, r.Settings = FromLock, r.LockFile.Request.MapPaths(under(filepath.Dir(r.LockPath)))
		if r.Settings.Arch = r.LockFile.Arch; !namesVersion(r.Settings) {
			r.Settings.K8s = r.LockFile.Kubernetes
		}
	case len(o.Given) > 0:
		r.Origin = FromFlags
	}
	r.Settings.Override(&o.Flags, o.Given)
	return r, nil
}

func isNewer(err error) bool {
	_, newer := errors.AsType[*lock.NewerError](err)
	return newer
}

func namesVersion(r project.Settings) bool {
	return len(r.K8s) > 0 || r.Kubeadm != "" || r.Config != ""
}

// NamesVersion reports whether anything but the kubeadm on PATH decides the version.
func (r *Inputs) NamesVersion() bool { return namesVersion(r.Settings) }

func under(dir string) func(string) string {
	return func(path string) string {
		if path = filepath.FromSlash(path); filepath.IsAbs(path) {
			return path
		}
		return filepath.Join(dir, path)
	}
}

// forLock returns the settings with paths that hold from the lock's folder, on any system.
func (r *Inputs) forLock() project.Settings {
	dir, _ := filepath.Abs(filepath.Dir(r.LockPath)) // Without a working folder, paths stay as they are.
	return r.Settings.MapPaths(func(path string) string {
		abs, _ := filepath.Abs(path)
		if rel, err := filepath.Rel(dir, abs); err == nil && (filepath.IsLocal(rel) || !filepath.IsAbs(path)) {
			path = rel
		}
		return filepath.ToSlash(path)
	})
}

// ReadsStdin counts the settings that name standard input.
func (r *Inputs) ReadsStdin() (count int) {
	for _, path := range slices.Concat(r.Settings.ImagesFrom, r.Settings.Manifests, []string{r.Settings.Config}) {
		if path == "-" {
			count++
		}
	}
	return count
}
