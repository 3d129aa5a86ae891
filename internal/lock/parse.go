package lock

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// NewerError is a lock that only a later imgprep can read.
type NewerError struct {
	File    string
	Version int
	// Needs are the features that this one lacks.
	Needs []string
}

func (e *NewerError) Error() string {
	if e.Version <= FormatVersion {
		return fmt.Sprintf("%s needs a feature that this imgprep lacks: %.200s", e.File, strings.Join(e.Needs, ", "))
	}
	return fmt.Sprintf("%s has format version %d, and this imgprep reads up to %d", e.File, e.Version, FormatVersion)
}

// Read loads a lock file, and brings it to the current format.
func Read(from *input.Reader, path string) (*Lock, error) {
	file, err := from.Read(path, MaxSize)
	if err != nil {
		return nil, err
	}

	if bytes.HasPrefix(file.Data, []byte(FileName+"\x00")) {
		return nil, hint.Errorf("%s is a bundle or a binary delta, not a lock", path).
			Hint("`tar -xf BUNDLE %s` gets a bundle's lock; `imgprep rebuild` makes a bundle of a delta", FileName)
	}

	l, err := Parse(path, file.Data)
	if err != nil && len(hint.Of(err)) == 0 {
		return nil, hint.Wrap(err).Hint("restore it from version control, or write it again with `imgprep lock`")
	}
	if err != nil {
		return nil, err
	}

	l.FormatVersion = FormatVersion
	return l, nil
}

// Parse reads a lock, and checks every name and digest in it. An older one is migrated, and keeps its FormatVersion for
// the bundle around it.
func Parse(file string, data []byte) (*Lock, error) {
	docs, err := yamldoc.All(file, data)
	if err != nil {
		return nil, err
	}

	// The version comes first, since the other fields of a later format may not decode.
	version, isLock := formatVersionOf(docs)
	if !isLock {
		return nil, hint.Errorf("%s is not an imgprep lock: it has no formatVersion", file).
			Hint("a lock is what `imgprep lock` writes, as %s; restore a damaged one from version control", FileName)
	}
	if needs := docs[0].Get("needs").Texts(); version > FormatVersion || len(needs) > 0 {
		return nil, hint.Wrap(&NewerError{File: file, Version: version, Needs: needs}).
			Hint("use the imgprep that wrote it, or a later one")
	}

	l := &Lock{}
	if err := docs[0].Decode(l); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	err = cmp.Or(project.CheckName(l.Request.Name), l.validateAddOnsOnly(),
		l.validateImages(), l.validateControllers(), l.validateFiles(),
		l.validateExtra())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}

	l.migrate()
	return l, nil
}

func formatVersionOf(docs []yamldoc.Node) (version int, ok bool) {
	if len(docs) != 1 {
		return 0, false
	}

	err := docs[0].Get("formatVersion").Decode(&version)
	return version, err == nil && version >= 1
}

func (l *Lock) validateImages() error {

	hasVersions := (len(l.Kubernetes) > 0 || l.AddOnsOnly()) && len(l.Kubeadm) == len(l.Kubernetes)
	hasContent := len(l.Images) > 0 || (l.AddOnsOnly() && len(l.Artifacts)+len(l.Files)+len(l.Extra) > 0)
	if (!hasContent && l.Receipt == nil) || !hasVersions || len(l.Arch) == 0 {
		return errors.New("it lacks its images, versions or architectures")
	}

	seen := map[string]bool{}
	for _, entry := range l.Entries() {
		if err := entry.validate(l.Arch); err != nil {
			return err
		}

		if entry.WholeIndex && l.FormatVersion < 2 {
			return errors.New("format 1 has no wholeIndex")
		}

		if err := l.validateSignatures(entry); err != nil {
			return fmt.Errorf("%s: %w", entry.Name, err)
		}

		if seen[entry.Name] {
			return fmt.Errorf("it lists %s twice", entry.Name)
		}
		seen[entry.Name] = true
	}
	return nil
}

// validate checks an entry of a lock that is for the given architectures.
func (e Entry) validate(arches []string) error {
	if e.IsArtifact() {
		return e.Artifact.validate()
	}

	name, err := ref.Parse(e.Name)
	if err != nil {
		return err
	}

	switch {
	case name.String() != e.Name:
		return fmt.Errorf("%s is not a full image name", e.Name)
	case e.Digest.Algorithm != "sha256" || len(e.Platforms) == 0:
		return fmt.Errorf("%s lacks its digests", e.Name)
	case e.From != "" && !isFullName(e.From):
		return fmt.Errorf("%s is not a full image name", e.From)
	case name.Digest != "" && name.Digest != e.Digest.String():
		return fmt.Errorf("%s is locked to a digest other than the one in its name", e.Name)
	}

	for _, spelling := range e.Spellings {
		if ref.Full(spelling) != e.Name {
			return fmt.Errorf("%q is not another way to write %s", spelling, e.Name)
		}
	}

	return e.validatePlatforms(arches)
}

func (e Entry) validatePlatforms(arches []string) error {
	for _, platform := range e.Platforms {
		if platform.Manifest.Hex == "" || platform.Config.Hex == "" {
			return fmt.Errorf("%s lacks its digests for %.200s", e.Name, cmp.Or(platform.Arch, "a platform"))
		}
	}

	for _, arch := range arches {
		_, locked := e.For(arch)
		if !locked && e.Required && e.IsFor(arch) && !e.WholeIndex {
			return fmt.Errorf("%s lacks its digests for %s", e.Name, arch)
		}
	}
	return nil
}

func isFullName(text string) bool {
	name, err := ref.Parse(text)
	return err == nil && name.String() == text
}
