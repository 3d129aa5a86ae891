package project

import (
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// Flags is the request keys of one command line.
type Flags struct {
	Settings
	// Given names the keys that were set, since false may override true.
	Given []string
}

// Besides returns the given keys that are none of these, in order.
func (f Flags) Besides(keys ...string) []string {
	isListed := func(key string) bool { return slices.Contains(keys, key) }
	return slices.DeleteFunc(slices.Sorted(slices.Values(f.Given)), isListed)
}

// Changes returns the given keys that change which images are wanted, or what else a bundle holds.
func (f Flags) Changes() []string {
	return slices.DeleteFunc(slices.Clone(f.Given), func(name string) bool {
		key, _ := findKey(name)
		return key.keepsLock
	})
}

// With returns the settings, with those that the flags give replaced.
func (s Settings) With(flags Flags) Settings {
	for _, key := range Keys {
		if slices.Contains(flags.Given, key.Name) {
			key.copyValue(&s, &flags.Settings)
		}
	}
	return s
}

// SelectsVersion reports whether any key that can decide the Kubernetes version is set.
func (s Settings) SelectsVersion() bool {
	return slices.ContainsFunc(Keys, func(k Key) bool { return k.SelectsVersion && len(k.values(&s)) > 0 })
}

// CarriesFiles reports whether a bundle is to hold more than images.
func (s Settings) CarriesFiles() bool { return !s.CarriesSameFiles(Settings{}) }

// CarriesSameFiles compares the keys that say which files a bundle carries.
func (s Settings) CarriesSameFiles(other Settings) bool {
	sameSwitches := s.CarryInputs == other.CarryInputs && s.Binaries == other.Binaries
	return sameSwitches && slices.Equal(s.File, other.File) && slices.Equal(s.ImgprepBinary, other.ImgprepBinary)
}

// KubeadmIsPath reports whether Kubeadm names a binary, and not a version.
func (s Settings) KubeadmIsPath() bool {
	return strings.ContainsAny(s.Kubeadm, `/\`) || strings.HasPrefix(s.Kubeadm, "kubeadm")
}

// Replaced returns the list keys from which the flags drop an item. Versions are left out, as one is meant to go.
func (s Settings) Replaced(flags Flags) []string {
	var names []string
	for _, key := range Keys {
		if key.List == nil || key.SelectsVersion || !slices.Contains(flags.Given, key.Name) {
			continue
		}

		isDropped := func(item string) bool { return !slices.Contains(key.values(&flags.Settings), item) }
		if slices.ContainsFunc(key.values(&s), isDropped) {
			names = append(names, key.Name)
		}
	}
	return names
}

// OneSandboxImage is the sandbox image of every node. It is empty if none is given, or the fleet is mixed.
func (s Settings) OneSandboxImage() string {
	if len(set.Sorted(s.SandboxImages)) != 1 || len(set.Sorted(s.Runtimes)) > 1 {
		return ""
	}
	return s.SandboxImages[0]
}

var bundleName = regexp.MustCompile(`^([A-Za-z0-9][\w.-]{0,62})?$`)

// CheckName refuses a bundle's name that could not be a file's, or a label's. An empty one is the default.
func CheckName(name string) error {
	if !bundleName.MatchString(name) {
		return hint.Errorf("%.100q cannot be a bundle's name", name).
			Hint("use up to 63 letters, digits, dots, hyphens and underscores, and start with a letter or a digit")
	}
	return nil
}
