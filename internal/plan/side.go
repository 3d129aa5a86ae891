package plan

import (
	"path/filepath"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file starts a small bundle beside a project's own.

// contentKeys are those whose flags name what a bundle holds.
var contentKeys = []string{"image", "images-from", "manifests", "artifact", "file"}

// asksForSideBundle reports whether the flags give add-ons of their own, under another name than the project's.
func (in *Inputs) asksForSideBundle() bool {
	flags := in.options.Flags
	namesContent := len(flags.Besides(contentKeys...)) < len(flags.Given)
	isOtherName := flags.Name != "" && flags.Name != (&lock.Lock{Request: in.Settings}).Name()
	return flags.AddOnsOnly && namesContent && isOtherName && in.options.LockPath == ""
}

// startSideBundle keeps only what the project says of its nodes and of its network. Its lock is NAME.lock.
func (in *Inputs) startSideBundle() error {
	if name := in.options.Flags.Name; name == "bundle" || name == "imgprep" {
		return hint.Errorf("the files of a bundle named %s would replace the project's own", name).
			Hint("give another --name")
	}

	own := in.Settings
	in.Settings = project.Settings{
		Arch: own.Arch, Source: own.Source, Signatures: own.Signatures, Mirror: own.Mirror, Site: own.Site,
	}
	if in.Lock != nil {
		in.Settings.K8s = in.Lock.Kubernetes
		if !ref.HasAll(own.Arch) {
			in.Settings.Arch = in.Lock.Arch
		}
	} else {
		in.Settings.K8s = own.K8s
	}
	if in.Origin == FromProject || in.Origin == FromLock {
		in.IsSideBundle = true
		in.options.Note("%s is a bundle of its own, with none of the project's images", in.options.Flags.Name)
	}

	in.Origin, in.Lock = FromFlags, nil
	in.LockPath = filepath.Join(filepath.Dir(in.LockPath), in.options.Flags.Name+".lock")
	if input.Exists(in.LockPath) {
		if err := input.RequireTrusted(in.LockPath, in.options.ProjectPath); err != nil {
			return err
		}
	}
	return in.readLock()
}
