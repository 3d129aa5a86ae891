package release

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"gopkg.in/yaml.v3"
)

// Version is a full semantic version, written with a leading v.
type Version struct{ semver.Version }

// NewVersion makes a release version from its numbers.
func NewVersion(major, minor, patch uint64) Version {
	return Version{*semver.New(major, minor, patch, "", "")}
}

// ParseVersion reads MAJOR.MINOR.PATCH, with an optional v, pre-release and build.
func ParseVersion(s string) (Version, error) {
	v, err := semver.StrictNewVersion(strings.TrimPrefix(s, "v"))
	if err != nil {
		return Version{}, fmt.Errorf("%q is not a version such as v1.34.3", s)
	}

	return Version{*v}, nil
}

// ParsePackaged reads the upstream release out of a packaged version, such as 1.6.20~ds1 or
// 1.7.27-0ubuntu1.
func ParsePackaged(s string) (Version, error) {
	if suffix := strings.IndexAny(s, "~+- "); suffix >= 0 {
		s = s[:suffix]
	}

	return ParseVersion(s)
}

func (v Version) String() string {
	return "v" + v.Version.String()
}

// Core returns the version without its pre-release and build.
func (v Version) Core() Version {
	return NewVersion(v.Major(), v.Minor(), v.Patch())
}

// IsVendors reports whether the pre-release is a vendor's mark on a release, as in v1.30.3-eks-1-30-12.
func (v Version) IsVendors() bool {
	stage, _, _ := strings.Cut(v.Prerelease(), ".")

	return !slices.Contains([]string{"", "alpha", "beta", "rc"}, stage)
}

var distributionMark = regexp.MustCompile(`[-+](k3s|rke2|k0s)`)

// Distribution names the distribution without kubeadm that the version is of, as in v1.31.4+k3s1, or is empty.
func (v Version) Distribution() string {
	return strings.TrimLeft(distributionMark.FindString(v.String()), "-+")
}

// Cmp orders versions by precedence, which ignores the build.
func (v Version) Cmp(other Version) int {
	return v.Compare(&other.Version)
}

// SameMinor reports whether the versions have the same major and minor.
func (v Version) SameMinor(other Version) bool {
	return v.Major() == other.Major() && v.Minor() == other.Minor()
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (v *Version) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := ParseVersion(node.Value)
	if err != nil {
		return err
	}

	*v = parsed

	return nil
}

// MarshalYAML implements yaml.Marshaler.
func (v Version) MarshalYAML() (any, error) {
	return v.String(), nil
}
