package planning

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/addon"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
)

// maxSources is how many of the places that name an image are kept as its reasons.
const maxSources = 3

// Manifests returns what the request's Kubernetes YAML holds. It is read only once.
func (in *Inputs) Manifests() (addon.Scan, error) {
	if in.manifests != nil {
		return *in.manifests, nil
	}

	var scan addon.Scan
	for _, path := range in.Settings.Manifests {
		if err := scan.ReadPath(in.options.Files, path); err != nil {
			return addon.Scan{}, err
		}
	}
	in.manifests = &scan
	return scan, nil
}

// addOnList gives each image all its spellings, and the first few places that name it.
type addOnList struct {
	addOns  []resolver.AddOn
	sources map[string][]string // by full name
	spelled map[string]bool
}

func (l *addOnList) add(spelling, source string) {
	name := ref.Full(spelling)
	known := l.sources[name]

	switch {
	case len(known) < maxSources && !slices.Contains(known, source):
		l.sources[name] = append(known, source)
	case !l.spelled[spelling]:
		source = known[0] // This adds the spelling, and no reason.
	default:
		return
	}

	l.spelled[spelling] = true
	l.addOns = append(l.addOns, resolver.AddOn{Name: spelling, Source: source})
}

func (in *Inputs) readAddOns() ([]resolver.AddOn, error) {
	list := addOnList{sources: map[string][]string{}, spelled: map[string]bool{}}
	for _, name := range in.Settings.Image {
		list.add(name, "")
	}

	listed, err := in.readImageLists()
	if err != nil {
		return nil, err
	}
	scan, err := in.Manifests()
	if err != nil {
		return nil, err
	}

	for _, use := range listed {
		list.add(use.Spelling, sourceOf(use))
	}
	for _, use := range scan.Uses {
		list.add(use.Spelling, sourceOf(use))
	}
	return list.addOns, nil
}

func (in *Inputs) readImageLists() ([]addon.Use, error) {
	var all []addon.Use
	for _, path := range in.Settings.ImagesFrom {
		file, err := in.options.Files.Read(path, input.MaxSettings)
		if err != nil {
			return nil, err
		}
		uses, err := addon.ParseList(file.Name, file.Data)
		if err != nil {
			return nil, err
		}
		all = append(all, uses...)
	}
	return all, nil
}

// sourceOf holds no line number, so that an edit elsewhere in a file does not change the lock.
func sourceOf(use addon.Use) string {
	file := filepath.Base(use.Pos.File)
	if use.Object == "" {
		return file
	}
	return use.Object + " in " + file
}

// suspectNotes has one note for each value that looks like an image and is not in the plan.
func suspectNotes(suspects []addon.Use, plan *resolver.Plan) []string {
	seen := map[string]bool{}
	for _, img := range plan.Images {
		seen[img.Name] = true
	}

	var notes []string
	for _, use := range suspects {
		if seen[use.Name] {
			continue
		}
		seen[use.Name] = true
		notes = append(notes, fmt.Sprintf(
			"%s: %s looks like an image, and is not taken, as no pod names it; if it is run, add it with --image",
			use.Pos, use.Name))
	}
	return notes
}
