package report

import (
	"github.com/imgprep/imgprep/internal/fleet"
	"github.com/imgprep/imgprep/internal/registry"
)

// Published is where images can now be pulled, and the settings that make nodes do so.
type Published struct {
	Registry string           `json:"registry" yaml:"registry"`
	Images   []PublishedImage `json:"images" yaml:"images"`
	Blobs    *registry.Pushed `json:"blobs,omitempty" yaml:"blobs,omitempty"`
	Settings []fleet.Setting  `json:"settings" yaml:"settings"`
}

// PublishedImage is one image's name there.
type PublishedImage struct {
	Name   string `json:"name" yaml:"name"`
	As     string `json:"as" yaml:"as"`
	Digest string `json:"digest" yaml:"digest"`
}

// Published prints the images' new names, and then the settings.
func (p Printer) Published(r Published) error {
	return write(p, r, func(out *page) {
		var rows [][]string
		for _, img := range r.Images {
			rows = append(rows, []string{img.Name, "-> " + img.As})
		}
		if out.table(rows); r.Blobs != nil {
			out.line("blobs: %d uploaded, %d mounted, %d already there", r.Blobs.Uploaded, r.Blobs.Mounted, r.Blobs.Present)
		}
		for _, s := range r.Settings {
			out.line("")
			out.line("# %s: %s", s.For, s.File)
			out.block("", s.Lines)
		}
	})
}
