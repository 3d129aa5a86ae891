package release

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"
	"gopkg.in/yaml.v3"
)

// Version is a full semantic version, written with a leading v.
type Version struct{ semver.Version }

// ParseVersion reads MAJOR.MINOR.PATCH, with an optional v, pre-release and build.
func ParseVersion(s string) (Version, error) {
	v, err := semver.StrictNewVersion(strings.TrimPrefix(s, "v"))
	if err != nil {
		return Version{}, fmt.Errorf("%q is not a version such as v1.34.3", s)
	}
	return Version{*v}, nil
}

// NewVersion makes a release version from its numbers.
func NewVersion(major, minor, patch uint64) Version {
	return Version{*semver.New(major, minor, patch, "", "")}
}

func (v Version) String() string { return "v" + v.Version.String() }

// Core is the version without its pre-release and build.
func (v Version) Core() Version { return NewVersion(v.Major(), v.Minor(), v.Patch()) }

// Cmp orders versions by precedence.
func (v Version) Cmp(o Version) int { return v.Compare(&o.Version) }

// SameMinor reports whether the versions differ at most in their patch.
func (v Version) SameMinor(o Version) bool { return v.Major() == o.Major() && v.Minor() == o.Minor() }

// UnmarshalYAML implements yaml.Unmarshaler.
func (v *Version) UnmarshalYAML(n *yaml.Node) (err error) {
	*v, err = ParseVersion(n.Value)
	return err
}

// MarshalYAML implements yaml.Marshaler.
func (v Version) MarshalYAML() (any, error) { return v.String(), nil }

// Span is an inclusive run of releases.
type Span struct {
	First Version `yaml:"first"`
	Last  Version `yaml:"last"`
}

// Holds reports whether v is one of the releases. A pre-release is none of them.
func (s Span) Holds(v Version) bool {
	return v.Prerelease() == "" && s.First.Cmp(v) <= 0 && v.Cmp(s.Last) <= 0
}

// Touches reports whether any of the releases is of the given minor.
func (s Span) Touches(major, minor uint64) bool {
	return s.First.Major() == major && s.First.Minor() <= minor && minor <= s.Last.Minor()
}

func (s Span) String() string {
	if s.First.Cmp(s.Last) == 0 {
		return s.First.Version.String()
	}
	return s.First.Version.String() + " to " + s.Last.Version.String()
}

// Range is a version constraint. The zero Range holds every version.
type Range struct{ c *semver.Constraints }

// Holds reports whether v, or the release that it leads up to, is in the range.
func (r Range) Holds(v Version) bool {
	core := v.Core()
	return r.c == nil || r.c.Check(&core.Version)
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (r *Range) UnmarshalYAML(n *yaml.Node) (err error) {
	r.c, err = semver.NewConstraint(n.Value)
	return err
}

// ParsePackaged reads the upstream release out of a packaged version, such as 1.6.20~ds1 or
// 1.7.27-0ubuntu1.
func ParsePackaged(s string) (Version, error) {
	if i := strings.IndexAny(s, "~+- "); i >= 0 {
		s = s[:i]
	}
	return ParseVersion(s)
}
