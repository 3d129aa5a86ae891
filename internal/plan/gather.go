// Package plan turns what the user asks for into a plan. It combines the flags, the project file
// and the lock, reads the files that they name, finds a kubeadm to ask, and calls the resolver.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Purpose is what a command does with the lock file.
type Purpose int

const (
	// UseLock only reads it. A lock that is named must exist, and one that is the whole request needs no other file.
	UseLock Purpose = iota
	// JudgeByLock is UseLock behind the gap, where a chart is rendered only if the lock cannot stand in for that.
	JudgeByLock
	// UpdateLock checks it or builds on it. It need not exist, and its request is resolved again.
	UpdateLock
	// ReplaceLock is UpdateLock, but a damaged lock counts as absent.
	ReplaceLock
)

// Options say where a request is to be found.
type Options struct {
	Flags project.Flags
	// Narrowing are the keys that the command applies to a lock by itself, such as a node's role.
	Narrowing []string
	// ProjectPath and LockPath are empty for the default files, which need not exist.
	ProjectPath, LockPath string
	Purpose               Purpose

	Files        *input.Reader
	FetchKubeadm KubeadmFetcher
	Fetcher      Fetcher
	Note         func(format string, args ...any)
	// ReadControllers is nil for a command that writes no lock.
	ReadControllers ControllerReader
}

// Origin is where a request came from. Flags override each of the others.
type Origin int

// The origins.
const (
	Nowhere Origin = iota
	FromFlags
	FromProject
	FromLock
)

// Inputs is the user's request, before it is resolved.
type Inputs struct {
	Origin Origin
	// Settings has paths that can be opened as they stand.
	Settings project.Settings
	// Lock is nil if there is none at LockPath.
	Lock     *lock.Lock
	LockPath string
	// IsSideBundle: the flags ask for a small bundle beside the project's own.
	IsSideBundle bool

	options     Options
	projectPath string
	manifests   *addon.Scan // nil until they are read
	charts      []lock.Chart
	// downloaded has an artifact for each remote chart.
	downloaded []lock.Artifact
	sources    []Source
	// followed has the real paths of the places that Flux's and Argo CD's objects led to.
	followed []string
	// unread is what a lock's request names, and this host lacks.
	unread struct{ config, addOns bool }
	// askedKubeadm: the plan rests on the answer of a binary. lackedKubeadm: it would, if that binary were here.
	askedKubeadm, lackedKubeadm bool
	// replaced are the keys of the project or the lock from which a flag drops an item.
	replaced []string
}

// Gather lays the flags over the project file, or if they name no version, over the lock's request.
func Gather(o Options) (*Inputs, error) {
	in := &Inputs{options: o, projectPath: cmp.Or(o.ProjectPath, project.FileName)}
	in.LockPath = cmp.Or(o.LockPath, filepath.Join(filepath.Dir(in.projectPath), lock.FileName))
	if err := cmp.Or(o.Flags.CheckPlaces(), in.refuseStrangersFiles()); err != nil {
		return nil, err
	}
	if err := in.readLock(); err != nil {
		return nil, err
	}

	switch {
	case in.usesProject():
		if err := in.readProject(); err != nil {
			return nil, err
		}
	case in.Lock != nil && !o.Flags.SelectsVersion():
		in.takeLockRequest()
	case in.HasFlags():
		in.Origin = FromFlags
	}

	if in.asksForSideBundle() {
		if err := in.startSideBundle(); err != nil {
			return nil, err
		}
	}
	if err := in.Lock.RefuseReceipt(in.LockPath); err != nil {
		return nil, err
	}

	// Flags that only narrow a lock leave its request as it is.
	others := project.Flags{Given: o.Flags.Besides(o.Narrowing...)}
	if in.Lock != nil && len(others.Changes()) == 0 {
		in.options.Flags.Given = others.Given
	}
	// Resolved under another repository, the images would lose their digests.
	if in.Lock != nil && !o.Flags.SelectsVersion() && slices.Contains(o.Narrowing, "image-repository") {
		in.options.Flags.Given = in.options.Flags.Besides("image-repository")
	}

	in.replaced = in.Settings.Replaced(in.options.Flags)
	in.Settings = in.Settings.With(in.options.Flags)
	return in, nil
}

