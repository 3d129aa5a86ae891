package report

import (
	"github.com/imgprep/imgprep/internal/fleet"
	"github.com/imgprep/imgprep/internal/registry"
)

// Published is where images can be pulled, and the settings that make nodes do so.
type Published struct {
	Registry string           `json:"registry" yaml:"registry"`
	Images   []PublishedImage `json:"images" yaml:"images"`
	Blobs    *registry.Pushed `json:"blobs,omitempty" yaml:"blobs,omitempty"`
	Settings []fleet.Setting  `json:"settings" yaml:"settings"`
}

// PublishedImage is one image, with the name that it has in that registry.
type PublishedImage struct {
	Name   string `json:"name" yaml:"name"`
	As     string `json:"as" yaml:"as"`
	Digest string `json:"digest" yaml:"digest"`
}

// Published prints the images' new names, and then the settings.
func (p Printer) Published(r Published) error {
	return write(p, r, r.asText)
}

func (r Published) asText(out *page) {
	var rows [][]string
	for _, img := range r.Images {
		rows = append(rows, []string{img.Name, "-> " + img.As})
	}
	out.table(rows)

	if r.Blobs != nil {
		out.line("blobs: %d uploaded, %d mounted, %d already there", r.Blobs.Uploaded, r.Blobs.Mounted, r.Blobs.Present)
	}

	for _, setting := range r.Settings {
		out.line("")
		out.line("# %s: %s", setting.For, setting.File)
		if setting.Note != "" {
			out.line("# %s", setting.Note)
		}
		out.block("", setting.Lines)
	}
}
