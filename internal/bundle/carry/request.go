package carry

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// Request is the files that a plan's settings ask for. Its Set has no digests until Describe.
type Request struct {
	Set
	Plan       *plan.Result
	Note, Warn func(format string, args ...any)

	// hasImgprep has the architectures for which the settings name one.
	hasImgprep []string
}

// ForLock returns the files as a project's lock has them. The programs that keep holds are not looked up again.
func (r *Request) ForLock(ctx context.Context, keep *lock.Lock) ([]lock.File, error) {
	if err := r.gather(ctx); err != nil {
		return nil, err
	}
	if err := r.refuseOutput(r.Plan.LockPath); err != nil {
		return nil, err
	}

	files, err := r.Describe(ctx, keep)
	for i := range files {
		files[i].IsPrivate = false // It would differ from one checkout to the next.
	}
	return files, err
}

// CheckLock hashes the files again, and with a network asks for the programs' checksums. It fails on a difference.
func (r *Request) CheckLock(ctx context.Context, offline bool) error {
	var keep *lock.Lock
	if offline {
		keep = r.Plan.Lock
	}

	files, err := r.ForLock(ctx, keep)
	if err != nil {
		return err
	}
	return r.stale(files)
}

func (r *Request) gather(ctx context.Context) error {
	settings := r.Plan.Settings
	for _, path := range settings.File {
		add := r.AddTree
		if project.IsURL(path) {
			add = r.AddURL
		}
		if err := add(path); err != nil {
			return err
		}
	}
	if settings.CarryInputs {
		if err := r.addInputs(ctx); err != nil {
			return err
		}
	}

	if settings.Binaries && len(r.Plan.Draft.Kubernetes) == 0 {
		r.Note("--binaries carries only imgprep, since no Kubernetes version is given")
	}
	if settings.Binaries {
		r.addKubernetes(r.Plan.Draft, r.arches())
	}

	for _, path := range settings.ImgprepBinary {
		if err := r.addNamedImgprep(path); err != nil {
			return err
		}
	}
	return nil
}

// arches leaves 32-bit arm out of "all", since Kubernetes has had no kubelet for it from 1.27 on.
func (r *Request) arches() []string {
	requested := r.Plan.Settings.Arch
	return slices.DeleteFunc(slices.Clone(r.Plan.Draft.Arch), func(arch string) bool {
		return arch == "arm" && ref.HasAll(requested) && !slices.Contains(requested, arch)
	})
}

func (r *Request) addInputs(ctx context.Context) error {
	const namesShown = 5

	sources, err := r.Plan.Sources(ctx)
	if err != nil {
		return err
	}

	for _, source := range sources {
		file := lock.File{Path: "inputs/" + source.Name, IsPrivate: source.IsPrivate}
		if len(source.LeftOut) > 0 {
			r.Warn("%s is carried without %s; create these inside the air gap", file.Path,
				phrase.Some(source.LeftOut, namesShown))
		}

		if source.Data != nil {
			r.AddData(file, source.Data)
		} else if err := r.AddFile(file, source.Path); err != nil {
			return err
		}
	}
	return nil
}

func (r *Request) addNamedImgprep(path string) error {
	built, err := ReadImgprep(path)
	if err != nil {
		return err
	}
	if arches := r.arches(); !slices.Contains(arches, built.Arch) {
		return hint.Errorf("%s is not built for Linux on %s", path, strings.Join(arches, " or ")).
			Hint("name the build for the nodes")
	}

	r.warnIfDynamic(built)
	r.hasImgprep = append(r.hasImgprep, built.Arch)
	return r.AddImgprep(built, false)
}

// addPacker adds the running program for the nodes that it fits, and warns of the others.
func (r *Request) addPacker() error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	built, err := ReadImgprep(path)
	if err != nil {
		return err
	}

	isNamed := func(arch string) bool { return slices.Contains(r.hasImgprep, arch) }
	lacking := slices.DeleteFunc(r.arches(), isNamed)
	for _, arch := range lacking {
		if arch != built.Arch {
			r.Warn("the bundle has no imgprep for linux/%s, since this one does not run there; "+
				"name that build with --imgprep-binary PATH", arch)
		}
	}
	if !slices.Contains(lacking, built.Arch) {
		return nil
	}

	r.warnIfDynamic(built)
	return r.AddImgprep(built, true)
}

func (r *Request) warnIfDynamic(built Imgprep) {
	if built.IsDynamic {
		r.Warn("%s needs this host's C library, so it may not run on the nodes; build it with `make build`",
			built.Path)
	}
}

// refuseOutput fails for a path that the command writes, or later ones will, and that would itself be carried.
func (r *Request) refuseOutput(path string) error {
	isBelow := func(root string) bool { return IsBelow(path, root) }
	if path == input.StdinPath || (!r.Holds(path) && !slices.ContainsFunc(r.Plan.Settings.File, isBelow)) {
		return nil
	}
	return hint.Errorf("%s is written by imgprep, and would be among the files that are carried", path).
		Hint("keep the files to carry in a directory of their own")
}

// stale returns an error that says how the lock file's files differ from the request's, or nil.
func (r *Request) stale(files []lock.File) error {
	const changesShown = 6
	isPacker := func(file lock.File) bool { return file.IsPacker }

	var changes lock.Changes
	changes.AddFiles(slices.DeleteFunc(slices.Clone(r.Plan.Lock.Files), isPacker), files)
	if changes.Empty() {
		return nil
	}

	fix := "run `imgprep lock --keep`"
	hasMoved := func(file lock.File) bool {
		isOther := func(locked lock.File) bool { return locked.URL == file.URL && locked.Digest != file.Digest }
		return file.URL != "" && slices.ContainsFunc(r.Plan.Lock.Files, isOther)
	}
	if slices.ContainsFunc(files, hasMoved) {
		fix = "if you trust what its URL now serves, run `imgprep lock`"
	}

	lines := phrase.Some(changes.Lines(), changesShown)
	return hint.Errorf("%s no longer matches the files to carry: %s", r.Plan.LockPath, lines).
		Hint("%s", fix).No()
}