// FromSettings lays the flags over the given settings, and reads neither a project file nor a lock.
func FromSettings(base project.Settings, o Options) *Inputs {
	return &Inputs{Origin: FromFlags, Settings: base.With(o.Flags), options: o}
}

// Lists returns the lists of the project or the lock that a further flag would replace.
func (in *Inputs) Lists() project.Lists {
	if in.Origin != FromProject && in.Origin != FromLock {
		return project.Lists{}
	}

	lists := project.Lists{Settings: in.Settings, Given: in.options.Flags.Given}
	if in.Origin == FromProject {
		lists.File = in.projectPath
	}
	return lists
}

// HasFlags reports whether flags change the request.
func (in *Inputs) HasFlags() bool {
	return len(in.options.Flags.Changes()) > 0
}

func (in *Inputs) onlyReadsLock() bool {
	return in.options.Purpose == UseLock || in.options.Purpose == JudgeByLock
}

// lockIsNamedInput reports whether the user gave a lock to be read.
func (in *Inputs) lockIsNamedInput() bool { return in.options.LockPath != "" && in.onlyReadsLock() }

// usesProject lets a lock that is named alone win over a project file that merely lies here.
func (in *Inputs) usesProject() bool {
	if in.options.ProjectPath != "" {
		return true
	}
	return input.Exists(in.projectPath) && !in.lockIsNamedInput()
}

// refuseStrangersFiles checks the project and the lock that were only found. A request names programs to run and
// files to carry, so whoever could leave one in a shared directory would act as this user.
func (in *Inputs) refuseStrangersFiles() error {
	const fix = "if you trust it, name it with %s; or else run imgprep in another directory"
	o := in.options

	if o.ProjectPath == "" && in.usesProject() {
		if err := input.RequireTrusted(in.projectPath); err != nil {
			return hint.Wrap(err).Hint(fix, "--project "+project.FileName)
		}
	}
	if o.LockPath == "" && input.Exists(in.LockPath) {
		if err := input.RequireTrusted(in.LockPath, o.ProjectPath); err != nil {
			return hint.Wrap(err).Hint(fix, "--lock")
		}
	}
	return nil
}

func (in *Inputs) readLock() error {
	isOnlyOutput := in.options.Purpose == ReplaceLock && atomicfile.IsStream(in.LockPath)
	if isOnlyOutput || (!in.lockIsNamedInput() && !input.Exists(in.LockPath)) {
		return nil
	}

	l, err := lock.Read(in.options.Files, in.LockPath)
	if err == nil {
		in.Lock = l
		return nil
	}

	// A later imgprep's lock is not damaged, and replacing it would lose what it holds.
	_, isNewer := errors.AsType[*lock.NewerError](err)
	if in.options.Purpose == ReplaceLock && !isNewer {
		return nil
	}
	return err
}

func (in *Inputs) readProject() error {
	file, err := in.options.Files.Read(in.projectPath, input.MaxSettings)
	if err != nil {
		return err
	}
	settings, err := project.Parse(in.projectPath, file.Data)
	if err != nil {
		return err
	}

	if err := settings.CheckPlaces(); err != nil {
		return fmt.Errorf("%s: %w", in.projectPath, err)
	}

	in.Origin = FromProject
	in.Settings = settings.FromDir(filepath.Dir(in.projectPath))
	return nil
}

// takeLockRequest also takes what the lock's request left to the host that wrote it.
func (in *Inputs) takeLockRequest() {
	in.Origin = FromLock
	in.Settings = in.Lock.Request.FromDir(filepath.Dir(in.LockPath))
	if !ref.HasAll(in.Settings.Arch) {
		in.Settings.Arch = in.Lock.Arch
	}
	if !in.Settings.SelectsVersion() {
		in.Settings.K8s = in.Lock.Kubernetes
	}
}

// ReadsStdin reports whether Resolve will read standard input.
func (in *Inputs) ReadsStdin() bool {
	return !in.isBareLock() && in.Settings.StdinUses() > 0
}
