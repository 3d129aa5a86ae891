// Package embedded finds the names of other images in an image: in its Go programs, its YAML and its variables.
// The image is untrusted. Nothing of it is run or written to disk, and the work has limits.
package embedded

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
)

// The limits for one architecture of an image.
const (
	maxUnpacked = 4 << 30 // bytes of all layers, and at most as many compressed
	maxFiles    = 500_000
	maxPrograms = 32
	maxProgram  = 512 << 20
	maxYAML     = 4 << 20
	// maxReferences limits the places in one program that point at its data.
	maxReferences = 4_000_000
	// maxText limits the bytes of all YAML files and all programs' strings, which may overlap.
	maxText = 256 << 20
)

// maxNames limits the names of one image, and so the questions to registries.
const maxNames = 200

// Name is a possible image. Only a registry can tell whether it is one.
type Name struct {
	// Spelling is the name as a pod would get it.
	Spelling string
	// Where is a file with any function in it, or a variable.
	Where string
}

// Search collects the names in one image.
type Search struct {
	// Image is the one that is read.
	Image ref.Name
	// Hosts are the registries that a name may have, beside the well-known public ones.
	Hosts []string

	// Names has each spelling once, in the order found.
	Names []Name
	// Elsewhere has the whole names on any other host, which must not be asked.
	Elsewhere []Name

	hasTooMany bool
	// textRead counts against maxText.
	textRead int
}

var errTooMuchText = fmt.Errorf("it has more than %d MiB of YAML and strings", maxText>>20)

// mayRead counts a text, and reports whether it is within the limit.
func (s *Search) mayRead(text []byte) bool {
	s.textRead = min(s.textRead+len(text), maxText+1)
	return s.textRead <= maxText
}

// WorthReading returns the variants whose code can be read, or else the first, for its data and its files.
func WorthReading(variants []oci.Variant) []oci.Variant {
	isOther := func(v oci.Variant) bool { return v.Arch != "amd64" && v.Arch != "arm64" }
	if known := slices.DeleteFunc(slices.Clone(variants), isOther); len(known) > 0 {
		return known
	}
	return variants[:min(len(variants), 1)]
}

// Read adds the names in one architecture. After an error, those that were found before it stay.
func (s *Search) Read(ctx context.Context, src oci.Opener, variant oci.Variant) error {
	s.textRead = 0
	s.readVariables(variant.Config.Bytes)

	files := newFileSystem(s)
	for _, layer := range slices.Backward(variant.Layers) {
		if err := files.fetchLayer(ctx, src, layer); err != nil {
			return err
		}
	}
	switch {
	case s.hasTooMany:
		return fmt.Errorf("it names more than %d images", maxNames)
	case s.textRead > maxText:
		return errTooMuchText
	}
	return files.skipped
}

func (s *Search) readVariables(config []byte) {
	var file struct {
		Config struct{ Env, Entrypoint, Cmd []string }
	}
	_ = json.Unmarshal(config, &file) // A field of another type is only left empty.

	for _, variable := range file.Config.Env {
		s.readText(variable, "its variables")
	}
	for _, argument := range slices.Concat(file.Config.Entrypoint, file.Config.Cmd) {
		s.readText(argument, "its command")
	}
}

// add takes a name with a tag or a digest.
func (s *Search) add(spelling, where string) {
	name, err := ref.Parse(spelling)
	if err != nil || name.String() == s.Image.String() {
		return
	}

	isAllowed := s.allows(name.Host())
	list := &s.Elsewhere
	if isAllowed {
		list = &s.Names
	}
	switch {
	case !isAllowed && name.Digest == "" && !usualTag.MatchString(name.Tag): // More likely a Go package.
	case slices.ContainsFunc(*list, func(known Name) bool { return known.Spelling == spelling }):
	case len(*list) < maxNames:
		*list = append(*list, Name{Spelling: spelling, Where: printable(where)})
	case isAllowed:
		s.hasTooMany = true
	}
}

// printable makes a place, which the image's author chose, fit for a lock and a terminal.
func printable(where string) string {
	const longest = 300
	text := []byte(where[:min(len(where), longest)])
	for i, c := range text {
		if c < ' ' || c > '~' {
			text[i] = '?'
		}
	}
	return string(text)
}
