package lock

// This file has what was read from the images of controllers.

import (
	"fmt"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/ref"
)

// Controller is an image that was read for the images that it may start.
type Controller struct {
	Image string `json:"image" yaml:"image"`
	// Digest and Arch say what was read.
	Digest v1.Hash  `json:"digest" yaml:"digest"`
	Arch   []string `json:"arch" yaml:"arch,flow"`
	// Partial: not all of it could be read.
	Partial bool `json:"partial,omitempty" yaml:"partial,omitempty"`
	// Found has the names in it, but for those that their registry lacks. The request may leave some out.
	Found []Found `json:"found,omitempty" yaml:"found,omitempty"`
}

// Found is a name in a controller's image.
type Found struct {
	// Name is spelled as the controller has it.
	Name string `json:"name" yaml:"name"`
	// Where is a file with any function in it, or the image's variables.
	Where string `json:"where" yaml:"where"`
}

// Controller returns what was read from an image. A nil lock has nothing.
func (l *Lock) Controller(image string) (Controller, bool) {
	if l == nil {
		return Controller{}, false
	}
	i := slices.IndexFunc(l.Controllers, func(c Controller) bool { return c.Image == image })
	if i < 0 {
		return Controller{}, false
	}
	return l.Controllers[i], true
}

// Covers reports whether all of a locked image was read.
func (c Controller) Covers(entry Entry) bool {
	isUnread := func(p Platform) bool { return !slices.Contains(c.Arch, p.Arch) }
	return c.Digest == entry.Digest && !c.Partial && !slices.ContainsFunc(entry.Platforms, isUnread)
}

func (l *Lock) validateControllers() error {
	for _, controller := range l.Controllers {
		if controller.Digest.Algorithm != "sha256" {
			return fmt.Errorf("the controller %.200s lacks its digest", controller.Image)
		}
		for _, found := range controller.Found {
			if _, err := ref.Parse(found.Name); err != nil {
				return err
			}
		}
	}
	return nil
}
