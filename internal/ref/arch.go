package ref

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
)

// Arches are the architectures that Kubernetes has released images for.
var Arches = []string{"amd64", "arm", "arm64", "ppc64le", "s390x"}

var archAliases = map[string]string{
	"x86_64": "amd64", "x86-64": "amd64", "amd64/v1": "amd64",
	"aarch64": "arm64", "arm64/v8": "arm64",
	"arm/v7": "arm", "armv7l": "arm", "armhf": "arm",
	"ppc64el": "ppc64le",
}

// ParseArch reads an architecture as Go, uname, Debian or a platform string spells it.
func ParseArch(s string) (string, error) {
	arch := NormalArch(s)
	if !slices.Contains(Arches, arch) {
		return "", hint.Errorf("unknown architecture %q", s).Hint("choose from %s", strings.Join(Arches, ", "))
	}
	return arch, nil
}

// NormalArch is ParseArch for what a node reports, which may be any architecture.
func NormalArch(s string) string {
	s = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(s)), "linux/")
	if arch, ok := archAliases[s]; ok {
		return arch
	}
	return s
}
