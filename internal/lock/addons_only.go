package lock

// This file has what differs for a lock without Kubernetes' own images, which may also be without a version.

import (
	"errors"
	"fmt"
	"strings"

	"github.com/imgprep/imgprep/resolver"
)

// addOnsBase is the Since of a delta whose base has only add-ons. An empty list would not mark it as a delta.
const addOnsBase = "add-ons"

// AddOnsOnly reports whether the lock leaves out kubeadm's images and the sandbox images.
func (l *Lock) AddOnsOnly() bool { return l.Request.AddOnsOnly }

// AsBase returns the Since of a delta that builds on this lock. It is never empty.
func (l *Lock) AsBase() []string {
	if l.AddOnsOnly() {
		return []string{addOnsBase}
	}
	return l.Kubernetes
}

// Subject says what the images are for, to follow "for" in a sentence.
func (l *Lock) Subject() string {
	kubernetes := "Kubernetes " + strings.Join(l.Kubernetes, ", ")

	switch {
	case !l.AddOnsOnly():
		return kubernetes
	case len(l.Kubernetes) == 0:
		return "add-ons only"
	default:
		return "add-ons only, on " + kubernetes
	}
}

// FirstVersion returns the start of an upgrade path, which a node is taken to run, or "" if there is no version.
func FirstVersion(versions []string) string {
	if len(versions) == 0 {
		return ""
	}
	return versions[0]
}

func (l *Lock) validateAddOnsOnly() error {
	if !l.AddOnsOnly() || l.Receipt != nil {
		return nil
	}
	if l.FormatVersion < 2 {
		return errors.New("format 1 has no addons-only")
	}

	for _, entry := range l.Images {
		if entry.Component != resolver.Extra {
			return fmt.Errorf("%s is not an add-on, and the settings have addons-only", entry.Name)
		}
	}
	return nil
}
