package project

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/archive"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file tells what kind of place a value names.

// The values of --source that name this host's runtime.
const (
	Containerd   = "containerd"
	Docker       = "docker"
	SocketPrefix = "unix://"
)

// IsStore reports whether a value of --source names a runtime, and not a path.
func IsStore(value string) bool {
	return value == Containerd || value == Docker || strings.HasPrefix(value, SocketPrefix)
}

// IsURL reports whether a value of --file is to be downloaded.
func IsURL(value string) bool {
	return strings.HasPrefix(value, "https://") || strings.HasPrefix(value, "http://")
}

// CheckPlaces refuses a value that was meant for another key, or in another tool's spelling. It takes the settings as
// they were written.
func (s Settings) CheckPlaces() error {
	if err := CheckName(s.Name); err != nil {
		return err
	}
	for _, value := range slices.Concat(s.Image, s.ImagesFrom, s.Source) {
		if err := archive.RefuseTransport(value); err != nil {
			return err
		}
	}

	if slices.ContainsFunc(slices.Concat(s.ImagesFrom, s.Source), IsURL) { // It may have a login in it.
		return hint.Errorf("--images-from and --source take no URL").Hint("download the file, and give its path")
	}

	for _, name := range s.Image {
		if strings.Contains(name, ".") && !strings.Contains(name, ":") && input.IsRegular(name) {
			return hint.Errorf("--image takes a name, and %s is a file", name).
				Hint("give --images-from %s", hint.Path(name))
		}
	}

	hasPassword := func(item string) bool { return strings.HasPrefix(item, "http") && hasCredentials(item) }
	if slices.ContainsFunc(s.Checkout, hasPassword) {
		return hint.Errorf("a URL of --checkout has a login, which would reach the lock").Hint("leave the login out")
	}

	if slices.ContainsFunc(s.File, hasCredentials) { // The address is not repeated.
		return hint.Errorf("a URL of --file has a login or a query, which would reach the lock").
			Hint("store the login with `docker login HOST`; or download the file, and give its path")
	}
	return nil
}

// NamesRepository reports whether the request says where kubeadm will ask for its images.
func (s Settings) NamesRepository() bool { return s.Config != "" || s.ImageRepository != "" }
