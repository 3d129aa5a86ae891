package project

import (
	"slices"
	"strings"
)

// Flags is the request keys of one command line.
type Flags struct {
	Settings
	// Given names the keys that were set, since false may override true.
	Given []string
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

// KubeadmIsPath reports whether Kubeadm names a binary, and not a version.
func (s Settings) KubeadmIsPath() bool {
	return strings.ContainsAny(s.Kubeadm, `/\`) || strings.HasPrefix(s.Kubeadm, "kubeadm")
}
