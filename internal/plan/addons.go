package plan

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/machine"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// maxSources is how many of the places that name an image are kept as its reasons.
const maxSources = 3

// addOns is all that the request says of images beside kubeadm's, less those that it excludes.
type addOns struct {
	// named are the images of --image and --images-from, and scan those in YAML.
	named []addon.Use
	scan  addon.Scan
	// archived has what the archives among --images-from hold, by name. inherited has the doubts of those that are
	// bundles.
	archived  map[string]archived
	inherited []lock.Doubt
	// controllers are those whose images are among the optional ones of scan.
	controllers []lock.Controller
	// unusedPatterns are those of --exclude that match none of them.
	unusedPatterns ref.Patterns
}

func (in *Inputs) readAddOns(ctx context.Context, request *resolver.Request) (*addOns, error) {
	excluded, err := ref.ParsePatterns(in.Settings.Exclude)
	if err != nil {
		return nil, err
	}

	found := addOns{archived: map[string]archived{}}
	if err := in.readNamedImages(ctx, &found); err != nil {
		return nil, err
	}
	found.scan, err = in.Manifests(ctx)
	if err != nil {
		return nil, err
	}

	config := input.File{Name: request.ConfigName, Data: request.Config}
	if config.Data != nil && !request.AsKubeadm && !in.skips(slices.Collect(maps.Keys(machine.PatchesOf(config)))...) {
		found.scan.Merge(machine.PodsOf(config, request.Role))
	}
	found.scan.Conclude()

	found.exclude(excluded)
	found.scan.Settle(namesOf(found.named))
	return &found, nil
}

func (a *addOns) exclude(patterns ref.Patterns) {
	for _, pattern := range patterns {
		before := a.count()
		a.named = slices.DeleteFunc(a.named, func(use addon.Use) bool { return pattern.Matches(use.Name) })
		a.scan.Exclude(ref.Patterns{pattern})

		if a.count() == before {
			a.unusedPatterns = append(a.unusedPatterns, pattern)
		}
	}
}

func (a *addOns) count() int {
	return len(a.named) + len(a.scan.Uses) + len(a.scan.Cover) + len(a.scan.Doubts)
}

func (in *Inputs) readNamedImages(ctx context.Context, into *addOns) error {
	for _, name := range in.Settings.Image {
		into.named = append(into.named, addon.Use{Name: ref.Full(name), Spelling: name})
	}
	into.named = append(into.named, usesOfRunning(in.Settings.Running)...)

	for _, path := range in.Settings.ImagesFrom {
		if in.skips(path) {
			continue
		}

		file, err := in.options.Fetcher.ImagesFrom(ctx, path)
		if err != nil {
			return err
		}

		if file.List == nil {
			err = into.addArchive(path, file)
		} else {
			err = into.addList(*file.List)
		}
		if err != nil {
			return err
		}

		if file.Lock != nil && len(file.Lock.Files) > 0 {
			in.options.Note("the files of %s are not taken; `imgprep extract` gets them out, for --file", path)
		}
	}
	return nil
}

func (a *addOns) addList(file input.File) error {
	uses, err := addon.ParseList(file.Name, file.Data)
	a.named = append(a.named, uses...)
	return err
}

// namesOf returns each full name once, in order.
func namesOf(uses []addon.Use) []string {
	var names []string
	for _, use := range uses {
		names = append(names, use.Name)
	}

	return set.Sorted(names)
}

// forResolver gives each image all its spellings, and the first few places that name it.
func (a *addOns) forResolver() []resolver.AddOn {
	var all []resolver.AddOn
	byName := map[string][]resolver.AddOn{}
	for i, use := range slices.Concat(a.named, a.scan.Uses, a.scan.Cover) {
		isOptional := i >= len(a.named)+len(a.scan.Uses)
		if addOn, isNew := addOnFor(use, isOptional, byName[use.Name]); isNew {
			all = append(all, addOn)
			byName[use.Name] = append(byName[use.Name], addOn)
		}
	}
	return all
}

// addOnFor reports false for a use that adds neither a place nor a spelling to the earlier ones of its image.
func addOnFor(use addon.Use, isOptional bool, earlier []resolver.AddOn) (addOn resolver.AddOn, isNew bool) {
	addOn = resolver.AddOn{Name: use.Spelling, Source: sourceOf(use), Evidence: evidenceOf(use), Cover: isOptional}
	hasRoom := len(earlier) == 0 || (len(earlier) < maxSources && earlier[0].Cover == isOptional)
	hasSameSource := func(other resolver.AddOn) bool { return other.Source == addOn.Source }
	if hasRoom && !slices.ContainsFunc(earlier, hasSameSource) {
		return addOn, true
	}

	addOn = earlier[0] // The resolver keeps a repeated reason once.
	addOn.Name = use.Spelling
	return addOn, !slices.ContainsFunc(earlier, func(other resolver.AddOn) bool { return other.Name == use.Spelling })
}

// sourceOf holds no line number, so that an edit elsewhere in a file does not change the lock.
func sourceOf(use addon.Use) string {
	switch {
	case use.Operator != "":
		return use.Operator + ", which has it compiled in"
	case use.IsRunning:
		return "the key running"
	case use.Pos.File == "":
		return ""
	case use.Object == "":
		return filepath.Base(use.Pos.File)
	default:
		return use.Object + " in " + filepath.Base(use.Pos.File)
	}
}

func evidenceOf(use addon.Use) string {
	switch {
	case use.Pos.File == "":
		return ""
	case use.Evidence == "":
		return use.Pos.String()
	default:
		return use.Pos.String() + "; " + use.Evidence
	}
}
